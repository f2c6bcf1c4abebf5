import type { BuildMeasurement } from '../../../engines/adjacency/measure-build.ts';
import type { Observation } from '../../../router/observation.ts';
import type { TimedSeries } from '../../measure/protocol.ts';
import type { QueryDecision } from '../cross-validation/decisions.ts';

export const SCOPE_NAMES = { templates: 'held-out templates', dataset: 'unseen dataset' } as const;

/** The unit that is held out of training. */
export type HoldoutScope = keyof typeof SCOPE_NAMES;

/** The time that routing adds to one query. */
export interface RoutingOverhead {
  readonly dataset: string;
  readonly queryId: string;
  readonly fragments: number;
  /** Medians, for the whole query. */
  readonly featuresMs: number;
  readonly decisionMs: number;
  /** For a query without a traversal: timings through the router, and of its SQL run directly in DuckDB. */
  readonly relational?: { readonly routed: TimedSeries; readonly direct: TimedSeries };
}

export interface ScopeData {
  readonly scope: HoldoutScope;
  readonly routed: readonly QueryDecision[];
  readonly baseline: readonly QueryDecision[];
  readonly overheads: readonly RoutingOverhead[];
}

export interface AdjacencyBuildTiming extends Omit<BuildMeasurement, 'ms'> {
  readonly scale: number;
  readonly samplesMs: readonly number[];
}

export interface TrainingTiming {
  /** The number of training fragments. */
  readonly rows: number;
  readonly samplesMs: readonly number[];
}

export interface SpeedData {
  readonly scopes: readonly ScopeData[];
  readonly training: TrainingTiming | null;
  readonly builds: readonly AdjacencyBuildTiming[];
}

export function hasTraversal({ profile }: Observation): boolean {
  return profile.some(({ features }) => features.has_traversal > 0);
}
