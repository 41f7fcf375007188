import { randomBytes } from 'node:crypto';
import { Writable } from 'node:stream';

const SEQUENCE_DIGITS = 9;
const STATUS_DIGITS = 3;

/** Marks where one request's output ends in a stream that stays open, and gives its exit status. */
export class Markers {
  readonly #token = randomBytes(16).toString('hex');
  // The control character keeps a process listing that shows the token from passing for a marker.
  readonly #start = Buffer.from(`\x01${this.#token}`);
  readonly #length = this.#start.length + SEQUENCE_DIGITS + STATUS_DIGITS;

  /** A shell command that prints the marker in one write. */
  print(sequence: number, status: string): string {
    return `printf '\\001%s%0${SEQUENCE_DIGITS}d%0${STATUS_DIGITS}d' ${this.#token} ${sequence} ${status}`;
  }

  scanner(onData: (chunk: Buffer) => void, onMarker: (sequence: number, status: number) => void): Writable {
    let held: Buffer = Buffer.alloc(0);
    return new Writable({
      write: (chunk: Buffer, _encoding, done) => {
        let data = held.length > 0 ? Buffer.concat([held, chunk]) : chunk;
        let at = data.indexOf(this.#start);
        for (; at >= 0 && at + this.#length <= data.length; at = data.indexOf(this.#start)) {
          const digits = data.toString('latin1', at + this.#start.length, at + this.#length);
          onData(data.subarray(0, at));
          onMarker(Number(digits.slice(0, SEQUENCE_DIGITS)), Number(digits.slice(SEQUENCE_DIGITS)));
          data = data.subarray(at + this.#length);
        }
        // The end of a chunk may be the start of a marker.
        const safe = Math.max(0, data.length - this.#length + 1);
        onData(data.subarray(0, safe));
        held = data.subarray(safe);
        done();
      },
    });
  }
}
