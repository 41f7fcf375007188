import type { RunControl } from '../run/control.ts';

/** Ctrl-C lets running trials finish; a second one, or TERM, drops them. Containers are removed either way. */
export function stopOnSignals(control: RunControl, notify: (message: string) => void): void {
  const abandon = (): void => {
    control.abandon('interrupted');
  };
  process.once('SIGTERM', abandon).once('SIGHUP', abandon);
  let firstAt: number | undefined;
  process.on('SIGINT', () => {
    if (firstAt === undefined) {
      firstAt = performance.now();
      notify('Finishing the trials that are running. Press Ctrl-C again to drop them.');
      control.drain('interrupted');
    } else if (control.abandoned.aborted) process.exit(130);
    // npm passes on the Ctrl-C that the terminal has already sent to us.
    else if (performance.now() - firstAt > ECHO_MS) abandon();
  });
}

const ECHO_MS = 100;
