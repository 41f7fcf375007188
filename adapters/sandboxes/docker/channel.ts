import type { Duplex } from 'node:stream';
import type Docker from 'dockerode';
import { SandboxWrecked } from '../../../harness/errors.ts';
import { type ExecOptions, type ExecResult, OUTPUT_LIMITS } from '../../../harness/sandbox.ts';
import { onDeadline } from '../deadline.ts';
import { OutputBuffer } from '../output.ts';
import { Markers } from './markers.ts';

const GUARD = '@skillarena@';
/**
 * The shell at the far end. It evaluates NUL-ended requests until its input closes, so a container
 * ends with the harness even after `kill -9`. The guard keeps stray bytes from being run.
 */
export const CONTROL_SHELL = [
  'bash',
  '-c',
  `set -m; trap : TERM INT HUP; shopt -s nullglob dotglob; exec 3>&2 2>/dev/null; while IFS= read -r -d '' __r; do [[ $__r == *${GUARD}* ]] && eval "\${__r#*${GUARD}}"; done; exit 0`,
];

const HEARTBEAT_MS = 250;
const TERM_GRACE_MS = 1000;
/** How long the shell may take over a request of our own, or over a kill, before it counts as lost. */
const RESPONSE_MS = 120_000;
const KILL_RESPONSE_MS = 20_000;

export class ChannelClosed extends Error {}

export const tooLarge = (): Error => new SandboxWrecked('its files are too large to fetch');

interface Request {
  /** Commands answer on standard output. Our own requests use standard error, which commands cannot reach. */
  stream: 'commands' | 'control';
  sequence: number;
  onData(chunk: Buffer): void;
  resolve(status: number): void;
  reject(error: Error): void;
}

/** One kept-open shell in a container. A request costs a fork or two, not a Docker `exec`. */
export class Channel {
  readonly #markers = new Markers();
  #sequence = 0;
  #request: Request | undefined;
  #turn: Promise<unknown> = Promise.resolve();
  #strayBytes = 0;
  #closed: Error | undefined;

  constructor(
    private readonly socket: Duplex,
    docker: Docker,
    private readonly whySilent: () => Promise<Error>,
  ) {
    docker.modem.demuxStream(socket, this.#scanner('commands'), this.#scanner('control'));
    for (const event of ['end', 'close', 'error']) socket.on(event, () => this.close());
  }

  get isOpen(): boolean {
    return !this.#closed;
  }

  close(reason: Error = new ChannelClosed()): void {
    this.#closed ??= reason;
    this.#request?.reject(this.#closed);
    this.socket.destroy();
  }

  /** Runs a script of ours in the shell itself. It must read exactly `input` from standard input. */
  control(script: string, input?: Buffer): Promise<{ status: number; output: Buffer }> {
    return this.#inTurn(async (sequence) => {
      const chunks: Buffer[] = [];
      let bytes = 0;
      const answer = this.#expect('control', sequence, (chunk) => {
        chunks.push(chunk);
        bytes += chunk.length;
        if (bytes > OUTPUT_LIMITS.downloadBytes) this.close(tooLarge());
      });
      this.#send(`{ ${script}\n} >&3 2>&3; ${this.#markers.print(sequence, '$?')} >&3`);
      if (input) this.socket.write(input);
      const timer = this.#giveUpAfter(RESPONSE_MS);
      const status = await answer.finally(() => clearTimeout(timer));
      return { status, output: Buffer.concat(chunks) };
    });
  }

  /** Runs `script` as a job in its own process group, which a timeout kills: TERM, then KILL. */
  run(script: string, options: ExecOptions): Promise<ExecResult> {
    return this.#inTurn(async (sequence) => {
      const output = new OutputBuffer();
      const finished = (status: string): string => this.#markers.print(sequence, status);
      const timers: NodeJS.Timeout[] = [];
      let ending: ExecResult['ending'] = 'exited';
      const kill = (cause: ExecResult['ending']): void => {
        if (ending !== 'exited') return;
        ending = cause;
        this.#send('kill -TERM -- -$__job');
        timers.push(setTimeout(() => this.#send('kill -KILL -- -$__job'), TERM_GRACE_MS));
        timers.push(this.#giveUpAfter(KILL_RESPONSE_MS));
      };
      const answer = this.#expect('commands', sequence, (chunk) => {
        output.push(chunk);
        if (output.totalBytes > OUTPUT_LIMITS.floodBytes) kill('flooded');
      });
      this.#send(`{ trap : TERM; (${script}) </dev/null 2>&1 3>&-; ${finished('$?')}; } & __job=$!; disown`);
      // The job that prints the marker can itself be killed, by us or by the command.
      timers.push(setInterval(() => this.#send(`kill -0 $__job || ${finished('137')}`), HEARTBEAT_MS));
      const stopWatching = onDeadline(options, () => kill('killed'));
      try {
        const exitCode = await answer;
        // The command's own shell may have obeyed TERM while its children did not.
        if (ending !== 'exited') this.#send('kill -KILL -- -$__job');
        return { ending, exitCode, output: output.toString() };
      } finally {
        stopWatching();
        for (const timer of timers) clearTimeout(timer);
      }
    });
  }

  #inTurn<T>(work: (sequence: number) => Promise<T>): Promise<T> {
    const result = this.#turn.then(() => {
      if (this.#closed) throw this.#closed;
      return work(++this.#sequence);
    });
    this.#turn = result.catch(() => undefined);
    return result;
  }

  #expect(stream: Request['stream'], sequence: number, onData: Request['onData']): Promise<number> {
    this.#strayBytes = 0;
    this.socket.resume();
    return new Promise((resolve, reject) => {
      this.#request = { stream, sequence, onData, resolve, reject };
    });
  }

  #scanner(stream: Request['stream']): NodeJS.WritableStream {
    return this.#markers.scanner(
      (chunk) => {
        if (this.#request?.stream === stream) return this.#request.onData(chunk);
        this.#strayBytes += chunk.length;
        // A background job that floods between commands is made to wait, as it would at a terminal.
        if (!this.#request && this.#strayBytes > OUTPUT_LIMITS.keptBytes) this.socket.pause();
      },
      (sequence, status) => {
        if (this.#request?.sequence !== sequence) return;
        this.#request.resolve(status);
        this.#request = undefined;
      },
    );
  }

  #send(request: string): void {
    if (!this.#closed) this.socket.write(`${GUARD}${request.replaceAll('\0', '')}\0`);
  }

  #giveUpAfter(milliseconds: number): NodeJS.Timeout {
    const request = this.#request;
    return setTimeout(async () => {
      const reason = await this.whySilent();
      // The answer may have come meanwhile.
      if (this.#request === request) this.close(reason);
    }, milliseconds);
  }
}
