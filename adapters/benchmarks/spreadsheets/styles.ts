import { scanXml } from '../xml.ts';

export interface Style {
  /** How a number in this style is meant. */
  kind: 'number' | 'date' | 'duration';
  /** Its weight, slant and colours, for telling whether a cell was highlighted. */
  look: string;
}

function kindOfFormat(id: number, code: string | undefined): Style['kind'] {
  if (code === undefined)
    return id === 46 ? 'duration' : (id >= 14 && id <= 22) || id === 45 || id === 47 ? 'date' : 'number';
  const first = code.split(';')[0] as string;
  if (!/(?<![_\\])[dmhys]/i.test(first.replace(/".*?"|\[(?!hh?\]|mm?\]|ss?\])[^\]]*\]/g, '')))
    return 'number';
  return /\[(hh?|mm?|ss?)\]/i.test(first) ? 'duration' : 'date';
}

/** The cell styles of styles.xml, by index. */
export function readStyles(xml: string | undefined): Style[] {
  const [codes, styles] = [new Map<string, string>(), [] as Style[]];
  const marks: Record<string, string[][]> = { fonts: [], fills: [] };
  let section = '';
  if (!xml) return styles;
  scanXml(xml, {
    open(name, { numFmtId = '0', formatCode = '', fontId, fillId, val = '1', rgb, theme, indexed }) {
      if (['numFmts', 'fonts', 'fills', 'borders', 'cellStyleXfs', 'cellXfs', 'dxfs'].includes(name))
        section = name;
      if (name === 'numFmt' && section === 'numFmts') codes.set(numFmtId, formatCode);
      if (name === 'font' || name === 'fill') marks[section]?.push([]);
      if (['b', 'i', 'color', 'fgColor'].includes(name) && !['0', 'false'].includes(val)) {
        marks[section]?.at(-1)?.push([name, rgb, theme, indexed].join());
      }
      if (name !== 'xf' || section !== 'cellXfs') return;
      const look = [marks.fonts?.[Number(fontId)] ?? [], marks.fills?.[Number(fillId)] ?? []]
        .flat()
        .sort()
        .join(' ');
      styles.push({ kind: kindOfFormat(Number(numFmtId), codes.get(numFmtId)), look });
    },
  });
  return styles;
}
