import type { Parts } from './parts.ts';

/** Excel stops at 65,490 styles, and no font or fill comes near these many marks, or this length of one. */
const LIMITS = { styles: 100_000, marks: 16, markLength: 64 };

export interface Style {
  /** How a number in this style is meant. */
  kind: 'number' | 'date' | 'duration';
  /** Its weight, slant and colours, for telling whether a cell was highlighted. */
  look: string;
}

function kindOfBuiltIn(id: number): Style['kind'] {
  return id === 46 ? 'duration' : (id >= 14 && id <= 22) || id === 45 || id === 47 ? 'date' : 'number';
}

function kindOfFormat(code: string): Style['kind'] {
  const first = code.split(';')[0] as string;
  if (!/(?<![_\\])[dmhys]/i.test(first.replace(/".*?"|\[(?!hh?\]|mm?\]|ss?\])[^[\]]*\]/g, '')))
    return 'number';
  return /\[(hh?|mm?|ss?)\]/i.test(first) ? 'duration' : 'date';
}

/** The cell styles of styles.xml, by index. */
export function readStyles(parts: Parts, path: string | undefined): Style[] {
  const [kinds, styles] = [new Map<string, Style['kind']>(), [] as Style[]];
  const marks: Record<string, string[][]> = { fonts: [], fills: [] };
  let section = '';
  parts.scan(path, {
    open(name, { numFmtId = '0', formatCode = '', fontId, fillId, val = '1', rgb, theme, indexed }) {
      if (['numFmts', 'fonts', 'fills', 'borders', 'cellStyleXfs', 'cellXfs', 'dxfs'].includes(name))
        section = name;
      if (name === 'numFmt' && section === 'numFmts') kinds.set(numFmtId, kindOfFormat(formatCode));
      if (name === 'font' || name === 'fill') marks[section]?.push([]);
      if (['b', 'i', 'color', 'fgColor'].includes(name) && !['0', 'false'].includes(val)) {
        const held = marks[section]?.at(-1) ?? [];
        if (held.length < LIMITS.marks)
          held.push([name, rgb, theme, indexed].join().slice(0, LIMITS.markLength));
      }
      if (name !== 'xf' || section !== 'cellXfs') return;
      if (styles.length === LIMITS.styles) throw new Error(`it has more than ${LIMITS.styles} styles`);
      const look = [marks.fonts?.[Number(fontId)] ?? [], marks.fills?.[Number(fillId)] ?? []]
        .flat()
        .sort()
        .join(' ');
      styles.push({ kind: kinds.get(numFmtId) ?? kindOfBuiltIn(Number(numFmtId)), look });
    },
  });
  return styles;
}
