import type { Dataset } from '../../catalog/dataset.ts';
import { getColumnNames, INTEGER } from '../../common/values.ts';
import { estimateRows } from '../../optimizer/cardinality/rows.ts';
import { isMergeable } from '../../plan/aggregate-calls.ts';
import { selectColumns } from '../../plan/build.ts';
import { type Expression, getOperands } from '../../plan/expression.ts';
import type { AggregateName, AggregateNode, InputNode, PlanNode, SortNode } from '../../plan/nodes.ts';
import { getExpressions, getInputs, listNodes, withInputs } from '../../plan/walk.ts';
import { AggregateTable } from './aggregate-table.ts';
import {
  createCarriedColumn,
  createUntracedPlan,
  type Formula,
  type TracedPlan,
  traceNode,
} from './formulas.ts';
import type { PartitionSource } from './hash-partitioning.ts';
import { getInputNodes, materializeInvariantSubplans } from './invariant-subplans.ts';
import {
  computePartitioningCost,
  countsUnits,
  findCheapestPlan,
  getScanRowCounts,
  type PartitionedPlan,
  PartitionPlanner,
} from './partition-planner.ts';
import { transferPredicates } from './predicate-transfer.ts';
import { flattenNestedSums } from './roll-up.ts';
import { deriveRowConditions, type RowCondition, UNVERIFIABLE } from './row-conditions.ts';

/** The merge point of partitions: a table that each appends to, and that the remaining plan reads as input `slot`. */
export interface Frontier {
  readonly slot: string;
  /** The rows that one partition appends. */
  readonly partial: PlanNode;
  /** The slot of the leading table, whose row count measures progress. */
  readonly leadSlot: string;
  /** Absent if each partition's rows are final and are only collected. */
  readonly aggregate?: {
    readonly node: AggregateNode;
    readonly table: AggregateTable;
    /** A few units may hold most rows, so the fraction of rows read does not estimate the fraction of units read. */
    readonly hasHotUnits?: boolean;
  };
}

/** A plan in three parts: subplans computed once, plans that run per partition, and the plan of a snapshot. */
export interface ProgressivePlan {
  /** Build sides and other parts that read no partition, by slot. */
  readonly materializedPlans: ReadonlyMap<string, PlanNode>;
  readonly sources: ReadonlyMap<string, PartitionSource>;
  /** Empty if nothing can be estimated. */
  readonly frontiers: readonly Frontier[];
  readonly answer: TracedPlan;
  /** If all hold, a snapshot has the rows of the exact answer. */
  readonly conditions: readonly RowCondition[];
}

/** A subplan whose tables are under this fraction of the largest table is computed exactly, up front. */
const MIN_ESTIMATED_FRACTION = 1 / 16;
/** A partitioned plan must cover this fraction of the largest table below it. One that only collects must cost less. */
const MIN_PARTITIONED_FRACTION = 1 / 4;

/** Limits for sampling by a COUNT_DISTINCT column, which gives the count an interval. */
const DISTINCT_SAMPLING_LIMITS = { maxMaterializedFraction: 1 / 2, maxGroupCount: 5000 };

export function getSlotTableName(slot: string): string {
  return `_${slot}`;
}

/** With `samplesValues`, a column that is counted distinct is the sampling unit where it can be. */
export function createProgressivePlan(
  plan: PlanNode,
  dataset: Dataset,
  samplesValues: boolean,
): ProgressivePlan {
  const planner = new PartitionPlanner(dataset);
  const frontiers: Frontier[] = [];
  /** All readers of an aggregate see one estimate of it. */
  const estimatedAggregates = new Map<PlanNode, TracedPlan>();
  const conditions = new Map<TracedPlan, readonly RowCondition[]>();
  const withConditions = (traced: TracedPlan, requiredConditions: readonly RowCondition[]): TracedPlan => {
    conditions.set(traced, requiredConditions);
    return traced;
  };
  const getMaxScanRows = (node: PlanNode): number => Math.max(0, ...getScanRowCounts(node, dataset));
  const minRowCount = getMaxScanRows(plan) * MIN_ESTIMATED_FRACTION;
  const createStateInput = (schema: InputNode['schema']): InputNode => ({
    kind: 'input',
    slot: `state${frontiers.length}`,
    schema,
    estimatedRows: Number.POSITIVE_INFINITY,
  });

  const createCollectFrontier = (
    node: PlanNode,
    { plan: partitionPlan, leadSlot }: PartitionedPlan,
  ): TracedPlan => {
    const input = createStateInput(node.schema);
    const rows = selectColumns(partitionPlan, getColumnNames(node.schema));
    frontiers.push({
      slot: input.slot,
      leadSlot,
      partial: node.kind === 'sort' ? createPartialSort(node, rows) : rows,
    });
    return withConditions(createUntracedPlan(node.kind === 'sort' ? withInputs(node, [input]) : input), [
      UNVERIFIABLE,
    ]);
  };

  const createAggregateFrontier = (node: AggregateNode, partitioned: PartitionedPlan): TracedPlan => {
    const id = createCarriedColumn(INTEGER);
    const input = createStateInput([...node.schema, id]);
    const frontier = frontiers.length;
    const table = new AggregateTable(node, partitioned, getSlotTableName(input.slot));
    const estimates = node.calls.map(({ func }, call): [string, Formula | null] => [
      node.schema[node.groupBy.length + call].name,
      supportsInterval(func, node, partitioned) ? { kind: 'call', frontier, call, idColumn: id.name } : null,
    ]);
    const aggregate = { node, table, hasHotUnits: partitioned.hasHotUnits };
    frontiers.push({ slot: input.slot, leadSlot: partitioned.leadSlot, partial: table.partial, aggregate });
    return withConditions({ plan: input, carriedColumns: [id], estimates: new Map(estimates) }, [
      { kind: 'groups', frontier },
    ]);
  };

  /** `mayCollect` is false below an aggregate, which would treat the rows collected so far as complete. */
  const planNode = (node: PlanNode, mayCollect: boolean): TracedPlan => {
    const maxScanRows = getMaxScanRows(node);
    if (maxScanRows < minRowCount || !listNodes(node).some(({ kind }) => kind === 'aggregate'))
      return createUntracedPlan(node);
    const findLargePartitionedPlans = (subplan: PlanNode): PartitionedPlan[] =>
      planner
        .getPartitionedPlans(subplan)
        .filter(({ partitionedRows }) => partitionedRows >= maxScanRows * MIN_PARTITIONED_FRACTION);
    const collectCandidates = mayCollect
      ? findLargePartitionedPlans(node.kind === 'sort' ? node.input : node)
      : [];
    const collectCandidate = findCheapestPlan(
      collectCandidates.filter(({ hidesEstimates }) => !hidesEstimates),
    );
    if (
      collectCandidate &&
      computePartitioningCost(collectCandidate) < maxScanRows * MIN_PARTITIONED_FRACTION
    )
      return createCollectFrontier(node, collectCandidate);
    // An estimate must not fail a check that the exact value passes.
    if (getExpressions(node).some(containsRaise)) return createUntracedPlan(node);
    if (node.kind === 'aggregate') {
      const flatAggregate = flattenNestedSums(node);
      // MIN or MAX over all groups' estimates is more accurate than over a few exact groups.
      const seeksExtreme =
        node.calls.length > 0 && node.calls.every(({ func }) => func === 'min' || func === 'max');
      const isSampleCandidate = ({ keys, hidesEstimates }: PartitionedPlan): boolean =>
        !keys.some((key) => flatAggregate.groupBy.includes(key)) && !(hidesEstimates && seeksExtreme);
      // The cost penalty of large units does not apply to COUNT_DISTINCT.
      const isOnlyDistinct = flatAggregate.calls.every(({ func }) => func === 'count_distinct');
      const suitsDistinct = (partitioned: PartitionedPlan): boolean =>
        samplesValues &&
        estimateRows(node, dataset) <= DISTINCT_SAMPLING_LIMITS.maxGroupCount &&
        countsUnits(flatAggregate, partitioned) &&
        (isOnlyDistinct ? partitioned.materializedRows : computePartitioningCost(partitioned)) <
          maxScanRows * DISTINCT_SAMPLING_LIMITS.maxMaterializedFraction;
      const candidates = isMergeable(flatAggregate)
        ? findLargePartitionedPlans(flatAggregate.input).filter(isSampleCandidate)
        : [];
      const sampledPlan = findCheapestPlan(candidates.filter(suitsDistinct)) ?? findCheapestPlan(candidates);
      if (sampledPlan && !estimatedAggregates.has(node))
        estimatedAggregates.set(node, createAggregateFrontier(flatAggregate, sampledPlan));
      if (sampledPlan) return estimatedAggregates.get(node) as TracedPlan;
      if (collectCandidates.length > 0)
        return createCollectFrontier(node, findCheapestPlan(collectCandidates) as PartitionedPlan);
    }
    const passesRows = !['aggregate', 'traversal', 'window', 'expand'].includes(node.kind);
    const inputs = getInputs(node).map((input) => visitNode(input, mayCollect && passesRows));
    const isUnchanged = getInputs(node).every((input, index) => input === inputs[index].plan);
    if (isUnchanged) return createUntracedPlan(node);
    const inputConditions = [...new Set(inputs.flatMap((input) => conditions.get(input) ?? []))];
    return withConditions(
      traceNode(node, inputs),
      deriveRowConditions(node, inputs, inputConditions, dataset),
    );
  };

  const cachesByMode = [new Map<PlanNode, TracedPlan>(), new Map<PlanNode, TracedPlan>()];
  const visitNode = (node: PlanNode, mayCollect: boolean): TracedPlan => {
    const nodeCache = cachesByMode[Number(mayCollect)];
    if (!nodeCache.has(node)) nodeCache.set(node, planNode(node, mayCollect));
    return nodeCache.get(node) as TracedPlan;
  };

  const answer = visitNode(plan, true);
  if (frontiers.length === 0) return createExactPlan(plan);
  const slots = frontiers.flatMap(({ partial }) => getInputNodes(partial).map(({ slot }) => slot));
  const sources = new Map([...planner.sources].filter(([slot]) => slots.includes(slot)));
  const partials = frontiers.map(({ partial }) => transferPredicates(partial, sources));
  const answerConditions = conditions.get(answer) ?? [];
  const decisionPlans = answerConditions.flatMap((condition) =>
    'rows' in condition ? [condition.rows.plan] : [],
  );
  const roots = [...partials, answer.plan, ...decisionPlans];
  const { materializedPlans, plans } = materializeInvariantSubplans(roots, dataset);
  const replaceMaterializedSubplans = (traced: TracedPlan): TracedPlan => ({
    ...traced,
    plan: plans[roots.indexOf(traced.plan)],
  });
  return {
    materializedPlans,
    sources,
    frontiers: frontiers.map((frontier, index) => ({ ...frontier, partial: plans[index] })),
    answer: replaceMaterializedSubplans(answer),
    conditions: answerConditions.map((condition) =>
      'rows' in condition ? { ...condition, rows: replaceMaterializedSubplans(condition.rows) } : condition,
    ),
  };
}

/** Returns a progressive plan that computes `plan` exactly, without estimates. */
export function createExactPlan(plan: PlanNode): ProgressivePlan {
  return {
    materializedPlans: new Map(),
    sources: new Map(),
    frontiers: [],
    answer: createUntracedPlan(plan),
    conditions: [],
  };
}

/** A partition must supply the rows that the offset skips too. */
function createPartialSort(node: SortNode, input: PlanNode): PlanNode {
  return {
    ...node,
    input,
    offset: undefined,
    limit: node.limit === undefined ? undefined : node.limit + (node.offset ?? 0),
  };
}

function containsRaise(expression: Expression): boolean {
  return (
    (expression.kind === 'call' && expression.name === 'raise') || getOperands(expression).some(containsRaise)
  );
}

function supportsInterval(func: AggregateName, node: AggregateNode, partitioned: PartitionedPlan): boolean {
  if (func === 'count_distinct') return countsUnits(node, partitioned);
  if (func === 'min' || func === 'max') return false;
  // After grouping by the unit, even a hot unit is a single row.
  return !partitioned.hasHotUnits || (func === 'count' && hasRowPerUnit(partitioned.plan));
}

function hasRowPerUnit(node: PlanNode): boolean {
  if (node.kind === 'filter' || node.kind === 'project') return hasRowPerUnit(node.input);
  // The two keys are the unit and its replicate.
  return node.kind === 'aggregate' && node.groupBy.length === 2;
}
