import { Copy, DockerfileParser, From, ModifiableInstruction, Run } from 'dockerfile-ast';

/** An image that a Dockerfile takes from outside, and where its name stands in the text. */
export interface ImageReference {
  name: string;
  start: number;
  end: number;
}

/** `ubuntu` and `docker.io/library/ubuntu:latest` are one image. */
export function normalImageName(name: string): string {
  const short = name.replace(/^(index\.)?docker\.io\//, '').replace(/^library\//, '');
  return /[:@][^/]*$/.test(short) || short === '*' ? short : `${short}:latest`;
}

/** The images of FROM and COPY --from, in order, without the Dockerfile's own stages. */
export function imageReferences(text: string): ImageReference[] {
  const dockerfile = DockerfileParser.parse(text);
  const lineStarts = [0, ...[...text.matchAll(/\n/g)].map(({ index }) => index + 1)];
  const offset = ({ line, character }: { line: number; character: number }): number =>
    (lineStarts[line] as number) + character;
  const defaults = new Map(
    dockerfile.getInitialARGs().map((arg) => [arg.getProperty()?.getName(), arg.getProperty()?.getValue()]),
  );
  const stages = new Set(['scratch']);
  return dockerfile.getInstructions().flatMap((instruction) => {
    const flag = instruction instanceof Copy ? instruction.getFromFlag() : null;
    const range = instruction instanceof From ? instruction.getImageRange() : flag?.getValueRange();
    if (!range) return [];
    const [start, end] = [offset(range.start), offset(range.end)];
    const name = text
      .slice(start, end)
      .replace(
        /\$(?:(\w+)|\{(\w+)(?::-([^}]*))?\})/g,
        (_, bare, braced, fallback) => defaults.get(bare ?? braced) || fallback || '',
      );
    const external = !stages.has(name.toLowerCase()) && !/^\d+$/.test(name);
    if (instruction instanceof From) stages.add(instruction.getBuildStage()?.toLowerCase() ?? 'scratch');
    return external ? [{ name, start, end }] : [];
  });
}

/** The first piece of syntax that the engine's classic builder would reject, or silently skip. */
export function buildKitFeature(text: string): string | undefined {
  for (const instruction of DockerfileParser.parse(text).getInstructions()) {
    const keyword = instruction.getKeyword();
    const flags = instruction instanceof ModifiableInstruction ? instruction.getFlags() : [];
    const flag = flags.find(
      (candidate) =>
        keyword !== 'HEALTHCHECK' && !['from', 'chown', 'platform'].includes(candidate.getName()),
    );
    if (flag) return `${keyword} --${flag.getName()}`;
    const takesDocuments = instruction instanceof Run || instruction instanceof Copy;
    if (takesDocuments && instruction.getHeredocs().length > 0) return `${keyword} with a here-document`;
  }
  return undefined;
}
