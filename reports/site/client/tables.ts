import { all, getState, setState } from './state.ts';

/** `sort` is a heading, with a minus before it for descending order. It applies to every table that has the heading. */
function sortTables(sort: string): void {
  const [name, direction] = [sort.replace(/^-/, ''), sort.startsWith('-') ? -1 : 1];
  for (const table of all<HTMLTableElement>('table[data-sortable]')) {
    const headings = all('thead th', table);
    const column = headings.findIndex((heading) => heading.textContent === name);
    for (const [index, heading] of headings.entries())
      heading.ariaSort = index !== column ? null : direction < 0 ? 'descending' : 'ascending';
    const keyOf = (row: HTMLTableRowElement): string => {
      const cell = row.cells[column];
      return (cell ? (cell.dataset.value ?? cell.textContent) : row.dataset.order) ?? '';
    };
    const compare = (a: string, b: string): number =>
      // An empty cell goes last in either direction.
      a === '' || b === ''
        ? Number(a === '') - Number(b === '')
        : (column < 0 ? 1 : direction) *
          (Number(a) - Number(b) || (Number.isNaN(Number(a)) ? a.localeCompare(b) : 0));
    table.tBodies[0]?.append(
      ...all<HTMLTableRowElement>('tbody tr', table).sort((a, b) => compare(keyOf(a), keyOf(b))),
    );
  }
}

function filterBoards(state: URLSearchParams): void {
  const words = (state.get('q') ?? '').toLowerCase().split(/\s+/).filter(Boolean);
  const hiddenKinds = (state.get('hide') ?? '').split(',');
  const boards = all('[data-origin][data-text]');
  for (const board of boards) {
    const rows = all('tbody tr', board);
    for (const row of rows)
      row.hidden = !words.every((word) =>
        `${board.dataset.text} ${row.textContent}`.toLowerCase().includes(word),
      );
    board.hidden = hiddenKinds.includes(board.dataset.origin ?? '') || rows.every((row) => row.hidden);
  }
  for (const message of all('.nothing')) message.hidden = boards.some((board) => !board.hidden);
}

export function setUpTables(): void {
  const [search] = all<HTMLInputElement>('input[type=search]');
  const kinds = all<HTMLInputElement>('input[data-kind]');
  const show = (): void => {
    const state = getState();
    if (search && search.value !== (state.get('q') ?? '')) search.value = state.get('q') ?? '';
    for (const box of kinds)
      box.checked = !state
        .get('hide')
        ?.split(',')
        .includes(box.dataset.kind ?? '');
    sortTables(state.get('sort') ?? '\0');
    filterBoards(state);
  };
  const choose = (name: string, value: string): void => {
    setState(name, value);
    show();
  };
  search?.addEventListener('input', () => choose('q', search.value));
  for (const box of kinds)
    box.addEventListener('change', () =>
      choose(
        'hide',
        kinds
          .filter((each) => !each.checked)
          .map((each) => each.dataset.kind)
          .join(),
      ),
    );
  for (const button of all('th button')) {
    const name = button.textContent ?? '';
    const first = button.closest('th')?.dataset.first === 'descending' ? `-${name}` : name;
    button.addEventListener('click', () =>
      choose('sort', getState().get('sort') !== first ? first : first === name ? `-${name}` : name),
    );
  }
  addEventListener('hashchange', show);
  show();
}
