import { InputError } from '../../../harness/errors.ts';
import { parseYaml } from '../../../harness/files/yaml.ts';
import { unsupported } from './config.ts';

export const COMPOSE_FILES = ['docker-compose.yaml', 'docker-compose.yml', 'compose.yaml', 'compose.yml'];

/** What a one-service Compose file adds to the task. */
export interface ComposeService {
  image?: string | undefined;
  workdir?: string | undefined;
  env: Record<string, string>;
  noNetwork: boolean;
}

/** Variables that Harbor itself filled in for its older Compose files. */
const HARBOR_VARIABLE =
  /\$\{(CONTEXT_DIR|MAIN_IMAGE_NAME|CPUS|MEMORY|TEST_DIR|NETWORK_MODE|(HOST|ENV)_\w+_PATH)\b/;
const isHarbors = (value: unknown): boolean => HARBOR_VARIABLE.test(JSON.stringify(value));
const anyValue = (): boolean => true;

/** Keys that only restate what Harbor does anyway, each with the test for that. */
const UNDERSTOOD: Record<string, (value: unknown) => boolean> = {
  build: (build) =>
    [build]
      .flat()
      .every((value) =>
        /^(\{"context":)?"(\.\/?|\$\{CONTEXT_DIR\})"(,"dockerfile":"Dockerfile")?\}?$/.test(
          JSON.stringify(value),
        ),
      ),
  command: (command) => /sleep infinity|tail -f \/dev\/null/.test([command].flat().join(' ')),
  volumes: (volumes) => [volumes].flat().every(isHarbors),
  deploy: (deploy) => isHarbors(deploy) && !/devices/.test(JSON.stringify(deploy)),
  network_mode: (mode) => mode === 'none' || mode === 'bridge' || isHarbors(mode),
  image: anyValue,
  environment: anyValue,
  working_dir: anyValue,
  container_name: anyValue,
  tty: anyValue,
  stdin_open: anyValue,
};

export function readCompose(text: string): ComposeService {
  const { services = {} } = (parseYaml(text) ?? {}) as {
    services?: Record<string, Record<string, unknown> | null>;
  };
  const names = Object.keys(services);
  if (names.length > 1) throw unsupported(`multi-service Compose (${names.join(', ')})`);
  if (names[0] !== 'main') throw new InputError('its one service must be called "main"');
  const main = services.main ?? {};
  for (const [key, value] of Object.entries(main)) {
    if (!Object.hasOwn(UNDERSTOOD, key) || !UNDERSTOOD[key]?.(value)) throw unsupported(`Compose's "${key}"`);
  }
  const pairs = Array.isArray(main.environment)
    ? main.environment.map((line) => /^([^=]*)(?:=(.*))?$/s.exec(String(line))?.slice(1) ?? [])
    : Object.entries(main.environment ?? {});
  const env = pairs.map(([name, value]) => [
    name,
    String(value ?? `\${${name}}`).replace('${TEST_DIR}', '/tests'),
  ]);
  return {
    image: typeof main.image === 'string' && !main.build && !isHarbors(main.image) ? main.image : undefined,
    workdir: main.working_dir as string | undefined,
    env: Object.fromEntries(env),
    noNetwork: main.network_mode === 'none',
  };
}
