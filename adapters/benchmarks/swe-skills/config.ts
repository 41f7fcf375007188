import Type, { type Static } from 'typebox';
import { isMap, LineCounter, type Node, type Pair, parseDocument, visit } from 'yaml';
import { check } from '../../../harness/schema.ts';

const DECIMAL = '(\\d+(\\.\\d*)?|\\.\\d+)';
const optionalText = Type.Optional(Type.Union([Type.String(), Type.Null()]));
const Check = Type.Object({
  method: Type.String(),
  enabled: Type.Boolean({ default: true }),
  params: Type.Object(
    {
      build_command: Type.Optional(Type.String()),
      expected_exit_code: Type.Integer({ default: 0 }),
      min_pass_rate: Type.Number({ default: 1 }),
      timeout: Type.Number({ default: 600 }),
    },
    { default: {} },
  ),
});
export type Check = Static<typeof Check>;

const Skill = Type.Object({
  id: Type.String({ pattern: '^[\\w-]+$' }),
  repo: Type.Object({ url: optionalText, commit: optionalText }, { default: {} }),
  evaluation: Type.Optional(Type.Array(Check)),
  environment: Type.Object({
    base_image: Type.String({ pattern: '^\\S+$' }),
    evaluation: Type.Optional(Type.Array(Check)),
    limits: Type.Object(
      {
        cpus: Type.Union([Type.String({ pattern: `^${DECIMAL}$` }), Type.Number()], { default: 4 }),
        memory: Type.String({ pattern: `^${DECIMAL}[gGmM]$`, default: '16g' }),
        total_timeout_sec: Type.Number({ default: 1800 }),
      },
      { default: {} },
    ),
  }),
});
export type SkillConfig = Static<typeof Skill>;

/** Every entry has the key `limits` twice. Both are meant, so their maps are merged. */
export function readConfig(text: string): SkillConfig[] {
  const lineCounter = new LineCounter();
  const document = parseDocument(text, { uniqueKeys: false, lineCounter });
  if (document.errors[0]) throw new Error(document.errors[0].message.replace(/:?\n.*/s, ''));
  visit(document, {
    Map(_, { items }) {
      const earlier = new Map<string, Pair>();
      for (const pair of items) {
        const key = String(pair.key);
        const twin = earlier.get(key);
        earlier.set(key, pair);
        if (!twin) continue;
        if (key !== 'limits' || !isMap(twin.value) || !isMap(pair.value)) {
          const { line } = lineCounter.linePos((pair.key as Node).range?.[0] ?? 0);
          throw new Error(`line ${line}: the key "${key}" is given twice`);
        }
        pair.value.items = [...twin.value.items.splice(0), ...pair.value.items];
      }
    },
  });
  const { skills } = check(Type.Object({ skills: Type.Array(Skill) }), document.toJS());
  const ids = new Set<string>();
  for (const { id } of skills)
    if (ids.size === ids.add(id).size) throw new Error(`the id "${id}" is used twice`);
  return skills;
}
