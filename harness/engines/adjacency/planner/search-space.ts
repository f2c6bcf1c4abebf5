import type { Dataset } from '../../../catalog/dataset.ts';
import type { Atom, Pattern, Relation, RelationAtom } from './pattern.ts';
import type { Binding, Bindings } from './statistics.ts';
import type { Operation, RelationPlan, Step, TopK } from './steps.ts';

/** What the consumer of a pattern requires. */
export interface Goal {
  /** The variables that it reads. */
  readonly variables: ReadonlySet<string>;
  readonly ignoresDuplicates: boolean;
  /** Nanoseconds for each row that it receives. */
  readonly rowCost: number;
  readonly topK?: TopK;
}

export interface Ordering {
  readonly steps: readonly Step[];
  /** After the last step. */
  readonly bindings: Bindings;
  /** Nanoseconds for all calls. */
  readonly cost: number;
  /** For each call: the matches, including those that are only counted. */
  readonly matchCount: number;
  /** For each call: the rows that reach the consumer. */
  readonly rowCount: number;
}

/** One step, and its effect on each call. */
export interface Move {
  readonly operation: Operation;
  readonly atoms: readonly Atom[];
  readonly cost: number;
  /** Replaces `cost` and that of the later steps, if those only count its rows. */
  readonly degreeCost?: number;
  readonly iterations?: number;
  readonly rowCount: number;
  readonly matchCount?: number;
  readonly bindings?: Iterable<readonly [string, Omit<Binding, 'assignmentCount'>]>;
}

export interface State {
  readonly atoms: readonly Atom[];
  readonly bindings: Bindings;
  readonly calls: number;
}

/** Plans what a pattern's atoms contain. `calls` is the estimated number of evaluations. */
export interface SubplanPlanner {
  readonly dataset: Dataset;
  orderPattern(pattern: Pattern, bindings: Bindings, calls: number, goal?: Goal): Ordering;
  planRelation(relation: Relation): RelationPlan;
  planCorrelatedRelation(
    atom: RelationAtom,
    boundIndexes: readonly number[],
    bindings: Bindings,
    calls: number,
  ): RelationPlan | undefined;
  planOptional(pattern: Pattern, imports: Bindings, calls: number): RelationPlan;
}
