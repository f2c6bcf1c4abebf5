import type { Expression, ExpressionOf } from '../../../plan/expression.ts';
import {
  type ExpandAtom,
  matchNotNull,
  type Pattern,
  type Relation,
  type SubqueryAtom,
  type TableAtom,
  type UnnestAtom,
  type Variable,
} from './pattern.ts';
import type { ColumnEstimate } from './statistics.ts';

/** One level of a pipeline's nested loops. Its estimates are totals for the whole query. */
export type Step = { readonly calls: number; readonly iterations: number } & Operation;

export type Operation =
  | { readonly kind: 'filter'; readonly predicate: Expression }
  /** Binds `variable`, or compares it if it is bound. So does every step with the variables that it outputs. */
  | { readonly kind: 'bind'; readonly variable: Variable; readonly expression: Expression }
  /** Reads the row whose key is bound. */
  | { readonly kind: 'lookup'; readonly atom: TableAtom }
  | Seek
  | Read
  | Count
  | { readonly kind: 'unnest'; readonly atom: UnnestAtom }
  | Expand;

/** A loop over a table, or over the part of an index that matches bound variables and constants. */
export interface Seek {
  readonly kind: 'seek';
  readonly atom: TableAtom;
  /** At most two columns whose variables are bound. With two, the step closes a cycle. */
  readonly keys: readonly string[];
  /** With two keys: marks the first key's neighbors once, instead of searching them for each second key. */
  readonly usesMarks?: boolean;
  /** The column that follows `keys` in the index. */
  readonly sortColumn?: string;
  /** Comparisons of `sortColumn`, on the left, with constants. */
  readonly bounds: readonly ExpressionOf<'compare'>[];
  /** Set if `sortColumn` is the first key of a top-k: rows are read best first, until one cannot enter it. */
  readonly topKDirection?: 'ascending' | 'descending';
}

/** A loop over a relation. A correlated one is computed for each call, and any other once. */
export interface Read {
  readonly kind: 'read';
  readonly plan: RelationPlan;
  /** Undefined for a column that nothing reads. */
  readonly variables: readonly (Variable | undefined)[];
  readonly isCorrelated: boolean;
  /** The bound columns on which a hash index is built. */
  readonly hashKeys: readonly number[];
  /** The column that holds each row's multiplicity. */
  readonly weightColumn?: number;
  /** For a left join: whether the relation has a row. If not, it gets one of NULLs. */
  readonly matched?: Variable;
}

/** Counts the matches of atoms whose variables nothing else reads, and multiplies instead of enumerating them. */
export interface Count {
  readonly kind: 'count';
  readonly steps: readonly Step[];
  /** Counts the matches that `steps` includes in error, having omitted an inequality. */
  readonly subtractedSteps?: readonly Step[];
  readonly stopsAtFirst: boolean;
  /** The bound variables on which the count depends, if it is worth caching. */
  readonly memoKeys?: readonly string[];
  readonly joinType: SubqueryAtom['joinType'] | 'inner';
  readonly matched?: Variable;
}

export interface Expand {
  readonly kind: 'expand';
  readonly atom: ExpandAtom;
  /** Whether the search starts at the atom's `end`. */
  readonly isReversed: boolean;
  /** The steps that find the edges from a bound source, and from a bound target. */
  readonly forwardSteps: readonly Step[];
  readonly backwardSteps: readonly Step[];
}

export interface PatternPlan {
  readonly pattern: Pattern;
  readonly steps: readonly Step[];
}

export interface RelationPlan {
  readonly relation: Relation;
  readonly branches: readonly PatternPlan[];
  /** Estimated nanoseconds for all calls, including the relations that it reads. */
  readonly cost: number;
  /** For each call. */
  readonly rowCount: number;
  readonly columns: readonly ColumnEstimate[];
}

/** The first key of a sort with a limit. */
export interface TopK {
  readonly variable: string;
  readonly descending: boolean;
  readonly rowCount: number;
}

/** The top-k of `relation`, if its first key is a variable. */
export function getTopK(relation: Relation): TopK | undefined {
  if (relation.kind !== 'sort' || relation.limit === undefined) return undefined;
  const [{ column, descending }] = relation.keys;
  const key = relation.pattern.outputs[column];
  if (key.kind !== 'column') return undefined;
  return { variable: key.name, descending, rowCount: relation.limit + (relation.offset ?? 0) };
}

/** Whether the steps usually generate no code: lookups of rows that nothing reads, and tests that a key is not NULL. */
export function generatesNoCode(steps: readonly Step[]): boolean {
  return steps.every(
    (step) =>
      step.kind === 'lookup' || (step.kind === 'filter' && matchNotNull(step.predicate) !== undefined),
  );
}

/** Whether the step reads a degree from an index, which is cheaper than a branch around it. */
export function isDegreeCount(step: Step): boolean {
  if (step.kind !== 'count' || step.stopsAtFirst || step.memoKeys || step.subtractedSteps) return false;
  const [loop, ...others] = step.steps.filter((inner) => !generatesNoCode([inner]));
  return others.length === 0 && loop?.kind === 'seek' && loop.keys.length === 1 && loop.bounds.length === 0;
}
