import type { Batch, Vector } from '../../common/batch.ts';
import { formatTypeName, getColumnNames, INTEGER, type Schema, type ValueType } from '../../common/values.ts';
import { sortBatch } from '../../execution/operators.ts';
import type { SortOrder } from '../../execution/ordering.ts';
import {
  createColumnReference,
  createLiteral,
  type Expression,
  substituteColumns,
} from '../../plan/expression.ts';
import type { PlanNode } from '../../plan/nodes.ts';
import { getColumn, isOrdered, rewritePlan } from '../../plan/walk.ts';
import type { Rewrite } from './choose.ts';
import { estimatePassSize } from './cost.ts';
import { INTERNAL_PREFIX } from './flatten.ts';
import { shouldRollUpInProcess, splitPlanAt } from './in-process.ts';
import { deduplicateExpressions } from './passes.ts';
import { createExpressionProjection, createPassAggregations, getOutputExpressions } from './roll-up.ts';

/** One plan that answers several queries. */
export interface SharedStatement {
  readonly plan: PlanNode;
  /** The plan gives only the pass's groups, and `split` rolls them up. */
  readonly isRolledUpInProcess: boolean;
  /** Splits the rows of `plan` into one result for each member of the rewrite. */
  split(rows: Batch): Batch[];
}

/** One input of the statement's union. Queries that only select columns of the same node share a branch. */
interface Branch {
  readonly node: PlanNode;
  expressions: Expression[];
}

/** A query's answer as expressions over a node, to be sorted by `order`, which a union does not keep. */
interface OutputMapping {
  readonly node: PlanNode;
  readonly columns: readonly Expression[];
  readonly order: readonly (SortOrder & { readonly key: Expression })[];
}

export function createSharedStatement(
  { members, pass, flattener }: Rewrite,
  inProcess = shouldRollUpInProcess(pass, estimatePassSize(pass, flattener).groups),
): SharedStatement {
  const { source, groups } = createPassAggregations(pass, flattener);
  const branches: Branch[] = [];
  const readers = members.map((member) => {
    const aggregation = groups[pass.groupings.findIndex((grouping) => grouping.members.includes(member))];
    const names = getColumnNames(member.aggregate.schema);
    const replacement = createExpressionProjection(
      aggregation.node,
      getOutputExpressions(member, aggregation),
      names,
    );
    const plan = rewritePlan(member.plan, (node, original) =>
      original === member.aggregate ? replacement : node,
    );
    const { node, columns, order } = createOutputMapping(plan, aggregation.node);
    const branch = branches.find((item) => item.node === node) ?? { node, expressions: [] };
    if (!branches.includes(branch)) branches.push(branch);
    branch.expressions = deduplicateExpressions(
      [...branch.expressions, ...columns, ...order.map(({ key }) => key)],
      flattener,
    );
    const findPosition = (item: Expression): number =>
      branch.expressions.findIndex(
        (other) => flattener.getExpressionId(other) === flattener.getExpressionId(item),
      );
    const sortBy = order.map(({ key, ...sortOrder }) => ({ columnIndex: findPosition(key), ...sortOrder }));
    return {
      branch: branches.indexOf(branch),
      positions: columns.map(findPosition),
      sortBy,
      schema: member.plan.schema,
    };
  });
  const { plan, slots } = createBranchUnion(branches);
  const cut = inProcess ? splitPlanAt(plan, source) : undefined;
  return {
    plan: cut?.plan ?? plan,
    isRolledUpInProcess: inProcess,
    split(rows): Batch[] {
      const parts = splitByBranch(cut ? cut.finish(rows) : rows, slots);
      return readers.map(({ branch, positions, sortBy, schema }) =>
        createResultBatch(parts[branch], positions, sortBy, schema),
      );
    },
  };
}

/** Inlines the projections at the top of `plan`, stopping at `groups`. */
function createOutputMapping(plan: PlanNode, groups: PlanNode): OutputMapping {
  const isColumnSelection =
    plan.kind === 'project' && plan.expressions.every(({ kind }) => kind === 'column');
  if (plan.kind === 'project' && plan.input === groups)
    return { node: groups, columns: plan.expressions, order: [] };
  if (plan.kind === 'project' && (isColumnSelection || isOrdered(plan))) {
    const inputMapping = createOutputMapping(plan.input, groups);
    const inputColumns = new Map(
      plan.input.schema.map(({ name }, index) => [name, inputMapping.columns[index]]),
    );
    const columns = plan.expressions.map((expression) =>
      substituteColumns(expression, ({ name }) => inputColumns.get(name) as Expression),
    );
    return { ...inputMapping, columns };
  }
  const keys = plan.kind === 'sort' ? plan.keys : [];
  const order = keys.map(({ column, ...sortOrder }) => ({
    key: createColumnReference(getColumn(plan, column)),
    ...sortOrder,
  }));
  return { node: plan, columns: plan.schema.map(createColumnReference), order };
}

/** Unions `branches`, with the branch index as the last column. `slots[branch]` lists that branch's column indexes. */
function createBranchUnion(branches: readonly Branch[]): { plan: PlanNode; slots: number[][] } {
  const types: ValueType[] = [];
  const slotsById = new Map<string, number>();
  const slots = branches.map(({ expressions }) =>
    expressions.map(({ type }, index) => {
      const id = `${index} ${formatTypeName(type)}`;
      if (!slotsById.has(id)) slotsById.set(id, types.push(type) - 1);
      return slotsById.get(id) as number;
    }),
  );
  const inputs = branches.map(({ node, expressions }, branch) => {
    const cells = types.map(
      (type, slot) => expressions[slots[branch].indexOf(slot)] ?? createLiteral(null, type),
    );
    if (branches.length > 1) cells.push(createLiteral(branch, INTEGER));
    return createExpressionProjection(
      node,
      cells,
      cells.map((_, slot) => `${INTERNAL_PREFIX}slot ${slot}`),
    );
  });
  return {
    plan: inputs.length === 1 ? inputs[0] : { kind: 'union', inputs, schema: inputs[0].schema },
    slots,
  };
}

function splitByBranch({ vectors }: Batch, slots: readonly number[][]): Vector[][] {
  if (slots.length === 1) return [slots[0].map((slot) => vectors[slot])];
  const tags = vectors[vectors.length - 1];
  const rows = slots.map((): number[] => []);
  for (let row = 0; row < tags.length; row++) rows[tags[row] as number].push(row);
  return slots.map((branchSlots, branch) =>
    branchSlots.map((slot) => rows[branch].map((row) => vectors[slot][row])),
  );
}

function createResultBatch(
  part: readonly Vector[],
  positions: readonly number[],
  sortBy: readonly (SortOrder & { columnIndex: number })[],
  schema: Schema,
): Batch {
  const batch = {
    schema,
    rowCount: part[0].length,
    vectors: positions.map((columnIndex) => part[columnIndex]),
  };
  const keys = sortBy.map(({ columnIndex, ...sortOrder }) => ({ vector: part[columnIndex], ...sortOrder }));
  return keys.length > 0 ? sortBatch(batch, keys) : batch;
}
