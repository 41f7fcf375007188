/** `Promise.all` that lets every promise end before it throws, so that no work is left running unseen. */
export async function settleAll<T>(promises: readonly Promise<T>[]): Promise<T[]> {
  await Promise.allSettled(promises);
  return Promise.all(promises);
}
