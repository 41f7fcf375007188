// Run with: npx jiti NAME.test.ts
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { checkMethods } from 'skillarena';
import method from './NAME.js';

test('NAME finishes, is deterministic, resumes and keeps to a budget', async () => {
  const failed = (await checkMethods([method])).filter(({ problem }) => problem);
  assert.deepEqual(failed, []);
});
