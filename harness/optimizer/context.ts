import type { Dataset } from '../catalog/dataset.ts';

export interface OptimizerContext {
  readonly dataset: Dataset;
  /** The rows will change while the plan is in use, so only primary keys hold, and statistics are a weak guide. */
  readonly isMutable?: boolean;
}
