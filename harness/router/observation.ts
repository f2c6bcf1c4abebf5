import type { Assignment, QueryProfile } from './profile.ts';

export type Label = 'SQL' | 'GRAPH' | 'TIE';

/** A measured median. If the run was cut off or timed out, `ms` is a lower bound. */
export interface Timing {
  readonly ms: number;
  readonly lowerBound: boolean;
}

/** An engine declined its statement at run time, so the SQL engine ran the whole query. */
export interface Fallback {
  /** The engine that declined. */
  readonly engine: string;
  readonly reason: string;
}

/** An attempt that the router abandoned before its first batch, to run the query another way. */
export interface EarlySwitch {
  /** The engine of each statement of the abandoned attempt. */
  readonly engines: readonly string[];
  /** `trial`: it checked the plan that was believed slower. `failed`: a trial, or an attempt after a switch, threw. */
  readonly reason: 'late' | 'trial' | 'failed';
  readonly elapsedMs: number;
}

export interface FragmentObservation {
  /**
   * Time of the fragment alone, including the exchange of its inputs, by engine name. Absent for an engine that
   * declined or failed, or whose result is unconfirmed.
   */
  readonly timings: Readonly<Record<string, Timing>>;
  /** Between the SQL engine and the first graph engine; absent unless both ran it. */
  readonly label?: Label;
}

/** The time of adjacent fragments that were assigned to one engine, and so ran as one statement. */
export interface PartTiming {
  readonly engine: string;
  readonly fragments: readonly number[];
  /** Includes `handOverMs`. */
  readonly ms: number;
  readonly handOverMs: number;
  readonly handedRows: number;
}

/** One way to run a whole query, measured from the parsed query to the last row, less the strategy's decision. */
export interface PlanObservation extends Timing {
  /** Every assignment that produces these statements, with its fallback count. */
  readonly assignments: readonly { readonly engines: Assignment; readonly fallbacks: number }[];
  /** Median of the samples that only the oracle's choice and training see; `ms` is the median of the rest. */
  readonly selectionMs: number;
  /** Empty if it never finished. */
  readonly parts: readonly PartTiming[];
  /** Its time is then that of the declined attempt plus that of the SQL engine. */
  readonly fallback?: Fallback;
  /** It has no time of its own: `ms` and `selectionMs` are those of the query's slowest finished plan. */
  readonly failed?: true;
}

/** Everything measured for one query, with every answer checked: a row of training or test data. */
export interface Observation {
  readonly dataset: string;
  readonly template: string;
  /** Templates of one shape have one value here, also across datasets, and a split keeps them together. */
  readonly shape: string;
  readonly queryId: string;
  readonly profile: QueryProfile;
  /** One for each fragment of the profile. */
  readonly fragments: readonly FragmentObservation[];
  readonly plans: readonly PlanObservation[];
}
