import { execSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { chromium } from 'playwright-core';
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest';

/** Chromium from $CHROMIUM or the PATH. */
export const CHROMIUM =
  process.env.CHROMIUM ??
  execSync('command -v chromium chromium-browser google-chrome || true', { shell: 'bash' })
    .toString()
    .split('\n')[0];

if (!CHROMIUM && process.env.CI === 'true') throw new Error('CI needs Chromium');
if (!CHROMIUM) console.warn('Skipping the browser tests: no Chromium was found; set CHROMIUM');

const AXE = readFileSync(createRequire(import.meta.url).resolve('axe-core/axe.min.js'), 'utf8');

/**
 * One browser for the tests of a `describe`. The function that it returns opens an address, and fails its
 * test on any console message, and on any request that leaves `root`.
 */
export function useBrowser() {
  const state = {};
  beforeAll(async () => {
    state.browser = await chromium.launch({
      executablePath: CHROMIUM,
      args: ['--disable-background-networking', '--disable-component-update', '--disable-sync'],
    });
  });
  afterAll(() => state.browser?.close());
  return async (address, options = {}, root = new URL('.', address).href) => {
    const page = await state.browser.newPage(options);
    const troubles = [];
    page
      .on('console', (message) => troubles.push(message.text()))
      .on('pageerror', (error) => troubles.push(error.message))
      .on('request', (request) => request.url().startsWith(root) || troubles.push(request.url()));
    onTestFinished(async () => {
      await page.close();
      expect(troubles).toEqual([]);
    });
    await page.goto(address);
    return page;
  };
}

/** What axe-core finds serious or critical in the page as it stands. */
export async function seriousFaults(page) {
  await page.evaluate(AXE);
  const { violations } = await page.evaluate(() =>
    window.axe.run({ preload: false, resultTypes: ['violations'] }),
  );
  return violations
    .filter(({ impact }) => impact === 'serious' || impact === 'critical')
    .map(({ id, nodes }) => `${id}: ${nodes[0].html}: ${nodes[0].failureSummary}`);
}
