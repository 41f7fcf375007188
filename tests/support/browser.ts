import { execSync } from 'node:child_process';

/** Chromium from $CHROMIUM or the PATH. */
export const CHROMIUM =
  process.env.CHROMIUM ??
  execSync('command -v chromium chromium-browser google-chrome || true', { shell: 'bash' })
    .toString()
    .split('\n')[0];

if (!CHROMIUM && process.env.CI === 'true') throw new Error('CI needs Chromium');
if (!CHROMIUM) console.warn('Skipping the browser tests: no Chromium was found; set CHROMIUM');
