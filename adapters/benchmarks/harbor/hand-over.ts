// What a verifier in a container of its own gets of the agent's work.
import { posix } from 'node:path';
import picomatch from 'picomatch';
import Type, { type Static } from 'typebox';
import { InfrastructureError, SandboxWrecked } from '../../../harness/errors.ts';
import { type FileTree, isFile, subtree } from '../../../harness/files/tree.ts';
import type { Sandbox } from '../../../harness/sandbox.ts';
import { check } from '../../../harness/schema.ts';
import type { Work } from '../../../harness/task.ts';
import { shellQuote } from '../../../harness/text.ts';
import { Seconds, type TaskToml, User } from './config.ts';

const ALWAYS = '/logs/artifacts';
const STAGE = '/run/skillarena';
/** Absolute, not the root, and with no step up. */
const SOURCE = '^(?!.*/\\.\\.?(/|$))/.*[^/]';

const service = Type.Optional(Type.Literal('main'));
const Declared = Type.Object({
  artifacts: Type.Array(
    Type.Object({
      source: Type.String({ pattern: SOURCE }),
      exclude: Type.Array(Type.String({ minLength: 1 }), { default: [] }),
      service,
    }),
  ),
  collect: Type.Array(Type.Object({ command: Type.String(), timeout_sec: Seconds(60), user: User, service })),
});

export type HandOver = Static<typeof Declared> & { workdir: boolean };

/** With `workdir`, the working folder goes along: a task that was written for one container names no artifacts. */
export function handOverOf(
  { artifacts = [], verifier: { collect = [] } }: TaskToml,
  workdir: boolean,
): HandOver {
  const listed = [ALWAYS, ...[artifacts].flat()].map((each) =>
    typeof each === 'string' ? { source: each } : each,
  );
  return { ...check(Declared, { artifacts: listed, collect }), workdir };
}

export async function handOver(plan: HandOver, { sandbox: from, signal }: Work, to: Sandbox): Promise<void> {
  for (const { command, timeout_sec: seconds, user } of plan.collect)
    await from.exec(command, { user: user?.toString(), timeoutMs: seconds * 1000, signal });
  const workdir = plan.workdir ? [{ source: await workdirOf(to), exclude: [] }] : [];
  for (const { source, exclude } of [...workdir, ...plan.artifacts])
    await copy(from, to, posix.resolve(source), exclude);
}

async function workdirOf(sandbox: Sandbox): Promise<string> {
  const workdir = (await sandbox.exec('pwd -P')).output.trim();
  if (workdir !== '/') return workdir;
  throw new InfrastructureError('verifier=separate needs a task whose working folder is not /', {
    retryable: false,
  });
}

async function copy(from: Sandbox, to: Sandbox, source: string, exclude: readonly string[]): Promise<void> {
  const [parent, name] = [posix.dirname(source), posix.basename(source)];
  const found = await from.download(parent, [name]);
  const file = found.get(name);
  if (found.size === 0 || file?.kind === 'link') return;
  const target = shellQuote(source);
  const staged = isFile(file)
    ? `mkdir -p ${shellQuote(parent)} && rm -rf ${target} && mv ${STAGE}/file ${target} && `
    : '';
  await to.place(
    isFile(file) ? { [STAGE]: new Map([['file', file]]) } : { [source]: kept(subtree(found, name), exclude) },
  );
  // Owners do not travel, and the verifier may be any user.
  const { exitCode, output } = await to.exec(`${staged}chmod -R a+rwX ${target}`, { user: 'root' });
  if (exitCode !== 0) throw new SandboxWrecked(`${source} could not be handed to the verifier: ${output}`);
}

/** A link out of the folder could pass the verifier's own answers off as the agent's. */
function kept(folder: FileTree, exclude: readonly string[]): FileTree {
  const excluded = picomatch(
    exclude.flatMap((pattern) => [`**/${pattern}`, `**/${pattern}/**`]),
    { dot: true },
  );
  const staysInside = (path: string, target: string): boolean =>
    // A step up that follows a name could go back through another link.
    /^(\.\.\/)*(?!(.*\/)?\.\.(\/|$))[^/]/.test(target) && !posix.join(path, '..', target).startsWith('../');
  return new Map(
    [...folder].filter(
      ([path, entry]) => !excluded(path) && (entry.kind !== 'link' || staysInside(path, entry.target)),
    ),
  );
}
