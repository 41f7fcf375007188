import type { VNode } from 'preact';
import { groupBy } from '../../../harness/order.ts';
import type { LineageRecord, VersionRecord } from '../../../harness/store/records.ts';
import { passed } from '../../attempts.ts';
import { finalVersion, type RunResults, versionIn } from '../../results.ts';

const [WIDTH, HEIGHT, COLUMN, ROW, LANE_GAP, LEFT, TOP] = [84, 24, 122, 32, 16, 84, 34];
const ROLE_COLOURS = new Map([
  ['trunk', '#0072b2'],
  ['refinement', '#009e73'],
  ['discovery', '#e69f00'],
]);

interface GraphProps {
  results: RunResults;
  record: LineageRecord;
  linkTo(version: VersionRecord): string;
}

/** As SkillVine's Figure 6: a column for each step and a lane for each role, with the winning path marked. */
export function VersionGraph({ results, record, linkTo }: GraphProps): VNode {
  const { versions } = record;
  const steps = [...new Set(versions.map(({ step }) => step))];
  const columns = new Map(steps.map((step, index) => [step, LEFT + index * COLUMN]));
  const places = new Map<number, { x: number; y: number }>();
  let bottom = TOP;
  const lanes = [...groupBy(versions, ({ role }) => role)].map(([role, members]) => {
    const top = bottom;
    for (const [step, stacked] of groupBy(members, (version) => version.step)) {
      for (const [row, { id }] of stacked.entries())
        places.set(id, { x: columns.get(step) as number, y: top + row * ROW });
      bottom = Math.max(bottom, top + stacked.length * ROW + LANE_GAP);
    }
    return { role, top };
  });
  const final = finalVersion(record);
  const winning = new Set<number>();
  for (let id: number | null = final.id; id !== null && !winning.has(id); id = versionIn(record, id).parent)
    winning.add(id);

  const edge = ({ id, parent, verdict }: VersionRecord): VNode | null => {
    const [from, to] = [places.get(parent ?? 0), places.get(id)];
    if (!from || !to) return null;
    const [startY, endY] = [from.y + HEIGHT / 2, to.y + HEIGHT / 2];
    const [startX, gap, below] = [from.x + WIDTH, COLUMN - WIDTH, startY + ROW / 2];
    const bend = (x: number, y: number, nextY: number): string =>
      `C${x + gap / 2},${y} ${x + gap / 2},${nextY} ${x + gap},${nextY}`;
    // Past other steps it runs between the rows, or it would seem to come from a box that it passes behind.
    const across =
      to.x - from.x > COLUMN
        ? `${bend(startX, startY, below)} H${to.x - gap} ${bend(to.x - gap, below, endY)}`
        : bend(startX, startY, endY);
    // Within a step the edge swings out to the left of the column.
    const path =
      from.x === to.x
        ? `M${from.x},${startY} C${from.x - 16},${startY} ${to.x - 16},${endY} ${to.x},${endY}`
        : `M${startX},${startY} ${across}`;
    return <path key={id} class={`edge ${winning.has(id) ? 'winning' : verdict}`} d={path} />;
  };
  const node = (version: VersionRecord): VNode => {
    const { id, role, verdict, validation, unrun = 0 } = version;
    const { x, y } = places.get(id) as { x: number; y: number };
    const passes = validation.filter((key) => passed(results.trial(key))).length;
    // One that was stopped early shows the most that it could have passed, out of the same tasks as the rest.
    const score =
      validation.length + unrun > 0
        ? `${unrun > 0 ? '≤' : ''}${passes + unrun}/${validation.length + unrun}`
        : '';
    return (
      <a
        key={id}
        href={linkTo(version)}
        class={`node ${verdict}${id === final.id ? ' final' : ''}`}
        style={{ '--role': ROLE_COLOURS.get(role) ?? '#cc79a7' }}
        aria-label={`Version ${id}, ${role}, ${verdict} ${score}`}
      >
        <rect x={x} y={y} width={WIDTH} height={HEIGHT} rx={6} />
        <text x={x + WIDTH / 2} y={y + HEIGHT / 2}>
          {score ? `${id}: ${score}` : `v${id}`}
          {verdict === 'inconclusive' && ' ?'}
        </text>
      </a>
    );
  };
  return (
    <svg width={LEFT + steps.length * COLUMN} height={bottom}>
      <title>Version graph</title>
      {[...columns].map(([step, x]) => (
        <text key={step} class="label" x={x + WIDTH / 2} y={14}>
          {step === 0 ? 'start' : `step ${step}`}
        </text>
      ))}
      {lanes.map(({ role, top }) => (
        <text key={role} class="label lane" x={0} y={top + HEIGHT / 2}>
          {role.slice(0, 12)}
        </text>
      ))}
      {versions.filter(({ id }) => !winning.has(id)).map(edge)}
      {versions.filter(({ id }) => winning.has(id)).map(edge)}
      {versions.map(node)}
    </svg>
  );
}
