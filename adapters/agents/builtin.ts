import type { Agent, AgentContext, AgentEnding } from '../../harness/agent.ts';
import { hashValue } from '../../harness/hash.ts';
import { isFault, type Message, type ModelReply } from '../../harness/models/model.ts';
import { BASH_TOOL, callInText, runBashCall, SHOWN_OUTPUT } from './bash-tool.ts';
import { PROMPTS, systemPrompt } from './builtin-prompt.ts';

export interface BuiltinSettings {
  /** `auto` goes over to text if the server refuses tools, or the first reply is a fenced command. */
  toolMode: 'auto' | 'native' | 'text';
  maxTurns: number;
  commandTimeoutSec: number;
}

/** One model, one tool, one linear conversation. */
export function builtin(settings: BuiltinSettings): Agent {
  return {
    name: 'builtin',
    version: '1',
    settings: { ...settings, prompt: hashValue([PROMPTS, BASH_TOOL, SHOWN_OUTPUT]) },
    usesModel: true,
    run: (context) => converse(context, settings),
  };
}

async function converse(context: AgentContext, settings: BuiltinSettings): Promise<AgentEnding> {
  const { log, library, signal } = context;
  const messages: Message[] = [{ role: 'user', text: context.prompt }];
  let mode: 'native' | 'text' = settings.toolMode === 'text' ? 'text' : 'native';
  log.say('system', systemPrompt(mode, library.skills));
  log.say('user', context.prompt);
  const goOverToText = (): 'text' => {
    log.say('system', systemPrompt('text', library.skills));
    return 'text';
  };

  for (let turn = 1; turn <= settings.maxTurns; ) {
    const undecided: boolean = settings.toolMode === 'auto' && mode === 'native' && turn === 1;
    let reply: ModelReply;
    try {
      const tools = mode === 'native' ? [BASH_TOOL] : undefined;
      reply = await context.generate({ system: systemPrompt(mode, library.skills), messages, tools });
    } catch (error) {
      if (isFault(error, 'context_full')) return 'context_full';
      if (!undecided || !isFault(error, 'no_tools')) throw error;
      mode = goOverToText();
      continue;
    }
    const written = callInText(reply.text, `call-${turn++}`);
    if (undecided && written && reply.toolCalls.length === 0) mode = goOverToText();
    const toolCalls = mode === 'native' ? reply.toolCalls : written ? [written] : [];
    log.act({ ...reply, toolCalls });
    if (signal.aborted) return 'timeout';
    if (toolCalls.length === 0) return reply.truncated ? 'output_limit' : 'finished';

    messages.push({ role: 'assistant', reply });
    for (const call of toolCalls) {
      const text = await runBashCall(call, context, settings.commandTimeoutSec);
      log.observe(call.id, text);
      if (signal.aborted) return 'timeout';
      messages.push(mode === 'native' ? { role: 'tool', call, text } : { role: 'user', text });
    }
  }
  return 'turn_limit';
}
