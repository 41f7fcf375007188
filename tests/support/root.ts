import { spawnSync } from 'node:child_process';

/** Whether tests may mount a file system and start an engine of their own. In CI they must. */
export const isRoot =
  process.env.CI === 'true' || spawnSync('unshare', ['--mount', '--net', 'true']).status === 0;
