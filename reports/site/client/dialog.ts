import type { Block, Detail } from './detail.ts';
import { all, getState, setState } from './state.ts';

/** All text goes in as text: it comes from tasks and models. */
function element(tag: string, className: string, ...children: (string | Node)[]): HTMLElement {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

function render({ label, text, kind, folded }: Block): HTMLElement {
  const lineKind = (line: string): string =>
    /^(\+\+\+|---|@@) /.test(line) ? 'place' : ({ '+': 'added', '-': 'removed' }[line.charAt(0)] ?? '');
  const body = element('pre', kind ?? 'prose', kind === 'diff' ? '' : text);
  if (kind === 'diff')
    for (const line of text.split('\n')) body.append(element('span', lineKind(line), `${line}\n`));
  return Object.assign(element('details', '', element('summary', '', label), body), { open: !folded });
}

export function setUpDialog(): void {
  const [dialog] = all<HTMLDialogElement>('dialog');
  if (!dialog) return;
  const loaded: Record<string, Detail> = {};
  const requested = new Set<string>();
  const show = (): void => {
    const [, file, id = ''] = /^(\d+)-(\d+)$/.exec(getState().get('detail') ?? '') ?? [];
    const detail = loaded[id];
    if (detail) {
      all('h2', dialog)[0]?.replaceChildren(detail.title);
      all('.content', dialog)[0]?.replaceChildren(
        element('p', 'muted', detail.facts),
        ...detail.blocks.map(render),
      );
      if (!dialog.open) dialog.showModal();
    } else if (file === undefined) dialog.close();
    else if (!requested.has(file)) {
      requested.add(file);
      document.head.append(Object.assign(document.createElement('script'), { src: `details/${file}.js` }));
    }
  };
  Object.assign(window, {
    skillarenaDetails(details: Record<string, Detail>) {
      Object.assign(loaded, details);
      show();
    },
  });
  dialog.addEventListener('close', () => setState('detail', ''));
  dialog.addEventListener('click', ({ target }) => target === dialog && dialog.close());
  addEventListener('hashchange', show);
  show();
}
