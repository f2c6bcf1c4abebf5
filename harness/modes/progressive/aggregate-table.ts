import { getDuckdbTypeName } from '../../common/sql-text.ts';
import { getDecimalScale } from '../../common/values.ts';
import { createPartialAggregate, getMergeFunction, getResultIndex, isCount } from '../../plan/aggregates.ts';
import type { AggregateCall, AggregateNode } from '../../plan/nodes.ts';
import { getColumn } from '../../plan/walk.ts';
import { CERTAINTY_REPLICATE } from './hash-partitioning.ts';
import { countsUnits, type PartitionedPlan, REPLICATE } from './partition-planner.ts';

const NEWTON_STEPS = 16;

/** The weights that scale a sample's state to an estimate. */
export interface Scaling {
  /** The number of rows that each sampled row represents. */
  readonly weight: number;
  /** The weight in a small group, indexed by the number of replicates in which it has been seen. */
  readonly smallWeights?: readonly number[];
  /** Scales distinct counts by `weight` too, as if all values were unique. */
  readonly isPlain?: boolean;
}

/**
 * An aggregate's mergeable state, as a table to which each partition appends a row for each group and replicate.
 * Its columns c0, c1, ... are the keys, the replicate, the values that are counted distinct, and the partial results.
 */
export class AggregateTable {
  /** The partial aggregate whose rows each partition appends. */
  readonly partial: AggregateNode;
  /** The COUNT_DISTINCT columns whose values are stored in the state. */
  readonly distinctColumns: readonly string[];
  readonly #node: AggregateNode;
  readonly #table: string;

  /** `partitioned` is the partitioned plan of `node.input`. */
  constructor(node: AggregateNode, partitioned: PartitionedPlan, table: string) {
    this.#node = node;
    this.#table = table;
    const distinctColumns = (countsUnits(node, partitioned) ? [] : node.calls).flatMap(({ func, column }) =>
      func === 'count_distinct' ? [column as string] : [],
    );
    this.distinctColumns = [...new Set(distinctColumns)];
    const groupBy = [...new Set([...node.groupBy, REPLICATE.name, ...distinctColumns])];
    const mergeableCalls = node.calls.filter(({ func }) => !this.#storesDistinctValues(func));
    this.partial = createPartialAggregate(partitioned.plan, groupBy, mergeableCalls);
  }

  /** The node's columns and then the group's id, as c0, c1, ... Without `scaling` they are exact. */
  createMergeSql(scaling?: Scaling): string {
    const { calls } = this.#node;
    const results = calls.map((_, index) =>
      scaling ? this.#createEstimateSql(index, scaling) : this.#createExactSql(index),
    );
    const selectList = [...this.#keyColumns, ...results, scaling ? this.#groupIdSql : '0'];
    const select = `SELECT ${selectList.join(', ')} FROM ${this.#table} GROUP BY ${this.#keyColumns.join(', ') || '()'}`;
    return `(FROM (${select}) merged(${selectList.map((_, index) => `c${index}`).join(', ')}))`;
  }

  /** Selects a `SupportBucket` for each number of replicates in which a group has been seen. */
  get supportHistogramSql(): string {
    return `SELECT support, count(*) AS groups, sum(rows)::DOUBLE AS rows FROM (
        SELECT ${this.#supportSql} AS support, sum(${this.#getPartialColumn('count')}) AS rows FROM ${this.#table} GROUP BY ${this.#groupIdSql}
      ) GROUP BY 1 ORDER BY 1`;
  }

  /** Selects the keys of the groups seen so far. */
  get groupKeysSql(): string {
    return `SELECT DISTINCT ${this.#keyColumns.join(', ')} FROM ${this.#table}`;
  }

  /**
   * Selects the id, the replicate, and for each call a total and a number of values. The groups are `ids`, or else
   * all that have been seen in at least `minSupport` replicates.
   */
  createReplicatesSql(minSupport: number, ids?: readonly number[]): string {
    const selectList = this.#node.calls.flatMap(({ func, column }) => {
      if (func === 'min' || func === 'max' || this.#storesDistinctValues(func)) return ['0', '0'];
      const total = this.#getPartialColumn(isCount(func) ? func : 'sum', column);
      return [`sum(${total})`, func === 'avg' ? `sum(${this.#getPartialColumn('count', column)})` : '0'];
    });
    const sums = selectList.map((cell) => `coalesce(${cell}, 0)::DOUBLE`);
    const groupIdsSql =
      ids?.join(', ') ??
      `SELECT ${this.#groupIdSql} FROM ${this.#table} GROUP BY 1 HAVING ${this.#supportSql} >= ${minSupport}`;
    return `SELECT ${this.#groupIdSql} AS id, ${this.#replicateColumn}, ${sums.join(', ')} FROM ${this.#table}
      WHERE id IN (${groupIdsSql}) GROUP BY 1, 2`;
  }

  get #keyColumns(): string[] {
    return this.#node.groupBy.map((name) => this.#getGroupColumn(name));
  }

  get #replicateColumn(): string {
    return this.#getGroupColumn(REPLICATE.name);
  }

  /** The number of replicates in a group. */
  get #supportSql(): string {
    return `bit_count(bit_or(1::BIGINT << (${this.#replicateColumn} - ${CERTAINTY_REPLICATE})) >> 1)`;
  }

  #createWeightSql({ weight, smallWeights = [] }: Scaling): string {
    if (smallWeights.length === 0) return `${weight}::DOUBLE`;
    const weightList = smallWeights.map((smallWeight) => `${smallWeight}::DOUBLE`).join(', ');
    return `coalesce([${weightList}][${this.#supportSql} + 1], ${weight}::DOUBLE)`;
  }

  /** A 53-bit hash, exact as a double. It only locates a group's replicates, so a collision cannot change an answer. */
  get #groupIdSql(): string {
    return this.#keyColumns.length > 0 ? `(hash(${this.#keyColumns.join(', ')}) >> 11)::BIGINT` : '0::BIGINT';
  }

  #storesDistinctValues(func: AggregateCall['func']): boolean {
    return func === 'count_distinct' && this.distinctColumns.length > 0;
  }

  #getGroupColumn(name: string): string {
    return `c${this.partial.groupBy.indexOf(name)}`;
  }

  #getPartialColumn(func: AggregateCall['func'], column?: string): string {
    return `c${getResultIndex(this.partial, { func, column })}`;
  }

  #createExactSql(index: number): string {
    const { func, column } = this.#node.calls[index];
    if (this.#storesDistinctValues(func)) return `count(DISTINCT ${this.#getGroupColumn(column as string)})`;
    if (func !== 'avg') {
      const mergedSql = `${getMergeFunction(func)}(${this.#getPartialColumn(func, column)})`;
      return isCount(func) ? `coalesce(${mergedSql}, 0)::BIGINT` : mergedSql;
    }
    const { type } = getColumn(this.#node.input, column as string);
    const sum = `sum(${this.#getPartialColumn('sum', column)})::DOUBLE`;
    const count = `nullif(sum(${this.#getPartialColumn('count', column)}), 0)::DOUBLE`;
    // A single division of integers rounds once, as DuckDB's AVG does.
    const unit = `1e${getDecimalScale(type)}`;
    return type.kind === 'decimal' ? `round(${sum} * ${unit}) / (${count} * ${unit})` : `${sum} / ${count}`;
  }

  #createEstimateSql(index: number, scaling: Scaling): string {
    const { groupBy, calls, schema } = this.#node;
    const { func, column } = calls[index];
    const createScaledTotalSql = (part: AggregateCall['func']): string => {
      const cell = `${this.#getPartialColumn(part, column)}::DOUBLE`;
      const sampled = `sum(${cell} * (${this.#replicateColumn} != ${CERTAINTY_REPLICATE})::INTEGER)`;
      return `(sum(${cell}) + ${sampled} * (${this.#createWeightSql(scaling)} - 1))`;
    };
    if (this.#storesDistinctValues(func))
      return `(${this.#createDistinctEstimateSql(this.#getGroupColumn(column as string), scaling)})::BIGINT`;
    switch (func) {
      case 'count':
      case 'count_distinct':
        return `coalesce(${createScaledTotalSql(func)}, 0)::BIGINT`;
      case 'sum': {
        const { type } = schema[groupBy.length + index];
        return `TRY_CAST(${createScaledTotalSql(func)} AS ${type.kind === 'integer' ? 'HUGEINT' : getDuckdbTypeName(type)})`;
      }
      case 'avg':
        return `${createScaledTotalSql('sum')} / nullif(${createScaledTotalSql('count')}, 0)`;
      default:
        return this.#createExactSql(index);
    }
  }

  /**
   * Solves D (1 - (1 - t)^(N / D)) = d by Newton's method from d, for d values seen in the fraction t of N draws. A
   * value counts as one draw per replicate, since the rows of one unit are not independent draws.
   */
  #createDistinctEstimateSql(value: string, scaling: Scaling): string {
    const seenCountSql = `count(DISTINCT ${value})::DOUBLE`;
    // Certainty rows have weight 1.
    const sampled = `avg((${this.#replicateColumn} != ${CERTAINTY_REPLICATE})::INTEGER)`;
    const weight = `(1 + (${this.#createWeightSql(scaling)} - 1) * coalesce(${sampled}, 0))`;
    if (scaling.isPlain) return `${seenCountSql} * ${weight}`;
    const draws =
      this.distinctColumns.length > 1
        ? `count(DISTINCT hash(${value}, ${this.#replicateColumn}))`
        : `count(${value})`;
    const decay = '(load / guess)';
    const step = `guess - (guess * (1 - exp(-${decay})) - ${seenCountSql}) / (1 - exp(-${decay}) * (1 + ${decay}))`;
    const loads = `repeat([-ln(1 - 1 / ${weight}) * ${weight} * ${draws}], ${NEWTON_STEPS})`;
    const solutionSql = `list_reduce(${loads}, lambda guess, load: ${step}, ${seenCountSql})`;
    return `CASE WHEN ${seenCountSql} IN (0, ${draws}) OR ${weight} <= 1 THEN ${seenCountSql} * ${weight} ELSE ${solutionSql} END`;
  }
}
