import { SaxesParser } from 'saxes';

export interface XmlHandlers {
  open?(name: string, attributes: Record<string, string>): void;
  /** `text` is what stood directly in the element, after its last child. */
  close?(name: string, text: string): void;
}

/** Reads XML without building a tree. Names come without their namespace prefix. */
export function scanXml(xml: string, { open, close }: XmlHandlers): void {
  const parser = new SaxesParser();
  const local = (name: string): string => name.slice(name.indexOf(':') + 1);
  let text = '';
  parser.on('opentag', ({ name, attributes }) => {
    text = '';
    open?.(local(name), attributes as Record<string, string>);
  });
  for (const event of ['text', 'cdata'] as const) {
    parser.on(event, (more: string) => {
      text += more;
    });
  }
  parser.on('closetag', ({ name }) => {
    close?.(local(name), text);
    text = '';
  });
  parser.write(xml).close();
}
