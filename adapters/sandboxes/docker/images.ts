import { createInterface } from 'node:readline';
import type Docker from 'dockerode';
import { InfrastructureError, InputError, messageOf } from '../../../harness/errors.ts';
import { packTree } from '../../../harness/files/tar.ts';
import { hashTree, treeOf } from '../../../harness/files/tree.ts';
import { hashValue } from '../../../harness/hash.ts';
import { memo } from '../../../harness/memo.ts';
import type { ImageIdentity, ImageSource } from '../../../harness/sandbox.ts';
import { clip } from '../../../harness/text.ts';
import { imageReferences, normalImageName } from './dockerfile.ts';
import { answers, statusOf } from './engine.ts';

export interface ImageOptions {
  /** From an image's name to the one to use instead. `*` stands for every image. */
  overrides: Readonly<Record<string, string>>;
  buildNetwork?: string | undefined;
  notify(message: string): void;
}

export interface ImagePlan extends ImageIdentity {
  /** The name by which the engine knows it, once it is built. */
  tag: string;
  build?: { source: Exclude<ImageSource, { name: string }>; dockerfile: string; needs: ImagePlan[] };
}

/** Finds, pulls and builds images. An image is named by its content, so each is built once. */
export class Images {
  readonly #plans = new Map<ImageSource | string, Promise<ImagePlan>>();
  readonly #ready = new Map<string, Promise<Docker.ImageInspectInfo>>();
  readonly #overrides: Map<string, string>;

  constructor(
    private readonly docker: Docker,
    private readonly options: ImageOptions,
  ) {
    this.#overrides = new Map(
      Object.entries(options.overrides).map(([from, to]) => [normalImageName(from), to]),
    );
  }

  /** Pulls what is missing, and builds nothing. */
  plan(source: ImageSource): Promise<ImagePlan> {
    if (!('name' in source)) return memo(this.#plans, source, () => this.#planBuild(source));
    const name = this.#override(source.name) ?? source.name;
    return memo(this.#plans, name, async () => {
      const { Id } = (await this.#inspect(name)) ?? (await this.#pull(name));
      return { tag: name, hash: hashValue(Id), bases: { [normalImageName(name)]: Id } };
    });
  }

  ready(plan: ImagePlan, timeoutSec: number, signal?: AbortSignal): Promise<Docker.ImageInspectInfo> {
    return memo(this.#ready, plan.tag, async () => {
      try {
        return (await this.#inspect(plan.tag)) ?? (await this.#build(plan, timeoutSec, signal));
      } catch (error) {
        // A failed build is not repeated by every trial that needs it. A lost engine may come back.
        if (!(error instanceof InfrastructureError)) this.#ready.delete(plan.tag);
        throw error;
      }
    });
  }

  #override(name: string): string | undefined {
    return this.#overrides.get(normalImageName(name)) ?? this.#overrides.get('*');
  }

  async #planBuild(source: Exclude<ImageSource, { name: string }>): Promise<ImagePlan> {
    const needs: ImagePlan[] = [];
    let { dockerfile } = source;
    // From the end, so that the places of earlier names stay valid.
    for (const { name, start, end } of imageReferences(dockerfile).reverse()) {
      const ownRecipe = this.#override(name) ? undefined : source.bases?.[normalImageName(name)];
      const base = await this.plan(ownRecipe ?? { name });
      dockerfile = dockerfile.slice(0, start) + base.tag + dockerfile.slice(end);
      needs.push(base);
    }
    const hash = hashValue([
      source.dockerfile,
      await hashTree(source.context),
      needs.map((base) => base.hash),
    ]);
    const bases = Object.assign({}, ...needs.map((base) => base.bases));
    return { tag: `skillarena/image:${hash}`, hash, bases, build: { source, dockerfile, needs } };
  }

  async #inspect(name: string): Promise<Docker.ImageInspectInfo | undefined> {
    return this.docker
      .getImage(name)
      .inspect()
      .catch((error: unknown) => {
        if (statusOf(error) !== 404) throw error;
        return undefined;
      });
  }

  async #pull(name: string): Promise<Docker.ImageInspectInfo> {
    this.options.notify(`Pulling ${name}`);
    try {
      await follow(await this.docker.pull(normalImageName(name)));
      return await this.docker.getImage(name).inspect();
    } catch (error) {
      const remedy = `pull it with docker, or give --image-override ${name}=ANOTHER`;
      throw new InputError(`the image ${name} could not be pulled (${messageOf(error).trim()}); ${remedy}`);
    }
  }

  async #build(plan: ImagePlan, timeoutSec: number, signal?: AbortSignal): Promise<Docker.ImageInspectInfo> {
    if (!plan.build)
      throw new InfrastructureError(`the image ${plan.tag} has been removed`, { retryable: false });
    const { source, dockerfile, needs } = plan.build;
    for (const base of needs) await this.ready(base, Math.max(timeoutSec, BASE_BUILD_SEC), signal);
    const context = new Map([...source.context, ...treeOf({ Dockerfile: dockerfile })]);
    // Most failures of a build are its downloads, and a second try starts from the layer that failed.
    for (let tries = 1; ; tries++) {
      const deadline = AbortSignal.timeout(timeoutSec * 1000);
      const abortSignal = signal ? AbortSignal.any([signal, deadline]) : deadline;
      const log: string[] = [];
      try {
        const options = { t: plan.tag, forcerm: true, networkmode: this.options.buildNetwork, abortSignal };
        await follow(await this.docker.buildImage(packTree(context), options), log);
        return await this.docker.getImage(plan.tag).inspect();
      } catch (error) {
        signal?.throwIfAborted();
        if (!(await answers(this.docker))) throw error;
        if (tries === 1 && !deadline.aborted) continue;
        const cause = deadline.aborted ? `it took more than ${timeoutSec} s` : messageOf(error);
        const output = clip(log.join(''), 20_000);
        throw new InfrastructureError(`the image could not be built: ${cause}`, { retryable: false, output });
      }
    }
  }
}

const BASE_BUILD_SEC = 1800;

/** The engine reports a failed pull or build inside a stream that it has already answered with 200. */
async function follow(stream: NodeJS.ReadableStream, log: string[] = []): Promise<void> {
  for await (const line of createInterface({ input: stream })) {
    const event = line.trim() ? JSON.parse(line) : {};
    if (event.error) throw new Error(event.error);
    if (event.stream) log.push(event.stream);
  }
}
