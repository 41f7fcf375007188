// An agent writes the workbook and the harness reads it, so all the reading of one workbook draws on one allowance.
import { scanXml, type XmlHandlers } from '../xml.ts';
import { type ZipPart, zipParts } from './zip.ts';

const LIMITS = { bytes: 256 * 2 ** 20, elements: 4_000_000, longestText: 2 ** 20 };

export class Parts {
  readonly #parts: ReadonlyMap<string, ZipPart>;
  #bytesLeft = LIMITS.bytes;
  #elementsLeft = LIMITS.elements;

  constructor(zip: Uint8Array) {
    this.#parts = zipParts(zip);
  }

  /** False if there is no such part. */
  scan(path: string | undefined, { open, close }: XmlHandlers): boolean {
    const part = this.#parts.get(path ?? '');
    if (!part) return false;
    const bytes = part.unpack(this.#bytesLeft);
    // What a part takes up counts too, or one that unpacks to nothing could be read for ever.
    this.spendBytes(bytes ? Math.max(bytes.length, part.packedSize) : Infinity);
    const counted: XmlHandlers['open'] = (name, attributes) => {
      this.spendElements(1);
      open?.(name, attributes);
    };
    scanXml(new TextDecoder().decode(bytes), { open: counted, close }, LIMITS.longestText);
    return true;
  }

  spendBytes(count: number): void {
    this.#bytesLeft -= count;
    if (this.#bytesLeft <= 0) throw new Error(`it unpacks to more than ${LIMITS.bytes / 2 ** 20} MiB`);
  }

  spendElements(count: number): void {
    this.#elementsLeft -= count;
    if (this.#elementsLeft < 0)
      throw new Error(`it holds more than ${LIMITS.elements / 1e6} million XML elements and merged cells`);
  }
}
