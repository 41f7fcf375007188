import { execSync } from 'node:child_process';
import { connect } from '../../adapters/sandboxes/docker/engine.ts';
import { hasData } from './shared-data.ts';

async function whyNoDocker() {
  const docker = await connect();
  if (typeof docker === 'string') return docker;
  return docker
    .getImage('skillarena-test-base')
    .inspect()
    .then(
      () => undefined,
      () =>
        'the test image is missing: docker build -t skillarena-test-base - < tests/support/test-base.Dockerfile',
    );
}

export default async function setup({ provide }) {
  // The end-to-end tests run the command line as it is shipped.
  execSync('npm run --silent build', { stdio: 'inherit' });
  const reason = await whyNoDocker();
  if (reason && process.env.CI === 'true') throw new Error(`CI needs Docker, but ${reason}`);
  if (reason) console.warn(`Skipping the Docker tests: ${reason}`);
  if (!hasData)
    console.warn(
      'Skipping the tests on real SpreadsheetBench and TABVERSE data: set SKILLARENA_TEST_DATA (see CONTRIBUTING.md)',
    );
  provide('hasDocker', !reason);
}
