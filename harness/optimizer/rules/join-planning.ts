import { OverflowAnalysis } from '../../frontend/binder/overflow.ts';
import { createLiteral } from '../../plan/expression.ts';
import type { PlanNode } from '../../plan/nodes.ts';
import { findSharedNodes, getInputs, withInputs } from '../../plan/walk.ts';
import type { OptimizerContext } from '../context.ts';
import { RegionBuilder } from '../joins/build-plan.ts';
import { type FlattenOptions, RegionFlattener } from '../joins/flatten.ts';
import { eliminateJoins } from '../joins/join-elimination.ts';
import { JoinGraph } from '../joins/join-graph.ts';
import { JoinOrderPlanner } from '../joins/join-order.ts';
import { deriveTransitivePredicates } from '../joins/transitive-predicates.ts';
import { computeRequiredColumns } from './column-pruning.ts';

/** Estimates are coarse, so the written order is kept unless another is cheaper by this factor. */
const MIN_COST_RATIO = 2;

/**
 * For each region of joins: eliminates redundant joins, derives transitive predicates, and orders the joins, semi joins
 * and expansions by estimated cardinality. Equalities become join keys.
 */
export function planJoins(root: PlanNode, context: OptimizerContext): PlanNode {
  const requiredByNode = computeRequiredColumns([root]);
  const results = new Map<PlanNode, PlanNode>();
  const options: FlattenOptions = {
    sharedNodes: findSharedNodes(root),
    overflow: new OverflowAnalysis(),
    planSubtree(node): PlanNode {
      if (!results.has(node))
        results.set(
          node,
          planRegion(node, requiredByNode.get(node) as ReadonlySet<string>, options, context),
        );
      return results.get(node) as PlanNode;
    },
  };
  return options.planSubtree(root);
}

function planRegion(
  root: PlanNode,
  requiredColumns: ReadonlySet<string>,
  options: FlattenOptions,
  context: OptimizerContext,
): PlanNode {
  const flattener = new RegionFlattener(root, options);
  const { region, interiorNodes } = flattener;
  const writtenOrder = flattener.flatten(requiredColumns);
  const keepWrittenPlan = (node: PlanNode): PlanNode =>
    node === root || interiorNodes.has(node)
      ? withInputs(node, getInputs(node).map(keepWrittenPlan))
      : options.planSubtree(node);
  if (!writtenOrder) return keepWrittenPlan(root);

  const hasEliminated = eliminateJoins(region, context);
  const hasDerived = deriveTransitivePredicates(region);
  const graph = new JoinGraph(region, context.dataset);
  const planner = new JoinOrderPlanner(graph);
  const joins = [...interiorNodes].filter((node) => node.kind === 'join');
  const needsKeys =
    joins.some(({ keys }) => keys.length === 0) || region.items.some(({ kind }) => kind === 'expand');
  if (context.isMutable && !hasEliminated && !needsKeys) return keepWrittenPlan(root);
  const cheapestTree = planner.findCheapestTree();
  const writtenTree = hasEliminated ? undefined : planner.createWrittenTree(writtenOrder);
  const tree =
    writtenTree && writtenTree.cost <= cheapestTree.cost * MIN_COST_RATIO ? writtenTree : cheapestTree;
  if (tree === writtenTree && !hasDerived && !needsKeys) return keepWrittenPlan(root);
  return {
    kind: 'project',
    input: new RegionBuilder(region, graph, joins[0]?.origin).build(tree),
    expressions: root.schema.map(({ name, type }) => region.outputs.get(name) ?? createLiteral(null, type)),
    schema: root.schema,
    origin: root.origin,
  };
}
