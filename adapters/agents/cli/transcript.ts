import type { ModelReply, ToolCall } from '../../../harness/models/model.ts';
import type { TrajectoryLog } from '../../../harness/trial/trajectory.ts';
import type { ToolResult } from '../../models/apis/api.ts';

/**
 * Writes a CLI's trajectory from its model traffic: one step for each call. Unlike the CLI's own log,
 * this survives a kill, includes its side calls, and is out of the agent's reach.
 */
export class Transcript {
  /** The model has asked for a tool, so what becomes of the CLI may be the agent's own doing. */
  hasActed = false;
  last: ModelReply | undefined;
  readonly #unanswered: ToolCall[] = [];
  readonly #ids = new Set<string>();
  /** Some servers give no ids, and some give the same ones in every reply. */
  readonly #loggedIds = new Map<ToolCall, string>();

  constructor(private readonly log: TrajectoryLog) {}

  reply(reply: ModelReply): void {
    const toolCalls = reply.toolCalls.map((call) => {
      const id = call.id && !this.#ids.has(call.id) ? call.id : `skillarena-${this.#ids.size + 1}`;
      this.#ids.add(id);
      this.#loggedIds.set(call, id);
      return { ...call, id };
    });
    this.#unanswered.push(...reply.toolCalls);
    this.hasActed ||= toolCalls.length > 0 || Boolean(reply.garbled);
    this.last = reply;
    this.log.act({ ...reply, toolCalls });
  }

  /** A reply whose end never reached the CLI was paid for, but nothing in it was done. */
  unheard({ usage }: ModelReply): void {
    this.log.act({ text: '', toolCalls: [], usage });
  }

  results(results: readonly ToolResult[]): void {
    for (const { id, name, text } of results) {
      const call = this.#unanswered.find((each) => (each.id ? each.id === id : each.name === name));
      if (!call) continue;
      this.#unanswered.splice(this.#unanswered.indexOf(call), 1);
      this.log.observe(this.#loggedIds.get(call), text);
    }
  }
}
