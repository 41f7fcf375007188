import type { Agent } from '../../harness/agent.ts';

/** Does nothing. A task that it passes measures nothing. */
export const nop: Agent = {
  name: 'nop',
  version: '1',
  settings: {},
  usesModel: false,
  async run({ log, prompt }) {
    log.say('user', prompt);
    return 'finished';
  },
};
