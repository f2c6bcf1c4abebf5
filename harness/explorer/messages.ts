import type { AnswerCheck, Status } from '../bench/measure/samples.ts';
import type { JsonValue } from '../common/value-text.ts';
import type { Snapshot } from '../modes/progressive/snapshot.ts';
import type { Explanation } from '../router/explain.ts';
import type { Fallback, PartTiming, Timing } from '../router/observation.ts';

// The JSON messages between the server and the page.

export interface Overview {
  readonly datasets: readonly string[];
  /** The first is the default. */
  readonly routings: readonly { readonly name: string; readonly kind: 'strategy' | 'engine' }[];
}

export interface PastRun {
  readonly name: string;

  readonly path: string;
  readonly measuredAt: string;
  readonly url: string;
}

export const STATEMENT_LANGUAGES = ['cypher', 'sql'] as const;
export type StatementLanguage = (typeof STATEMENT_LANGUAGES)[number];

export interface EditorText {
  readonly text: string;
  /** Absent for JSON, YAML and HIFUN, which are detected from `text`. */
  readonly language?: StatementLanguage;
}

/** What was typed for each parameter. Empty text gives no value. */
export type ParameterTexts = Readonly<Record<string, string>>;

export interface EditorInput extends EditorText {
  readonly parameters?: ParameterTexts;
  /** If the text has no query with this id, its first query is selected. */
  readonly queryId?: string;
}

/** Its text may hold other queries too, as a script does. */
export interface SampleQuery extends EditorInput {
  /** The name of the file that it comes from. */
  readonly group: string;
  readonly id: string;
  readonly description?: string;
}

export interface ColumnView {
  readonly name: string;
  readonly type: string;
}

/** A vertex label or an edge type of the property graph. */
export interface ElementView {
  readonly name: string;
  readonly properties: readonly string[];
}

export interface DatasetView {
  readonly name: string;
  readonly provenance: string;
  /** What was left out of the data or of the samples. */
  readonly notes: readonly string[];
  readonly tables: readonly { name: string; rowCount: number; columns: readonly ColumnView[] }[];
  readonly graphs: readonly { name: string; vertexTable: string; labels: readonly string[] }[];
  readonly vertexLabels: readonly ElementView[];
  readonly edgeTypes: readonly ElementView[];
  readonly functions: Readonly<Record<StatementLanguage, readonly string[]>>;
  readonly samples: readonly SampleQuery[];
}

export interface ErrorView {
  readonly code: string;
  readonly message: string;
  readonly line?: number;
  readonly column?: number;
}

export interface CheckResult {
  readonly queryIds: readonly string[];
  /** Of the selected query. */
  readonly parameterNames?: readonly string[];
  readonly errors: readonly ErrorView[];
}

export const ACTIONS = ['run', 'race', 'progressive'] as const;

export interface JobRequest extends EditorInput {
  readonly action: (typeof ACTIONS)[number];
  readonly dataset: string;
  readonly routing?: string;
}

/** The first rows of an answer. */
export interface RowsView {
  readonly columns: readonly ColumnView[];
  /** Decimals, and integers that a double cannot hold, are their exact text. Lists, maps, nodes and paths are text too. */
  readonly rows: readonly (readonly JsonValue[])[];
  /** The row count of the whole answer, which may exceed `rows.length`. */
  readonly rowCount: number;
}

export interface AnswerView extends RowsView {
  readonly elapsedMs: number;
  readonly parts: readonly PartTiming[];
  /** Set if an engine declined at run time, and the SQL engine ran the whole query. */
  readonly fallback?: Fallback;
}

export type SnapshotView = RowsView &
  Pick<Snapshot, 'progress' | 'intervals' | 'estimated' | 'relativeError' | 'elapsedMs' | 'note'>;

/** The distribution of a plan's measured times, in milliseconds. */
export interface TimingSpread {
  readonly min: number;
  readonly lowerQuartile: number;
  readonly upperQuartile: number;
  readonly max: number;
}

/** One execution plan of a race, with its measurements. */
export interface RaceEntry {
  /** Its statements in order, each with the ids of its fragments; none if one engine runs the whole query. */
  readonly steps: readonly { readonly engine: string; readonly fragments: readonly string[] }[];
  /** An `outsider` is an engine that the router does not choose among. */
  readonly role: 'chosen' | 'alternative' | 'outsider';
  readonly status: Status;
  readonly timing?: Timing;
  readonly measuredRuns: number;
  /** Absent unless the plan finished at least two measured runs. */
  readonly spread?: TimingSpread;
  readonly check?: AnswerCheck;
  /** Why it failed or is unsupported. */
  readonly reason?: string;
}

export interface RaceResult {
  /** The fastest first. */
  readonly lanes: readonly RaceEntry[];
  /**
   * Compares the router's choice with its other candidate plans. `noisy`: the times vary too much to show either a
   * winner or a tie. `unopposed`: there was no other plan.
   */
  readonly verdict: 'right' | 'tie' | 'wrong' | 'noisy' | 'unopposed' | 'undecided';
  /** The index in `lanes` of the alternative that the verdict is about. */
  readonly comparedLaneIndex?: number;
  /** The chosen plan's time divided by that alternative's. */
  readonly ratio?: number;
  /** Whether either plan was stopped early, so that `ratio` understates the difference. */
  readonly ratioIsBound: boolean;
  /** The worst answer-check verdict in `lanes`. */
  readonly agreement: AnswerCheck['verdict'];
}

/** One line of a job's NDJSON response. Snapshots accumulate; any other event replaces the previous of its kind. */
export type JobEvent =
  | { readonly status: string }
  | { readonly explanation: Explanation }
  | { readonly answer: AnswerView }
  | { readonly warmMs: number }
  | { readonly snapshot: SnapshotView }
  | { readonly race: RaceResult }
  | { readonly error: ErrorView };
