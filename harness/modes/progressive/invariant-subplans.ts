import type { Dataset } from '../../catalog/dataset.ts';
import { findBaseColumn } from '../../optimizer/cardinality/lineage.ts';
import { estimateDistinct } from '../../optimizer/cardinality/rows.ts';
import { computeRequiredColumns } from '../../optimizer/rules/column-pruning.ts';
import { createSemiJoin } from '../../optimizer/rules/semi-join-reduction.ts';
import { createColumnReference, createLiteral } from '../../plan/expression.ts';
import type { InputNode, JoinNode, PlanNode } from '../../plan/nodes.ts';
import { getColumn, getInputs, listNodes, withInputs } from '../../plan/walk.ts';

/** A join key gets its own semi join if the invariant side has at most this fraction of the key's distinct values. */
const MAX_KEY_SELECTIVITY = 0.5;

export interface InvariantSubplans {
  /** By slot, in dependency order. */
  readonly materializedPlans: ReadonlyMap<string, PlanNode>;
  readonly plans: readonly PlanNode[];
}

/** Replaces each maximal subplan that reads no partition with an input node, so that it is computed once. */
export function materializeInvariantSubplans(
  roots: readonly PlanNode[],
  dataset: Dataset,
): InvariantSubplans {
  const requiredColumns = computeRequiredColumns(roots);
  const materializedPlans = new Map<string, PlanNode>();
  const materializeSubplan = (plan: PlanNode): InputNode => {
    const slot = `kept${materializedPlans.size}`;
    materializedPlans.set(slot, plan);
    return { kind: 'input', slot, schema: plan.schema, estimatedRows: Number.POSITIVE_INFINITY };
  };

  /** DuckDB filters a scan by a join's keys only if the join has one key. */
  const addSelectiveKeySemiJoin = (join: JoinNode, original: JoinNode): JoinNode => {
    const partitionedSide = isInvariant(original.left) ? 'right' : 'left';
    const invariantSide = partitionedSide === 'left' ? 'right' : 'left';
    if (join.joinType !== 'inner' || join.keys.length < 2 || !isInvariant(original[invariantSide]))
      return join;
    const [mostSelective] = join.keys
      .map((key) => ({
        key,
        selectivity: estimateKeySelectivity(original[invariantSide], key[invariantSide], dataset),
      }))
      .sort((left, right) => left.selectivity - right.selectivity);
    if (mostSelective.selectivity > MAX_KEY_SELECTIVITY) return join;
    const column = mostSelective.key[invariantSide];
    const schema = [getColumn(join[invariantSide], column)];
    const source = materializeSubplan({
      kind: 'aggregate',
      input: join[invariantSide],
      groupBy: [column],
      calls: [],
      schema,
    });
    return {
      ...join,
      [partitionedSide]: createSemiJoin(join[partitionedSide], mostSelective.key[partitionedSide], {
        source,
        column,
      }),
    };
  };

  const rewrittenNodes = new Map<PlanNode, PlanNode>();
  const rewriteNode = (node: PlanNode): PlanNode => {
    if (isInvariant(node))
      return materializeSubplan(nullifyUnusedColumns(node, requiredColumns.get(node) as ReadonlySet<string>));
    const rewritten = withInputs(node, getInputs(node).map(visitNode));
    return node.kind === 'join' ? addSelectiveKeySemiJoin(rewritten as JoinNode, node) : rewritten;
  };
  const visitNode = (node: PlanNode): PlanNode => {
    if (!rewrittenNodes.has(node)) rewrittenNodes.set(node, rewriteNode(node));
    return rewrittenNodes.get(node) as PlanNode;
  };
  return { materializedPlans, plans: roots.map(visitNode) };
}

export function getInputNodes(plan: PlanNode): InputNode[] {
  return listNodes(plan).filter((node) => node.kind === 'input');
}

function isInvariant(node: PlanNode): boolean {
  return getInputNodes(node).length === 0;
}

/** Sets columns outside `names` to NULL. They keep their positions, on which parent nodes rely. */
function nullifyUnusedColumns(input: PlanNode, names: ReadonlySet<string>): PlanNode {
  const { schema } = input;
  const expressions = schema.map((column) =>
    names.has(column.name) ? createColumnReference(column) : createLiteral(null, column.type),
  );
  return { kind: 'project', input, schema, expressions };
}

/** The estimated fraction of the base column's distinct values that reach `node`. */
function estimateKeySelectivity(node: PlanNode, name: string, dataset: Dataset): number {
  const distinctCount = findBaseColumn(node, name, dataset)?.column.statistics.distinctCount;
  return distinctCount ? estimateDistinct(node, name, dataset) / distinctCount : 1;
}
