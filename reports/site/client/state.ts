// What the reader has chosen lives in the address after the #, so that any view can be shared as a link.

export function getState(): URLSearchParams {
  return new URLSearchParams(location.hash.slice(1));
}

export function setState(name: string, value: string): void {
  const state = getState();
  if (value) state.set(name, value);
  else state.delete(name);
  history.replaceState(null, '', state.size > 0 ? `#${state}` : location.pathname);
}

export function all<T extends HTMLElement = HTMLElement>(
  selector: string,
  within: ParentNode = document,
): T[] {
  return [...within.querySelectorAll<T>(selector)];
}
