import { getStoredColumn } from '../../catalog/dataset.ts';
import { BOOLEAN, type Value } from '../../common/values.ts';
import { isUniqueKey } from '../../optimizer/properties/dependencies.ts';
import { inlineProjection } from '../../optimizer/rewrite.ts';
import { createAggregate, isCount } from '../../plan/aggregates.ts';
import { createFilter, getPassThroughColumn, hasColumn } from '../../plan/build.ts';
import { createColumnReference, type Expression } from '../../plan/expression.ts';
import {
  type AggregateNode,
  type InputNode,
  type JoinNode,
  type PlanNode,
  ROW_ID,
} from '../../plan/nodes.ts';
import { getColumn, isSemiOrAntiJoin } from '../../plan/walk.ts';
import { findEvaluationSide } from './expression-pushdown.ts';
import type { PartitionSource } from './hash-partitioning.ts';
import { getInputNodes } from './invariant-subplans.ts';
import { REPLICATE } from './partition-planner.ts';
import type { Partitions } from './partitions.ts';
import { createProjection } from './plan-builders.ts';
import type { Frontier, ProgressivePlan } from './progressive-plan.ts';
import { ignoreDataError, type TableSummaries } from './table-summaries.ts';
import {
  computeExpressionRange,
  computeHull,
  createRange,
  getPredicateRange,
  intersectRanges,
  isBounded,
  UNBOUNDED,
  type ValueRange,
} from './value-range.ts';

/** A multiplicity that the primary key bounds by this is not worth a scan to measure. */
const MAX_KEY_DERIVED_MULTIPLICITY = 8;

/** What any one sampling unit, read or not, can contribute to an aggregate call. */
export interface ContributionBound {
  /** Of the aggregated values. It is [1, 1] for a count. */
  readonly range: ValueRange;
  /** The maximum number of aggregated values. */
  readonly maxValueCount: number;
  /** The maximum fraction of the leading table's rows. */
  readonly maxLeadFraction: number;
}

/** Derives worst-case bounds on a sampling unit from exact statistics. Nothing here depends on the sample. */
export class ContributionBounds {
  readonly #progressivePlan: ProgressivePlan;
  readonly #partitions: Partitions;
  readonly #summaries: TableSummaries;
  readonly #cache = new Map<PlanNode, Map<string, unknown>>();

  constructor(progressivePlan: ProgressivePlan, partitions: Partitions, summaries: TableSummaries) {
    this.#progressivePlan = progressivePlan;
    this.#partitions = partitions;
    this.#summaries = summaries;
  }

  /** Returns undefined if the call's values have no finite bound. The first partition must have been read. */
  async getBound(
    { partial, leadSlot, aggregate }: Frontier,
    callIndex: number,
  ): Promise<ContributionBound | undefined> {
    const { input } = partial as AggregateNode;
    const { func, column } = (aggregate as { node: AggregateNode }).node.calls[callIndex];
    const range: ValueRange = isCount(func) ? [1, 1] : await this.#getRange(input, column as string);
    if (!isBounded(range)) return undefined;
    const source = this.#progressivePlan.sources.get(leadSlot) as PartitionSource;
    const leadInput = getInputNodes(input).find(({ slot }) => slot === leadSlot) as InputNode;
    return {
      range,
      maxValueCount: func === 'count_distinct' ? 1 : await this.#getMultiplicity(input, [REPLICATE.name]),
      maxLeadFraction: (await this.#getMultiplicity(leadInput, [REPLICATE.name])) / source.table.rowCount,
    };
  }

  async #memoize<Result>(node: PlanNode, key: unknown, compute: () => Promise<Result>): Promise<Result> {
    const results = this.#cache.get(node) ?? new Map<string, unknown>();
    this.#cache.set(node, results);
    const text = JSON.stringify(key);
    if (!results.has(text)) results.set(text, await compute());
    return results.get(text) as Result;
  }

  #getRange(node: PlanNode, columnName: string): Promise<ValueRange> {
    return this.#memoize(node, columnName, () => this.#computeRange(node, columnName));
  }

  async #computeRange(node: PlanNode, columnName: string): Promise<ValueRange> {
    switch (node.kind) {
      case 'input': {
        const source = this.#progressivePlan.sources.get(node.slot);
        if (!source) return this.#measureRange(node, createColumnReference(getColumn(node, columnName)));
        const { type, statistics } = getStoredColumn(source.table, columnName);
        const sampledRange = this.#partitions.getCopy(node.slot).getSampledRange(columnName);
        return intersectRanges(createRange(statistics.quantiles, type), sampledRange ?? UNBOUNDED);
      }
      case 'filter':
        return intersectRanges(
          await this.#getRange(node.input, columnName),
          getPredicateRange(node.predicate, columnName),
        );
      case 'project': {
        const expression = inlineProjection(node, createColumnReference(getColumn(node, columnName)));
        const range = await computeExpressionRange(expression, (name) => this.#getRange(node.input, name));
        return isBounded(range) ? range : this.#measureRange(node.input, expression);
      }
      case 'join':
        return this.#getRange(hasColumn(node.left, columnName) ? node.left : node.right, columnName);
      case 'union': {
        const ends: number[] = [];
        for (const input of node.inputs) ends.push(...(await this.#getRange(input, columnName)));
        return computeHull(ends);
      }
      case 'aggregate':
        return this.#computeAggregateRange(node, columnName);
      default:
        return UNBOUNDED;
    }
  }

  async #computeAggregateRange(node: AggregateNode, columnName: string): Promise<ValueRange> {
    const { input, groupBy, calls, schema } = node;
    if (groupBy.includes(columnName)) return this.#getRange(input, columnName);
    const { func, column } = calls[schema.findIndex(({ name }) => name === columnName) - groupBy.length];
    if (func === 'var_samp' || func === 'var_pop' || func === 'collect') return UNBOUNDED;
    const range: ValueRange = isCount(func) ? [0, 1] : await this.#getRange(input, column as string);
    if (func !== 'sum' && !isCount(func)) return range;
    const maxGroupSize = await this.#getMultiplicity(input, groupBy);
    return computeHull(range.flatMap((end) => [end, end * maxGroupSize]));
  }

  /** The exact extremes of `expression` over the one input that it reads; unbounded if it reads several. */
  async #measureRange(node: PlanNode, expression: Expression): Promise<ValueRange> {
    switch (node.kind) {
      case 'input': {
        const calls = (['min', 'max'] as const).map((func) => ({ func, column: 'value' }));
        const extremes = await this.#summarizeInput(node, (input) =>
          createAggregate(createProjection(input, [{ name: 'value', expression }]), [], calls),
        ).catch(ignoreDataError);
        return extremes ? createRange(extremes, expression.type) : UNBOUNDED;
      }
      case 'filter':
        return this.#measureRange(node.input, expression);
      case 'project':
        return this.#measureRange(node.input, inlineProjection(node, expression));
      case 'join': {
        const side = findEvaluationSide(node, expression);
        return side ? this.#measureRange(node[side], expression) : UNBOUNDED;
      }
      default:
        return UNBOUNDED;
    }
  }

  /**
   * An upper bound on the rows of `node` that are equal in `columnNames`, where REPLICATE stands for the sampling
   * unit. With `excludesNulls`, rows with a NULL there need not be counted, as in a join.
   */
  #getMultiplicity(node: PlanNode, columnNames: readonly string[], excludesNulls = false): Promise<number> {
    const names = [...new Set(columnNames)].sort();
    return this.#memoize(node, [names, excludesNulls], () =>
      this.#computeMultiplicity(node, names, excludesNulls),
    );
  }

  async #computeMultiplicity(
    node: PlanNode,
    names: readonly string[],
    excludesNulls: boolean,
  ): Promise<number> {
    switch (node.kind) {
      case 'input':
        return this.#computeInputMultiplicity(node, names, excludesNulls);
      case 'filter':
        return this.#getMultiplicity(node.input, names, excludesNulls);
      case 'project':
        return this.#getMultiplicity(
          node.input,
          names.flatMap((name) => getPassThroughColumn(node, name) ?? []),
          excludesNulls,
        );
      case 'aggregate': {
        const keys = names.filter((name) => node.groupBy.includes(name));
        // A partitioned aggregate groups by REPLICATE and by the unit's column, and each determines the other.
        const isUnitKey = node.groupBy.length === 2 && keys.length > 0;
        const isGroupKey = node.groupBy.every((name) => name === REPLICATE.name || keys.includes(name));
        return isUnitKey || isGroupKey ? 1 : this.#getMultiplicity(node.input, keys, excludesNulls);
      }
      case 'join':
        return this.#computeJoinMultiplicity(node, names, excludesNulls);
      case 'union': {
        let total = 0;
        for (const input of node.inputs) total += await this.#getMultiplicity(input, names, excludesNulls);
        return total;
      }
      default:
        return Number.POSITIVE_INFINITY;
    }
  }

  /** Each row of a side that is never padded with NULLs is repeated at most by the other side's fan-out. */
  async #computeJoinMultiplicity(
    node: JoinNode,
    names: readonly string[],
    excludesNulls: boolean,
  ): Promise<number> {
    if (isSemiOrAntiJoin(node)) return this.#getMultiplicity(node.left, names, excludesNulls);
    const getSideNames = (input: PlanNode): string[] => names.filter((name) => hasColumn(input, name));
    let multiplicity = Number.POSITIVE_INFINITY;
    for (const [side, other] of [
      ['left', 'right'],
      ['right', 'left'],
    ] as const) {
      if (node.joinType !== 'inner' && node.joinType !== side) continue;
      const sideNames = getSideNames(node[side]);
      if (sideNames.length === 0 && node.joinType === 'inner' && names.length > 0) continue;
      const joinKeys = node.keys.map((key) => key[other]);
      const fanOut = await this.#getMultiplicity(node[other], joinKeys, true);
      const sideMultiplicity = await this.#getMultiplicity(node[side], sideNames, excludesNulls);
      multiplicity = Math.min(multiplicity, sideMultiplicity * Math.max(1, fanOut));
    }
    return multiplicity;
  }

  async #computeInputMultiplicity(
    node: InputNode,
    names: readonly string[],
    excludesNulls: boolean,
  ): Promise<number> {
    const source = this.#progressivePlan.sources.get(node.slot);
    let keys = names;
    if (source) {
      if (names.includes(REPLICATE.name) && !source.key) return 1;
      keys = [
        ...new Set(names.map((name) => (name === REPLICATE.name ? (source.key?.name as string) : name))),
      ];
      const bound = deriveMultiplicityFromKey(source, keys);
      if (bound <= MAX_KEY_DERIVED_MULTIPLICITY) return bound;
    } else if (
      isUniqueKey(this.#progressivePlan.materializedPlans.get(node.slot) as PlanNode, keys, {
        dataset: this.#summaries.dataset,
      })
    ) {
      return 1;
    }
    const [maxRowCount] = await this.#summarizeInput(node, (input) => {
      const predicates = (excludesNulls ? keys : []).map((name) => createNotNullTest(input, name));
      const counts = createAggregate(createFilter(input, predicates), keys, [{ func: 'count' }]);
      return createAggregate(counts, [], [{ func: 'max', column: counts.schema[keys.length].name }]);
    });
    return Number(maxRowCount);
  }

  /** The single row of `createPlan` over a materialized side, or over the whole table of a partitioned source. */
  async #summarizeInput(node: InputNode, createPlan: (input: PlanNode) => PlanNode): Promise<Value[]> {
    const table = this.#progressivePlan.sources.get(node.slot)?.table;
    const plan = table
      ? await this.#summaries.materialize(
          createPlan({
            kind: 'scan',
            table: table.name,
            schema: [...table.schema, getStoredColumn(table, ROW_ID)],
          }),
        )
      : createPlan(node);
    return (await this.#summaries.fetchRows(plan)).vectors.map((vector) => vector[0]);
  }
}

/** Rows that are equal in `columnNames` differ in the rest of the primary key, whose integer ranges limit them. */
function deriveMultiplicityFromKey({ table }: PartitionSource, columnNames: readonly string[]): number {
  if (table.primaryKey.length === 0) return table.rowCount;
  const otherKeys = table.primaryKey.filter((name) => !columnNames.includes(name));
  return otherKeys.reduce((product, name) => {
    const { type, statistics } = getStoredColumn(table, name);
    const [low, high] = type.kind === 'integer' ? createRange(statistics.quantiles, type) : UNBOUNDED;
    return (
      product *
      (high < Number.MAX_SAFE_INTEGER && low > Number.MIN_SAFE_INTEGER
        ? high - low + 1
        : Number.POSITIVE_INFINITY)
    );
  }, 1);
}

function createNotNullTest(input: PlanNode, columnName: string): Expression {
  const operand = createColumnReference(getColumn(input, columnName));
  return { kind: 'not', operand: { kind: 'isNull', operand, type: BOOLEAN }, type: BOOLEAN };
}
