import {
  COMMUTED_OPERATORS,
  collectReferencedColumns,
  type Expression,
  getConjuncts,
} from '../../plan/expression.ts';
import type { AggregateCall, PlanNode } from '../../plan/nodes.ts';
import { getInputs, listNodes, rewritePlan } from '../../plan/walk.ts';
import { listJoinPredicates } from '../binder/correlation.ts';
import type { ShortestPathVariant } from './environment.ts';

/**
 * Replaces each recursive CTE by its variant with shortest paths if the result cannot tell them apart: every reader
 * ignores duplicates, and uses the depth only for its minimum or in a bound.
 */
export function applyShortestPathVariants(
  root: PlanNode,
  variants: ReadonlyMap<PlanNode, ShortestPathVariant>,
): PlanNode {
  if (variants.size === 0) return root;
  const readers = new Map<PlanNode, PlanNode[]>();
  for (const node of listNodes(root))
    for (const input of getInputs(node)) readers.set(input, [...(readers.get(input) ?? []), node]);
  return rewritePlan(root, (node, original) => {
    const variant = variants.get(original);
    return variant && isReplaceable(original, variant, readers) ? variant.plan : node;
  });
}

function isReplaceable(
  cte: PlanNode,
  { depth }: ShortestPathVariant,
  readers: ReadonlyMap<PlanNode, readonly PlanNode[]>,
): boolean {
  const visitedStates = new Map<PlanNode, Set<string>>();
  /** `depths` are the columns of `node` that copy the depth. */
  const checkReaders = (node: PlanNode, depths: readonly string[]): boolean => {
    const states = visitedStates.get(node) ?? new Set();
    if (states.has(String(depths))) return true;
    visitedStates.set(node, states.add(String(depths)));
    return readers.get(node)?.every((reader) => checkReader(reader, node, depths)) ?? false;
  };
  const checkReader = (reader: PlanNode, input: PlanNode, depths: readonly string[]): boolean => {
    const readsDepth = (expression: Expression): boolean =>
      [...collectReferencedColumns(expression)].some((name) => depths.includes(name));
    const isPreserved = (predicate: Expression): boolean =>
      !readsDepth(predicate) || isMonotoneBound(predicate, readsDepth, depth?.initialValue as number);
    switch (reader.kind) {
      case 'project': {
        const copies = reader.schema.filter((_, index) => readsDepth(reader.expressions[index]));
        const isCopy = (expression: Expression): boolean =>
          expression.kind === 'column' || !readsDepth(expression);
        return (
          reader.expressions.every(isCopy) &&
          checkReaders(
            reader,
            copies.map(({ name }) => name),
          )
        );
      }
      case 'filter':
        return getConjuncts(reader.predicate).every(isPreserved) && checkReaders(reader, depths);
      case 'join': {
        if (
          listJoinPredicates(reader).some(
            reader.joinType === 'inner' ? (predicate) => !isPreserved(predicate) : readsDepth,
          )
        )
          return false;
        const isExistenceTest = input === reader.right && ['semi', 'anti', 'mark'].includes(reader.joinType);
        return isExistenceTest || checkReaders(reader, depths);
      }
      case 'union':
        return checkReaders(reader, depths);
      case 'aggregate':
        if (reader.groupBy.some((name) => depths.includes(name)))
          return reader.calls.length === 0 && checkReaders(reader, depths);
        return reader.calls.every((call) => isUnaffected(call, depths));
      default:
        return false;
    }
  };
  return checkReaders(cte, depth ? [depth.column] : []);
}

function isUnaffected(
  { func, column, distinct, orderBy }: AggregateCall,
  depths: readonly string[],
): boolean {
  if (column !== undefined && depths.includes(column)) return func === 'min';
  return !orderBy && (distinct === true || func === 'min' || func === 'max' || func === 'count_distinct');
}

/** An upper bound on the depth, or a test that only separates the anchor's rows from the others. */
function isMonotoneBound(
  predicate: Expression,
  readsDepth: (expression: Expression) => boolean,
  initialValue: number,
): boolean {
  if (predicate.kind !== 'compare') return false;
  const isCommuted = readsDepth(predicate.right);
  const [depth, bound] = isCommuted ? [predicate.right, predicate.left] : [predicate.left, predicate.right];
  const operator = isCommuted ? COMMUTED_OPERATORS[predicate.operator] : predicate.operator;
  if (depth.kind !== 'column' || readsDepth(bound)) return false;
  if (operator === '<' || operator === '<=') return true;
  return bound.kind === 'literal' && bound.value === initialValue + Number(operator === '>=');
}
