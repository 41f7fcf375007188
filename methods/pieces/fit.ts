// Shares the optimiser's context window among the parts of a prompt.
import { clip, type Fitted } from '../../harness/index.ts';

const SEPARATOR = '\n\n';

/** Equal shares, except that what a short part does not need goes to the others. */
function sharesOf(lengths: readonly number[], room: number): number[] {
  let level = Infinity;
  let left = Math.max(0, room);
  for (const [index, length] of lengths.toSorted((a, b) => a - b).entries()) {
    if (length * (lengths.length - index) > left) {
      level = Math.floor(left / (lengths.length - index));
      break;
    }
    left -= length;
  }
  return lengths.map((length) => Math.min(length, level));
}

export type Part = string | Fitted | false | undefined;

/** A prompt made of parts. A text stays whole if its share allows, and otherwise loses its middle. */
export function fit(...given: readonly Part[]): Fitted {
  const parts = given.flatMap((part): Fitted[] =>
    part ? [typeof part === 'string' ? (room) => clip(part, room) : part] : [],
  );
  return (room) => {
    const texts = parts.map((part) => part(Infinity));
    const available = room - SEPARATOR.length * parts.length;
    const shares = sharesOf(
      texts.map(({ length }) => length),
      available,
    );
    // A part may come out under its share, and the next one can use the rest.
    let spare = 0;
    const fitted = texts.map((text, index) => {
      const share = (shares[index] as number) + spare;
      const kept = text.length <= share ? text : (parts[index] as Fitted)(share);
      spare = Math.max(0, share - kept.length);
      return kept;
    });
    return fitted.filter(Boolean).join(SEPARATOR);
  };
}

/** The fullest rendering that fits, of those with a `detail` from `least` to `most`. */
export function fullest(
  render: (detail: number) => string,
  least: number,
  most: number,
  room: number,
): string {
  let [low, high] = [least, Math.max(least, most)];
  while (high - low > Math.floor(low / 50)) {
    const middle = Math.ceil((low + high) / 2);
    if (render(middle).length <= room) low = middle;
    else high = middle - 1;
  }
  return render(low);
}
