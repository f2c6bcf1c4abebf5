import type { Snapshot } from '../../../../modes/progressive/snapshot.ts';
import type { AccuracyPoint } from '../accuracy.ts';
import type { OperatorTimes } from '../time-breakdown.ts';

export interface Cost {
  readonly ms: number;
  readonly samplesMs: readonly number[];
  readonly peakBytes: number;
}

export interface QuerySpeed {
  readonly id: string;
  /** A first run, which makes the shuffled copies that no earlier query had needed. */
  readonly cold: {
    readonly snapshotMs: readonly number[];
    readonly shuffleMs: number;
    readonly peakBytes: number;
  };
  readonly operatorMs: OperatorTimes;
  readonly exact: Cost;
  /** A progressive run on the same copies that skips its estimates. */
  readonly copies: Cost;
  readonly sampling: Cost & { readonly error: number | null };
  readonly progressive: Cost & Pick<Snapshot, 'stageMs'> & { readonly points: readonly AccuracyPoint[] };
}

export interface SpeedData {
  readonly dataset: string;
  readonly queries: readonly QuerySpeed[];
}
