import { createTwoFilesPatch, FILE_HEADERS_ONLY } from 'diff';
import type { Edit, Patch } from './edit.ts';
import type { Library } from './library.ts';

/** Past this many changed lines a line-by-line comparison is slow, and nobody would read it. */
const LONGEST_DIFF = 5000;

function changedPaths(from: Library, to: Library): string[] {
  const paths = new Set([...from.files.keys(), ...to.files.keys()]);
  return [...paths].filter((path) => from.files.get(path)?.hash !== to.files.get(path)?.hash);
}

export function patchBetween(from: Library, to: Library): Patch {
  const edits = changedPaths(from, to).map((path): Edit => {
    const file = to.files.get(path);
    return file ? { op: 'write', path, content: file.bytes } : { op: 'remove', path };
  });
  // Removals first: a folder may have taken a file's place.
  return edits.sort((a, b) => Number(a.op === 'write') - Number(b.op === 'write'));
}

/** A unified diff. */
export function diffLibraries(from: Library, to: Library): string {
  return changedPaths(from, to)
    .map((path) => {
      const [before, after] = [from, to].map((library) =>
        library.files.has(path) ? library.text(path) : '',
      );
      const options = { context: 2, headerOptions: FILE_HEADERS_ONLY, maxEditLength: LONGEST_DIFF };
      const patch =
        before !== undefined &&
        after !== undefined &&
        createTwoFilesPatch(path, path, before, after, undefined, undefined, options);
      return patch || `--- ${path}\n+++ ${path}\n[binary, or changed too much to show]\n`;
    })
    .join('');
}
