import { execSync } from 'node:child_process';
import { CLIS } from '../../adapters/agents/cli/clis.ts';
import { connect } from '../../adapters/sandboxes/docker/engine.ts';
import { hasData } from './shared-data.ts';

async function whyMissing(image, remedy) {
  const docker = await connect();
  if (typeof docker === 'string') return docker;
  return docker
    .getImage(image)
    .inspect()
    .then(
      () => undefined,
      () => `the image ${image} is missing: ${remedy}`,
    );
}

export default async function setup({ provide }) {
  // The end-to-end tests run the command line as it is shipped.
  execSync('npm run --silent build', { stdio: 'inherit' });
  const reason = await whyMissing(
    'skillarena-test-base',
    'docker build -t skillarena-test-base - < tests/support/test-base.Dockerfile',
  );
  if (reason && process.env.CI === 'true') throw new Error(`CI needs Docker, but ${reason}`);
  if (reason) console.warn(`Skipping the Docker tests: ${reason}`);
  if (!hasData)
    console.warn(
      'Skipping the tests on real SpreadsheetBench and TABVERSE data: set SKILLARENA_TEST_DATA (see CONTRIBUTING.md)',
    );
  provide('hasDocker', !reason);

  const noClis = reason ?? (await whyMissing('skillarena-test-agent-base', 'run .ci/agent-base'));
  if (noClis && process.env.CI === 'true') throw new Error(`CI needs the agent CLIs, but ${noClis}`);
  if (noClis) console.warn(`Skipping the agent CLIs: ${noClis}`);
  const clis =
    process.env.SKILLARENA_TEST_CLIS === 'all' ? CLIS.map(({ name }) => name) : ['claude-code', 'codex'];
  provide('agentClis', noClis ? [] : clis);
}
