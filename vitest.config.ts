import { defineConfig } from 'vitest/config';

/**
 * Each of these gets a process of its own. Most change its variables, clock or console. The long texts in
 * `questions` are scored several times slower in a process that other tests have used.
 */
const ISOLATED = [
  'sandbox',
  'registry',
  'model-*',
  'context-window',
  'hub',
  'retrieval',
  'task-sources',
  'untrusted',
  'questions',
].map((name) => `tests/*/${name}.test.ts`);

// Generous, because no test measures speed: these only end a test that hangs.
const timeouts = { testTimeout: 180_000, hookTimeout: 180_000 };

export default defineConfig({
  test: {
    globalSetup: 'tests/support/global-setup.ts',
    maxWorkers: 3,
    projects: [
      { test: { name: 'isolated', include: ISOLATED, ...timeouts } },
      // Loading and warming up the code again for each file would take longer than most of them run.
      {
        test: {
          name: 'shared',
          include: ['tests/**/*.test.ts'],
          exclude: ISOLATED,
          isolate: false,
          ...timeouts,
        },
      },
    ],
  },
});
