/** Passes a stream on, and throws as soon as it is longer than `mostBytes`. */
export async function* atMost(
  stream: AsyncIterable<string | Buffer>,
  mostBytes: number,
  refusal: () => Error,
): AsyncGenerator<string | Buffer> {
  let bytes = 0;
  for await (const chunk of stream) {
    bytes += chunk.length;
    if (bytes > mostBytes) throw refusal();
    yield chunk;
  }
}
