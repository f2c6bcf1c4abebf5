import { type Column, DOUBLE, isNumeric } from '../../common/values.ts';
import { hasColumn } from '../../plan/build.ts';
import { collectReferencedColumns, createColumnReference, type Expression } from '../../plan/expression.ts';
import type { JoinNode, PlanNode, ProjectNode } from '../../plan/nodes.ts';
import { isSemiOrAntiJoin, withInputs } from '../../plan/walk.ts';

/** How an output cell follows from estimated aggregates, so that it can be recomputed for each replicate. */
export type Formula =
  | { readonly kind: 'call'; readonly frontier: number; readonly call: number; readonly idColumn: string }
  | { readonly kind: 'constant'; readonly column: string }
  | { readonly kind: 'coalesce'; readonly operand: Formula }
  | { readonly kind: 'round'; readonly operand: Formula; readonly digits: number }
  | { readonly kind: '+' | '-' | '*' | '/'; readonly left: Formula; readonly right: Formula };

/** A plan above the state tables, extended with the columns needed to compute its cells' intervals. */
export interface TracedPlan {
  /** Outputs the node's columns and `carriedColumns`. */
  readonly plan: PlanNode;
  readonly carriedColumns: readonly Column[];
  /** The columns that hold estimates. The formula is null if no valid interval exists. */
  readonly estimates: ReadonlyMap<string, Formula | null>;
  /** Rows were selected by their estimates, which causes selection bias. */
  readonly isSelected?: boolean;
}

let carriedColumnCount = 0;

export function createCarriedColumn(type: Column['type']): Column {
  return { name: `\0carried${carriedColumnCount++}`, type };
}

export function createUntracedPlan(plan: PlanNode): TracedPlan {
  return { plan, carriedColumns: [], estimates: new Map() };
}

/** Rebuilds `node` over `inputs`, and derives the formulas of its estimated columns. */
export function traceNode(node: PlanNode, inputs: readonly TracedPlan[]): TracedPlan {
  const [input] = inputs;
  const readsEstimate = (names: Iterable<string>): boolean =>
    [...names].some((name) => input.estimates.has(name));
  switch (node.kind) {
    case 'filter':
    case 'sort': {
      const selectsByEstimate =
        node.kind === 'filter'
          ? readsEstimate(collectReferencedColumns(node.predicate))
          : (node.limit !== undefined || Boolean(node.offset)) &&
            readsEstimate(node.keys.map(({ column }) => column));
      const plan = { ...node, input: input.plan, schema: input.plan.schema };
      return { ...input, plan, isSelected: input.isSelected || selectsByEstimate };
    }
    case 'project':
      return traceProject(node, input);
    case 'join':
      return traceJoin(node, input, inputs[1]);
    default: {
      const isExact = (name: string): boolean =>
        (node.kind === 'union' ||
          (node.kind === 'aggregate'
            ? node.groupBy.includes(name)
            : node.kind !== 'traversal' && hasColumn(input.plan, name))) &&
        !inputs.some(({ estimates }) => estimates.has(name));
      const estimates = new Map(
        node.schema.flatMap(({ name }) => (isExact(name) ? [] : [[name, null] as const])),
      );
      return { plan: withInputs(node, inputs.map(dropCarriedColumns)), carriedColumns: [], estimates };
    }
  }
}

function dropCarriedColumns({ plan, carriedColumns }: TracedPlan): PlanNode {
  const schema = plan.schema.filter((column) => !carriedColumns.includes(column));
  return { kind: 'project', input: plan, schema, expressions: schema.map(createColumnReference) };
}

function traceJoin(node: JoinNode, left: TracedPlan, originalRight: TracedPlan): TracedPlan {
  const isEstimate = (name: string): boolean => left.estimates.has(name) || originalRight.estimates.has(name);
  // An equality join on an estimate, such as total = MAX(total), rarely selects the exact answer's row.
  const joinsOnEstimate = node.keys.some((key) => isEstimate(key.left) || isEstimate(key.right));
  const selectsByEstimate = joinsOnEstimate || [...collectReferencedColumns(node.condition)].some(isEstimate);
  const isSelected = selectsByEstimate || left.isSelected || originalRight.isSelected;
  // An estimate that is joined to itself would carry one column twice.
  const right: TracedPlan = originalRight.carriedColumns.some((column) =>
    left.carriedColumns.includes(column),
  )
    ? {
        ...createUntracedPlan(dropCarriedColumns(originalRight)),
        estimates: new Map([...originalRight.estimates].map(([name]) => [name, null])),
      }
    : originalRight;
  const sides = isSemiOrAntiJoin(node) ? [left] : [left, right];
  return {
    plan: { ...node, left: left.plan, right: right.plan, schema: sides.flatMap(({ plan }) => plan.schema) },
    carriedColumns: sides.flatMap(({ carriedColumns }) => carriedColumns),
    estimates: new Map(
      sides.flatMap(({ estimates }) =>
        [...estimates].map(([name, formula]) => [name, joinsOnEstimate ? null : formula]),
      ),
    ),
    isSelected,
  };
}

function traceProject(node: ProjectNode, input: TracedPlan): TracedPlan {
  const carried = new Map(input.carriedColumns.map((column) => [column, createColumnReference(column)]));
  const isEstimate = (expression: Expression): boolean =>
    [...collectReferencedColumns(expression)].some((name) => input.estimates.has(name));

  /** Returns null unless `expression` is smooth, as the jackknife requires. */
  const createFormula = (expression: Expression): Formula | null => {
    if (!isNumeric(expression.type)) return null;
    if (!isEstimate(expression)) {
      const column = createCarriedColumn(DOUBLE);
      carried.set(column, { kind: 'cast', operand: expression, type: DOUBLE });
      return { kind: 'constant', column: column.name };
    }
    switch (expression.kind) {
      case 'column':
        return input.estimates.get(expression.name) ?? null;
      case 'cast':
        return createFormula(expression.operand);
      case 'arithmetic': {
        const [left, right] = [createFormula(expression.left), createFormula(expression.right)];
        return left && right && expression.operator !== '%'
          ? { kind: expression.operator, left, right }
          : null;
      }
      case 'call': {
        const [first, second] = expression.operands;
        const operand = isEstimate(first) ? createFormula(first) : null;
        if (expression.name === 'ieee_divide') {
          const [left, right] = [operand ?? createFormula(first), createFormula(second)];
          return left && right && { kind: '/', left, right };
        }
        if (expression.name === 'coalesce') return operand && { kind: 'coalesce', operand };
        if (!operand || expression.name !== 'round' || second.kind !== 'literal') return null;
        return { kind: 'round', operand, digits: Number(second.value) };
      }
      default:
        return null;
    }
  };

  const estimates = new Map<string, Formula | null>();
  for (const [index, expression] of node.expressions.entries()) {
    if (isEstimate(expression)) estimates.set(node.schema[index].name, createFormula(expression));
  }
  const schema = [...node.schema, ...carried.keys()];
  const expressions = [...node.expressions, ...carried.values()];
  return {
    ...input,
    plan: { ...node, input: input.plan, schema, expressions },
    carriedColumns: [...carried.keys()],
    estimates,
  };
}
