// Finds the parts of a zip file for zlib to unpack, since zlib stops at a limit whatever size a part claims.
import { inflateRawSync } from 'node:zlib';

const END = 'PK\x05\x06';
const [ZIP64_LOCATOR, ENTRY] = [0x07064b50, 0x02014b50];
const IN_ZIP64 = 0xffffffff;

export interface ZipPart {
  packedSize: number;
  /** `undefined` if it is longer than `limit`. */
  unpack(limit: number): Buffer | undefined;
}

/** By name. A zip file that points outside itself throws a RangeError. */
export function zipParts(bytes: Uint8Array): Map<string, ZipPart> {
  const zip = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  const long = (at: number): number => Number(zip.readBigUInt64LE(at));
  const end = zip.lastIndexOf(END, -22);
  if (end < 0) throw new Error('invalid zip data');
  const isZip64 = end >= 20 && zip.readUInt32LE(end - 20) === ZIP64_LOCATOR;
  const parts = new Map<string, ZipPart>();
  let at = isZip64 ? long(long(end - 12) + 48) : zip.readUInt32LE(end + 16);
  for (let left = zip.readUInt16LE(end + 10); left > 0 && zip.readUInt32LE(at) === ENTRY; left--) {
    const extras = at + 46 + zip.readUInt16LE(at + 28);
    const extrasEnd = extras + zip.readUInt16LE(at + 30);
    let extra = extras;
    while (extra < extrasEnd && zip.readUInt16LE(extra) !== 1) extra += 4 + zip.readUInt16LE(extra + 2);
    // The zip64 field holds, in this order, those of the three numbers that did not fit.
    let next = 0;
    const [, size = 0, header = 0] = [24, 20, 42].map((field) =>
      zip.readUInt32LE(at + field) === IN_ZIP64 ? long(extra + 4 + 8 * next++) : zip.readUInt32LE(at + field),
    );
    const stored = zip.readUInt16LE(at + 10) === 0;
    const unpack: ZipPart['unpack'] = (limit) => {
      const start = header + 30 + zip.readUInt16LE(header + 26) + zip.readUInt16LE(header + 28);
      const packed = zip.subarray(start, start + size);
      return size > limit ? undefined : stored ? packed : inflatedWithin(limit, inflateRawSync, packed);
    };
    parts.set(zip.toString('utf8', at + 46, extras), { packedSize: size, unpack });
    at = extrasEnd + zip.readUInt16LE(at + 32);
  }
  return parts;
}

/** `undefined` past `limit` bytes. */
export function inflatedWithin(
  limit: number,
  inflate: typeof inflateRawSync,
  packed: Buffer,
): Buffer | undefined {
  try {
    return inflate(packed, { maxOutputLength: limit });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ERR_BUFFER_TOO_LARGE') return undefined;
    throw error;
  }
}
