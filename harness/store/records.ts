import Type, { type Static, type TSchema } from 'typebox';
import { Price, Usage } from '../models/usage.ts';
import { Selector } from '../retrieval/selector.ts';
import { atifFields } from '../trial/trajectory.ts';

export const FORMAT = 1;

const format = Type.Literal(FORMAT);
const Text = Type.String();
const Count = Type.Integer({ minimum: 0 });
const Hash = Type.String({ pattern: '^[0-9a-f]{32}$' });
const Settings = Type.Record(Text, Type.Unknown());
const nullable = <S extends TSchema>(schema: S) => Type.Union([schema, Type.Null()]);
/** One entry per model call; `null` where the provider gave no counts. */
const Calls = Type.Array(nullable(Usage));

const Role = Type.Enum(['agent', 'optimizer']);
export type Role = Static<typeof Role>;
/** Which of a run's models was called. */
const CallRole = Type.Enum(['agent', 'optimizer', 'embedding']);
export type CallRole = Static<typeof CallRole>;

const ModelIdentity = Type.Object({
  id: Text,
  endpoint: nullable(Text),
  simulated: Type.Boolean(),
  settings: Settings,
});

/** One library's life under a protocol: a family under `lifelong`. Each list holds task ids. */
const Group = Type.Object({
  name: Text,
  training: Type.Array(Text),
  validation: Type.Array(Text),
  scored: Type.Array(Text),
});
export type Group = Static<typeof Group>;

/** For a transfer: the run that evolved the libraries, under the names that tables give it. */
const LibraryFrom = Type.Object({
  benchmark: Text,
  model: Text,
  optimizer: Text,
  simulated: Type.Boolean(),
  /** Its conditions' fingerprint. A cell of the same study needs none. */
  conditions: Type.Optional(Text),
});
export type LibraryFrom = Static<typeof LibraryFrom>;

/** What every method in a run is compared under. A run refuses to resume under other conditions. */
const Conditions = Type.Object({
  benchmark: Type.Object({ name: Text, revision: nullable(Text), restricted: Type.Boolean() }),
  protocol: Text,
  /** How the tasks were divided, where the protocol divides them. */
  split: nullable(Text),
  scoring: Type.Enum(['default', 'reference']),
  agent: Type.Object({ name: Text, version: Text, settings: Settings }),
  model: nullable(ModelIdentity),
  optimizer: ModelIdentity,
  /** Without one, retrieval compares texts by their words. */
  embedding: Type.Optional(ModelIdentity),
  sandbox: Text,
  imageOverrides: Type.Record(Text, Text),
  baseImages: Type.Record(Text, Text),
  library: Hash,
  libraryFrom: Type.Optional(LibraryFrom),
  feedback: Type.Enum(['full', 'reference']),
  repeats: Type.Integer({ minimum: 1 }),
  /** What each method may use on evolution under each seed. */
  budget: Type.Object({ trials: nullable(Count), costUsd: nullable(Type.Number()) }),
  /** `hash` is the same on every machine. `image` also covers the ids of base images, which are not. */
  tasks: Type.Array(
    Type.Object({ id: Text, family: Text, name: Text, hash: Hash, image: Type.Optional(Hash) }),
  ),
  groups: Type.Array(Group),
});
export type Conditions = Static<typeof Conditions>;

const MethodRecord = Type.Object({
  label: Text,
  name: Text,
  options: Settings,
  /** Changes with the method's code, so that an old version's results are never shown as a new one's. */
  revision: Text,
  seeds: Type.Array(Type.Integer()),
});
export type MethodRecord = Static<typeof MethodRecord>;

/** A run's place in its study: what its benchmark and model are called in tables, and their order. */
const CellRecord = Type.Object({ benchmark: Text, model: Text, position: Count });
export type CellRecord = Static<typeof CellRecord>;

export const RunRecord = Type.Object({
  format,
  skillarena: Text,
  conditions: Conditions,
  prices: Type.Object({
    agent: nullable(Price),
    optimizer: nullable(Price),
    embedding: Type.Optional(nullable(Price)),
  }),
  methods: Type.Array(MethodRecord),
  /** The models' context windows, where they are known. Prompts are fitted to them. */
  contextTokens: Type.Optional(Type.Object({ agent: Type.Optional(Count), optimizer: Type.Optional(Count) })),
  /** The harness's defaults that each model refused, and that its calls went without. */
  concessions: Type.Optional(Type.Object({ agent: Type.Array(Text), optimizer: Type.Array(Text) })),
  cell: Type.Optional(CellRecord),
});
export type RunRecord = Static<typeof RunRecord>;

const TrialInputs = Type.Object({
  task: Text,
  content: Hash,
  grader: Hash,
  limits: Hash,
  mode: Type.Enum(['training', 'evaluation']),
  sandbox: Text,
  image: Hash,
  library: Hash,
  delivery: Type.Enum(['files', 'prompt']),
  prefix: nullable(Hash),
  agent: Hash,
  model: nullable(Hash),
  seed: Type.Integer(),
  draw: Text,
});
export type TrialInputs = Static<typeof TrialInputs>;

const Ending = Type.Enum(['finished', 'timeout', 'turn_limit', 'context_full', 'output_limit', 'wrecked']);
export type Ending = Static<typeof Ending>;

/** The model's last reply said nothing, or was stopped by the provider's content filter. */
export const LastReply = Type.Enum(['empty', 'filtered']);
export type LastReply = Static<typeof LastReply>;

/** What stood between an agent and its grade. docs/reliability.md explains each. */
export const Protection = Type.Enum([
  'processes-stopped',
  'test-hooks-undone',
  'tools-restored',
  'services-baited',
  'non-root-agent',
  'separate-verifier',
]);
export type Protection = Static<typeof Protection>;

const Rewards = Type.Optional(Type.Record(Text, Type.Number()));

/** One step of a multi-step task. */
const TaskStepRecord = Type.Object({
  name: Text,
  /** `null` if the step was not reached, or not graded. */
  reward: nullable(Type.Number()),
  rewards: Rewards,
  ending: nullable(Ending),
  /** The `step_id` at which its conversation starts in the trajectory. */
  firstStepId: nullable(Count),
  /** Why no later step ran. */
  stopped: Type.Optional(Text),
});
export type TaskStepRecord = Static<typeof TaskStepRecord>;

export const TrialRecord = Type.Object({
  format,
  key: Hash,
  inputs: TrialInputs,
  status: Type.Enum(['passed', 'failed', 'error']),
  reward: nullable(Type.Number()),
  /** Every number that the verifier gave, if it gave more than the one reward. */
  rewards: Rewards,
  taskSteps: Type.Optional(Type.Array(TaskStepRecord)),
  soft: nullable(Type.Number()),
  checks: Type.Optional(Type.Record(Text, Type.Boolean())),
  ending: nullable(Ending),
  error: nullable(Text),
  calls: Calls,
  skillFilesRead: Type.Array(Text),
  services: Type.Array(Text),
  protections: Type.Optional(Type.Array(Protection)),
  /** Planted test hooks, tools and links that were removed or put back before grading. */
  undone: Type.Optional(Type.Array(Text)),
  lastReply: Type.Optional(LastReply),
  startedAt: Text,
  durationSec: Type.Number({ minimum: 0 }),
});
export type TrialRecord = Static<typeof TrialRecord>;

export const TrajectoryRecord = Type.Object({
  ...atifFields,
  extra: Type.Object({
    format,
    verifier: Type.Object({ feedback: Text, failed_tests: Type.Array(Text), output: Text }),
  }),
});
export type TrajectoryRecord = Static<typeof TrajectoryRecord>;

/** One model call outside any trial, with its reply. An embedding's reply is its vector, in base64. */
export const CallRecord = Type.Object({
  format,
  key: Hash,
  /** By default the optimiser. The other two are called for retrieval. */
  role: Type.Optional(CallRole),
  draw: Text,
  system: Text,
  /** How to write the reply. It was sent after `system`. */
  replyFormat: Type.Optional(Text),
  /** The conversation before the prompt: a method's own, or a reply that is being asked for again. */
  history: Type.Optional(Type.Array(Type.Object({ role: Type.Enum(['user', 'assistant']), text: Text }))),
  prompt: Text,
  /** Characters of the prompt that there was no room for. */
  leftOut: Type.Optional(Count),
  ending: Ending,
  reply: Text,
  /** What the provider gave apart from the reply. */
  reasoning: Type.Optional(Text),
  toolCalls: Type.Optional(Type.Array(Type.Object({ id: Text, name: Text, input: Text }))),
  /** For an agent that edited a library: the result, or why it was refused. Its trajectory has the same key. */
  library: Type.Optional(Hash),
  refusal: Type.Optional(Text),
  calls: Calls,
});
export type CallRecord = Static<typeof CallRecord>;

/** Maps each path to the name of a file in `blobs/`. */
export const LibraryRecord = Type.Object({ format, hash: Hash, files: Type.Record(Text, Hash) });
export type LibraryRecord = Static<typeof LibraryRecord>;

/** What a version holds besides its library. The prefix, and each entry's key and text, name files in `blobs/`. */
export const DeploymentRecord = Type.Object({
  format,
  library: Hash,
  prefix: Type.Optional(Hash),
  select: Type.Array(Selector),
});
export type DeploymentRecord = Static<typeof DeploymentRecord>;

const VersionRecord = Type.Object({
  id: Type.Integer({ minimum: 1 }),
  parent: nullable(Type.Integer()),
  library: Hash,
  /** The key of its deployment record, if it has a prefix or retrieval. */
  deployment: Type.Optional(Hash),
  retrieves: Type.Optional(Type.Boolean()),
  step: Count,
  role: Text,
  /**
   * `inconclusive`: it passed its gate, but not the fresh repeats that `confirmRepeats` asks for.
   * `pending`: the method has not yet decided.
   */
  verdict: Type.Enum(['initial', 'accepted', 'rejected', 'inconclusive', 'pending']),
  /** Keys of its validation trials, and of its parent's, when the verdict was given. */
  validation: Type.Array(Hash),
  parentValidation: Type.Array(Hash),
  /** Validation tasks that it was not run on, because it was stopped early or validated on a subset. */
  unrun: Type.Optional(Count),
  note: Text,
});
export type VersionRecord = Static<typeof VersionRecord>;

/** What became of a method's calls to the optimiser. A call counts once, however often it had to be sent. */
const OptimizerTally = Type.Object({
  asked: Count,
  read: Count,
  /** No reply could be read, or it proposed edits and not one could be used. */
  lost: Count,
  /** Further requests that said what was wrong with a reply. */
  retries: Count,
  /** Prompts that were shortened to fit, and the characters that they lost. */
  shortened: Count,
  leftOut: Count,
  /** `redundant`: the library said that already. */
  edits: Type.Object({ applied: Count, redundant: Count, lost: Count }),
});
export type OptimizerTally = Static<typeof OptimizerTally>;

/** One edit, with the start of its texts. `redundant`: the library said that already. */
const EditRecord = Type.Object({
  op: Text,
  path: Text,
  target: Type.Optional(Text),
  content: Type.Optional(Text),
  fate: Type.Enum(['applied', 'redundant', 'lost']),
  reason: Type.Optional(Text),
  /** The first call of the consultation that proposed it, where that is known. */
  call: Type.Optional(Hash),
});
export type EditRecord = Static<typeof EditRecord>;

/** One question or assignment to the optimiser, with each try at it. */
const ConsultationRecord = Type.Object({
  step: Count,
  calls: Type.Array(Hash),
  /** Why no reply could be used. */
  failure: Type.Optional(Text),
  /** The edits of its reply that the method was never given. */
  dropped: Type.Array(EditRecord),
});
export type ConsultationRecord = Static<typeof ConsultationRecord>;

/** One patch that a method applied, with the libraries before and after. */
const PatchRecord = Type.Object({ step: Count, from: Hash, to: Hash, edits: Type.Array(EditRecord) });
export type PatchRecord = Static<typeof PatchRecord>;

const ScoredAttempt = Type.Object({
  task: Text,
  repeat: Count,
  trial: Hash,
  /** The calls that retrieval made for this task. Their cost is part of the attempt's. */
  calls: Type.Optional(Type.Array(Hash)),
});
export type ScoredAttempt = Static<typeof ScoredAttempt>;

/** What evolution had been charged by some point. */
const Charged = Type.Object({ trials: Count, costUsd: nullable(Type.Number({ minimum: 0 })) });
export type Charged = Static<typeof Charged>;

const yieldFields = { version: Type.Integer(), step: Count, charged: Charged };

/** For one method under one seed, over all groups. */
const CheckpointBudget = Type.Union([
  Type.Object({ trials: Count }),
  Type.Object({ costUsd: Type.Number({ minimum: 0 }) }),
]);
export type CheckpointBudget = Static<typeof CheckpointBudget>;

/** The last yield within a budget, and the attempts that a run capped at that budget would have scored. */
const CheckpointRecord = Type.Object({
  budget: CheckpointBudget,
  ...yieldFields,
  attempts: Type.Array(ScoredAttempt),
});
export type CheckpointRecord = Static<typeof CheckpointRecord>;

/** What one method did with one group of tasks under one seed. */
export const LineageRecord = Type.Object({
  format,
  method: Text,
  seed: Type.Integer(),
  group: Text,
  status: Type.Enum(['complete', 'incomplete']),
  /** Why it is incomplete, if it has stopped. */
  reason: nullable(Text),
  attempts: Type.Array(ScoredAttempt),
  /** What the method asked for beyond its scored attempts. It is charged for all of it, shared or not. */
  evolution: Type.Object({ trials: Type.Array(Hash), calls: Type.Array(Hash) }),
  versions: Type.Array(VersionRecord),
  /** Each change of the deployed version. The last is the final library. */
  deployed: Type.Array(Type.Object({ step: Count, version: Type.Integer() })),
  /** Every yield. Absent in runs of 0.2.0 and before. */
  yields: Type.Optional(Type.Array(Type.Object(yieldFields))),
  checkpoints: Type.Optional(Type.Array(CheckpointRecord)),
  refusals: Type.Array(Type.Object({ step: Count, reason: Text })),
  /** Absent if it never asked the optimiser, and in runs of 0.2.0 and before. */
  optimizer: Type.Optional(OptimizerTally),
  /** In a transfer: the calls that the source made for this library. */
  sourceOptimizer: Type.Optional(Type.Object({ asked: Count, lost: Count })),
  /** These two are also absent in published files. */
  consultations: Type.Optional(Type.Array(ConsultationRecord)),
  patches: Type.Optional(Type.Array(PatchRecord)),
  /** What the method wanted kept for reports, such as the evidence behind an edit. */
  notes: Type.Array(Type.Object({ step: Count, kind: Text, data: Type.Unknown() })),
  /** The method was stopped at the budget. What it did after its last yield is left out. */
  outOfBudget: Type.Boolean(),
  /** How many other deployments this method, with other code or options, has had scored on these held-out tasks. */
  earlierLooks: Type.Optional(Count),
});
export type LineageRecord = Static<typeof LineageRecord>;

/** One line of `ledger.jsonl`: a model call that was really made, whatever became of its trial. */
export const LedgerRecord = Type.Object({
  format,
  role: CallRole,
  key: Hash,
  usage: nullable(Usage),
  /** It broke off before the provider gave its counts, so it may have cost more than `usage` says. */
  uncounted: Type.Optional(Type.Boolean()),
  /** Where counts are missing or not final: a guess at the further tokens. Only `--max-cost` is charged it. */
  estimate: Type.Optional(Usage),
  /** Defaults that the model refused. Each is written only with the first call that went without it. */
  concessions: Type.Optional(Type.Array(Text)),
  /** Names a worker's call, which a queue may deliver twice. */
  id: Type.Optional(Text),
});
export type LedgerRecord = Static<typeof LedgerRecord>;

const TestExposure = Type.Object({
  library: Hash,
  prefix: nullable(Hash),
  select: Type.Optional(Hash),
  /** If it was scored as a checkpoint: the key of the lineage that yielded it. */
  checkpointOf: Type.Optional(Hash),
  at: Text,
});
export type TestExposure = Static<typeof TestExposure>;

/** Everything that one method has had scored on one group's held-out tasks under one seed. It is written first. */
export const TestExposuresRecord = Type.Object({
  format,
  method: Text,
  seed: Type.Integer(),
  group: Text,
  looks: Type.Array(TestExposure),
});

/** The kinds that are stored by key, each under the name of its folder. */
export const KEYED_RECORDS = {
  trials: TrialRecord,
  trajectories: TrajectoryRecord,
  calls: CallRecord,
  libraries: LibraryRecord,
  deployments: DeploymentRecord,
  lineages: LineageRecord,
  looks: TestExposuresRecord,
};
export type RecordKind = keyof typeof KEYED_RECORDS;
export type RecordOf<K extends RecordKind> = Static<(typeof KEYED_RECORDS)[K]>;
