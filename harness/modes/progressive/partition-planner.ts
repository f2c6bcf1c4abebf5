import { type Dataset, getStoredColumn, getTable, type StoredColumn } from '../../catalog/dataset.ts';
import { type Column, getColumnNames, INTEGER } from '../../common/values.ts';
import { findBaseColumn } from '../../optimizer/cardinality/lineage.ts';
import { estimateRows } from '../../optimizer/cardinality/rows.ts';
import { getPassThroughColumn, selectColumns } from '../../plan/build.ts';
import { createColumnReference } from '../../plan/expression.ts';
import type { AggregateNode, JoinNode, PlanNode, ScanNode, UnionNode } from '../../plan/nodes.ts';
import { isSemiOrAntiJoin, listNodes } from '../../plan/walk.ts';
import type { PartitionSource } from './hash-partitioning.ts';
import { computeTailRatio, hasHotKey, LONG_TAIL_RATIO } from './skew.ts';

/** The replicate number of the row's sampling unit. The NUL prevents a collision with a user's column name. */
export const REPLICATE: Column = { name: '\0replicate', type: INTEGER };

/**
 * A plan that computes a node one partition at a time; the union of the partitions' rows is the node's result. The
 * sampling unit is a row of the leading table, or a value of one of its columns. With a value, joins and groupings on
 * that column are co-partitioned, and so are complete within each partition.
 */
export interface PartitionedPlan {
  /** Outputs the node's columns and REPLICATE. Each input node reads one partition of a `PartitionSource`. */
  readonly plan: PlanNode;
  /** The slot of the leading table. */
  readonly leadSlot: string;
  /** The columns that equal the partitioning key. */
  readonly keys: readonly string[];
  readonly partitionedRows: number;
  /** Rows of the tables that are read whole, before the first estimate. */
  readonly materializedRows: number;
  /** Cost of sampling by key instead of by row, in equivalent rows scanned. */
  readonly costPenalty: number;
  /** A few units may dominate the total, so the sample variance is unreliable. */
  readonly hasHotUnits?: boolean;
  /** The plan contains an aggregate whose groups are large enough to be estimated directly. */
  readonly hidesEstimates?: boolean;
}

const MAX_ROWS_PER_UNIT = 1000;
const MIN_UNIT_COUNT = 1000;
/** Units this small sample about as well as rows. */
const SMALL_UNIT_ROWS = 8;
const SMALL_GROUP_ROWS = 16;
/** A joined table with under this fraction of the leading rows is materialized instead of co-partitioned. */
const MIN_CO_PARTITION_FRACTION = 0.01;

export function computePartitioningCost({
  materializedRows,
  costPenalty,
  hasHotUnits,
  partitionedRows,
}: PartitionedPlan): number {
  return materializedRows + costPenalty + (hasHotUnits ? 2 * partitionedRows : 0);
}

export function findCheapestPlan(candidates: readonly PartitionedPlan[]): PartitionedPlan | undefined {
  return candidates.toSorted(
    (left, right) => computePartitioningCost(left) - computePartitioningCost(right),
  )[0];
}

/** Whether all COUNT_DISTINCT calls count sampling units. Such counts add up across partitions and replicates. */
export function countsUnits({ calls }: AggregateNode, { keys }: PartitionedPlan): boolean {
  const distinctCalls = calls.filter(({ func }) => func === 'count_distinct');
  return distinctCalls.length > 0 && distinctCalls.every(({ column }) => keys.includes(column as string));
}

/** The row counts of the tables that a plan scans. */
export function getScanRowCounts(plan: PlanNode, dataset: Dataset): number[] {
  return listNodes(plan).flatMap((node) => (node.kind === 'scan' ? [estimateRows(node, dataset)] : []));
}

/** Enumerates the partitioned plans for the nodes of one plan. */
export class PartitionPlanner {
  /** By input slot. */
  readonly sources = new Map<string, PartitionSource>();
  readonly #dataset: Dataset;
  readonly #candidateCache = new Map<PlanNode, PartitionedPlan[]>();

  constructor(dataset: Dataset) {
    this.#dataset = dataset;
  }

  getPartitionedPlans(node: PlanNode): PartitionedPlan[] {
    let candidates = this.#candidateCache.get(node);
    if (!candidates) {
      const cheapestByUnit = new Map<string, PartitionedPlan>();
      for (const candidate of this.#enumeratePlans(node)) {
        const unitKey = JSON.stringify([candidate.leadSlot, candidate.keys]);
        cheapestByUnit.set(
          unitKey,
          findCheapestPlan([cheapestByUnit.get(unitKey) ?? candidate, candidate]) as PartitionedPlan,
        );
      }
      candidates = [...cheapestByUnit.values()];
      this.#candidateCache.set(node, candidates);
    }
    return candidates;
  }

  #enumeratePlans(node: PlanNode): PartitionedPlan[] {
    switch (node.kind) {
      case 'scan':
        return this.#partitionScan(node);
      case 'filter':
        return this.getPartitionedPlans(node.input).map((input) => ({
          ...input,
          plan: { ...node, input: input.plan, schema: input.plan.schema },
        }));
      case 'project':
        return this.getPartitionedPlans(node.input).map((input) => ({
          ...input,
          plan: {
            ...node,
            input: input.plan,
            schema: [...node.schema, REPLICATE],
            expressions: [...node.expressions, createColumnReference(REPLICATE)],
          },
          keys: getColumnNames(node.schema).filter((name) =>
            input.keys.some((key) => key === getPassThroughColumn(node, name)),
          ),
        }));
      case 'join':
        return [...this.#partitionJoin(node, 'left'), ...this.#partitionJoin(node, 'right')];
      case 'aggregate':
        return this.#partitionAggregate(node);
      case 'union':
        return this.#partitionUnion(node);
      default:
        return [];
    }
  }

  #partitionScan(node: ScanNode): PartitionedPlan[] {
    const table = getTable(this.#dataset, node.table);
    const { rowCount, primaryKey } = table;
    if (rowCount === 0) return [];
    const columns = getColumnNames(node.schema).map((name) => getStoredColumn(table, name));
    const longTailedColumns = columns.filter((column) => computeTailRatio(column) > LONG_TAIL_RATIO);
    const partitionByKey = (key?: StoredColumn): PartitionedPlan => {
      const slot = `slice${this.sources.size}`;
      this.sources.set(slot, {
        table,
        key,
        columns,
        longTailedColumns: key ? [] : longTailedColumns,
        transferredColumns: [],
        bounds: [],
      });
      const rowsPerUnit = key ? Math.max(1, rowCount / key.statistics.distinctCount) : 1;
      // Most queries can use the copy by the primary key's first column, so it wins a tie.
      const isDefaultKey = key && key.name === primaryKey[0] && rowsPerUnit <= SMALL_UNIT_ROWS;
      const penalty =
        (isDefaultKey ? 0 : (rowsPerUnit * rowCount) / MAX_ROWS_PER_UNIT) +
        (key && longTailedColumns[0] ? rowCount : 0);
      return {
        plan: { kind: 'input', slot, schema: [...node.schema, REPLICATE], estimatedRows: rowCount },
        leadSlot: slot,
        keys: key && columns.includes(key) ? [key.name] : [],
        partitionedRows: rowCount,
        materializedRows: 0,
        costPenalty: penalty,
        hasHotUnits: key && hasHotKey({ table, column: key }),
      };
    };
    const minDistinctCount = Math.max(
      rowCount / MAX_ROWS_PER_UNIT,
      Math.min(MIN_UNIT_COUNT, rowCount / SMALL_UNIT_ROWS),
    );
    const keys = table.schema.filter(
      (column) =>
        (columns.includes(column) || column.name === primaryKey[0]) &&
        (column.type.kind === 'integer' || column.type.kind === 'string') &&
        column.statistics.distinctCount >= minDistinctCount,
    );
    return [partitionByKey(), ...keys.map(partitionByKey)];
  }

  /** Only a side that is never NULL-padded can be the leading side. */
  #partitionJoin(node: JoinNode, side: 'left' | 'right'): PartitionedPlan[] {
    const { joinType } = node;
    if (joinType !== 'inner' && joinType !== side && !(side === 'left' && isSemiOrAntiJoin(node))) return [];
    const otherSide = side === 'left' ? 'right' : 'left';
    const hasFanOut = !isSemiOrAntiJoin(node);
    const otherColumns = node.keys.map((key) =>
      findBaseColumn(node[otherSide], key[otherSide], this.#dataset),
    );
    const fansOutUnevenly = otherColumns.length > 0 && otherColumns.every((base) => base && hasHotKey(base));
    const otherRowCount = getScanRowCounts(node[otherSide], this.#dataset).reduce(
      (total, rows) => total + rows,
      0,
    );

    return this.getPartitionedPlans(node[side]).map((lead): PartitionedPlan => {
      const otherKeys = node.keys.filter((key) => lead.keys.includes(key[side])).map((key) => key[otherSide]);
      const coPartitioned = findCheapestPlan(
        this.getPartitionedPlans(node[otherSide]).filter(
          ({ keys, partitionedRows }) =>
            keys.some((key) => otherKeys.includes(key)) &&
            partitionedRows >= lead.partitionedRows * MIN_CO_PARTITION_FRACTION,
        ),
      );
      const otherPlan = coPartitioned
        ? selectColumns(coPartitioned.plan, getColumnNames(node[otherSide].schema))
        : node[otherSide];
      const [left, right] = side === 'left' ? [lead.plan, otherPlan] : [otherPlan, lead.plan];
      return {
        plan: { ...node, left, right, schema: hasFanOut ? [...left.schema, ...right.schema] : left.schema },
        leadSlot: lead.leadSlot,
        keys: joinType === 'inner' ? [...lead.keys, ...otherKeys] : lead.keys,
        partitionedRows: lead.partitionedRows + (coPartitioned?.partitionedRows ?? 0),
        materializedRows: lead.materializedRows + (coPartitioned?.materializedRows ?? otherRowCount),
        costPenalty: Math.max(lead.costPenalty, coPartitioned?.costPenalty ?? 0),
        hasHotUnits: lead.hasHotUnits || (hasFanOut && (fansOutUnevenly || coPartitioned?.hasHotUnits)),
        hidesEstimates: lead.hidesEstimates || coPartitioned?.hidesEstimates,
      };
    });
  }

  #partitionAggregate(node: AggregateNode): PartitionedPlan[] {
    const groupSize = estimateRows(node.input, this.#dataset) / estimateRows(node, this.#dataset);
    return this.getPartitionedPlans(node.input).flatMap((input) => {
      const keys = input.keys.filter((key) => node.groupBy.includes(key));
      if (keys.length === 0) return [];
      const plan: PlanNode = {
        ...node,
        input: input.plan,
        groupBy: [REPLICATE.name, ...node.groupBy],
        schema: [REPLICATE, ...node.schema],
      };
      return [{ ...input, plan, keys, hidesEstimates: input.hidesEstimates || groupSize > SMALL_GROUP_ROWS }];
    });
  }

  #partitionUnion(node: UnionNode): PartitionedPlan[] {
    const branches = node.inputs.flatMap((input) => findCheapestPlan(this.getPartitionedPlans(input)) ?? []);
    if (branches.length < node.inputs.length) return [];
    const schema = [...node.schema, REPLICATE];
    const inputs = branches.map(({ plan }) => selectColumns(plan, getColumnNames(schema)));
    const total = (getValue: (branch: PartitionedPlan) => number): number =>
      branches.reduce((sum, branch) => sum + getValue(branch), 0);
    return [
      {
        plan: { ...node, inputs, schema },
        leadSlot: branches.toSorted((left, right) => right.partitionedRows - left.partitionedRows)[0]
          .leadSlot,
        keys: [],
        partitionedRows: total((branch) => branch.partitionedRows),
        materializedRows: total((branch) => branch.materializedRows),
        costPenalty: total((branch) => branch.costPenalty),
        hasHotUnits: branches.some((branch) => branch.hasHotUnits),
        hidesEstimates: branches.some((branch) => branch.hidesEstimates),
      },
    ];
  }
}
