import type { EarlySwitch, Fallback, PartTiming, PlanObservation } from '../../router/observation.ts';
import type { QueryProfile } from '../../router/profile.ts';

/** One run, timed inside the worker to the last row fetched. */
export interface Sample {
  /** The cold run is the first warm-up. */
  readonly phase: 'cold' | 'warm-up' | 'measured';
  readonly ms: number;
  /** The run was aborted, and `ms` is the time limit that it exceeded. */
  readonly stopped?: true;
  readonly parts?: readonly PartTiming[];
  readonly counters?: Readonly<Record<string, number>>;
  /** The attempts that a routed run abandoned. `ms` includes them. */
  readonly switches?: readonly EarlySwitch[];
}

/** SHA-256 in hex, over a typed canonical form that ignores row order unless the query sorts. */
export interface Checksum {
  readonly rowCount: number;
  readonly sha256: string;
  /** Over the columns that are not doubles, as a bag, so it is the same for every summation order. */
  readonly exactSha256: string;
  /** For each double column, the weighted sums of its values and of their magnitudes, for comparison across runs. */
  readonly doubleSums: readonly (readonly [number, number])[];
  readonly columns: readonly { readonly name: string; readonly type: string; readonly sha256: string }[];
}

export interface AnswerCheck {
  /** `tolerance`: doubles differ in their last digits. `unconfirmed`: no independent result was available. */
  readonly verdict: 'exact' | 'tolerance' | 'wrong' | 'unconfirmed';
  readonly rowCount: number;
  readonly sha256: string;
  /** Names of the columns whose hash differs from that of the expected result. */
  readonly differingColumns: readonly string[];
}

/**
 * `cut-off` and `timeout` are lower bounds. The rest have no time: `failed` is an error or a crash that a new worker
 * repeated, `unsupported` was declined at planning time or at run time, and the inputs of a `skipped` fragment
 * could not be computed.
 */
export type Status = 'ok' | 'cut-off' | 'timeout' | 'failed' | 'unsupported' | 'skipped';

/** All runs of one task of one query, in order. */
export interface Series {
  readonly status: Status;
  readonly samples: readonly Sample[];
  /** Every run's answer is checked, and this is the worst outcome. Absent if none finished. */
  readonly check?: AnswerCheck;
  /** Why the task has no timing. */
  readonly reason?: string;
}

/** One schedule of the whole query. */
export interface PlanSeries extends Series {
  /** The `fallbacks` count of each assignment includes the run-time `fallback`. */
  readonly assignments: PlanObservation['assignments'];
  /** Present if any run fell back. Each sample's `parts` name the engines that produced its answer. */
  readonly fallback?: Fallback;
}

/** The query as a user runs it: routed by the shipped model, including the decision. */
export interface RoutedSeries extends Series {
  /** The time that engines spent building indexes while this query was measured. */
  readonly indexMs: number;
}

/** An engine's own text for the query. */
export interface NativeSeries extends Series {
  /** The time of its set-up, which all texts with that set-up share. */
  readonly setupMs?: number;
  readonly textSha256: string;
}

/** The raw record of one query: a line of `samples/DATASET.jsonl`. */
export interface QueryMeasurement {
  readonly queryId: string;
  readonly template: string;
  readonly shape: string;
  readonly profile: QueryProfile;
  /** How the results were verified. Absent if no run finished. */
  readonly judge?: {
    /** ['reference'], or the engines whose answers agreed. */
    readonly engines: readonly string[];
    /** The engine that computed the expected answer from the unoptimized plan. Absent if none did. */
    readonly unoptimizedOn?: string;
    /** The engine whose native text gave the same answer, so that the unoptimized plan was not run. */
    readonly nativeOn?: string;
    readonly checksum: Checksum;
  };
  /** The untimed runs that did not finish: those that check an answer, or compute a fragment's inputs. */
  readonly unfinishedRuns?: readonly (Pick<Series, 'status' | 'reason'> & { readonly task: string })[];
  readonly plans: readonly PlanSeries[];
  /** Present if the protocol has `routeOver`. */
  readonly routed?: RoutedSeries;
  /** By engine. */
  readonly native?: Readonly<Record<string, NativeSeries>>;
  /** Each fragment alone, by engine. The only fragment of a query shares the series of its plans. */
  readonly fragments: readonly Readonly<Record<string, Series>>[];
  /** Time of the calibration query just before and just after this query. */
  readonly calibrationMs: readonly [number, number];
  /** The worker's peak resident memory so far. */
  readonly peakMemoryBytes: number;
  /** Total elapsed time, including verification and calibration. */
  readonly wallMs: number;
}

/** The cost of starting an engine on a dataset. */
export interface EngineLoad {
  readonly engine: string;
  readonly version: string;
  /** To load the data and build its indexes, or only to open its store if `cached`. */
  readonly loadMs: number;
  readonly cached: boolean;
  /** Time spent building indexes, during the load or on first use, if the engine reports it. */
  readonly indexMs?: number;
  /** What opening it added to the worker's resident memory. */
  readonly memoryBytes: number;
}
