import { SaxesParser } from 'saxes';

const DEEPEST = 256;

export interface XmlHandlers {
  open?: ((name: string, attributes: Record<string, string>) => void) | undefined;
  /** `text` is what stood directly in the element, after its last child. */
  close?: ((name: string, text: string) => void) | undefined;
}

/**
 * Reads XML without building a tree. Names come without their namespace prefix. A tag or a text of up to
 * `longest` characters is read, and none of twice that is ever held.
 */
export function scanXml(xml: string, { open, close }: XmlHandlers, longest: number = xml.length): void {
  const parser = new SaxesParser();
  const local = (name: string): string => name.slice(name.indexOf(':') + 1);
  let [text, depth, sawTag] = ['', 0, false];
  parser.on('opentag', ({ name, attributes }) => {
    if (++depth > DEEPEST) throw new Error(`its XML is nested more than ${DEEPEST} deep`);
    [text, sawTag] = ['', true];
    open?.(local(name), attributes as Record<string, string>);
  });
  for (const event of ['text', 'cdata'] as const) {
    parser.on(event, (more: string) => {
      text += more;
    });
  }
  parser.on('closetag', ({ name }) => {
    close?.(local(name), text);
    [text, sawTag] = ['', true];
    depth--;
  });
  for (let start = 0; start < xml.length; start += longest) {
    sawTag = false;
    parser.write(xml.slice(start, start + longest));
    if (!sawTag && start + longest < xml.length)
      throw new Error(`its XML has a tag or a text of more than ${longest} characters`);
  }
  parser.close();
}
