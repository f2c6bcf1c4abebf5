import { UnsupportedError } from '../../common/errors.ts';
import { getPassThroughColumn, hasColumn } from '../../plan/build.ts';
import { collectReferencedColumns, type Expression, getConjuncts } from '../../plan/expression.ts';
import type { FilterNode, JoinNode, PlanNode, ProjectNode } from '../../plan/nodes.ts';
import { getInputs } from '../../plan/walk.ts';
import type { Context } from './context.ts';
import { type Fields, getField } from './field.ts';
import type { Pipeline } from './pipeline.ts';
import { computeSyntaxKey } from './printer.ts';
import { type JoinKeyBinding, ScanMatcher } from './scans.ts';
import { createCall, createIsNull, createOperation, createVariable } from './syntax.ts';

/** Computed columns are inlined at each use, so each nested `x + x` doubles the expression's length. */
const MAX_EXPRESSION_LENGTH = 400_000;

export function projectFields(context: Context, node: ProjectNode, fields: Fields): Fields {
  const computed = node.expressions.map((expression) => {
    const field = context.expressions.compile(expression, fields);
    if (expression.kind !== 'column' && computeSyntaxKey(field.syntax).length > MAX_EXPRESSION_LENGTH)
      throw new UnsupportedError(
        `a computed column grows beyond ${MAX_EXPRESSION_LENGTH} characters of Cypher`,
      );
    return field;
  });
  return new Map(node.schema.map(({ name }, index) => [name, computed[index]]));
}

/** The keys of a join as bindings from the side that has `fields` to the other. */
export function getKeyBindings({ keys }: JoinNode, fields: Fields, rows: number): JoinKeyBinding[] {
  return keys.map(({ left, right, nullsEqual }) => {
    const [outer, column] = fields.has(left) ? [left, right] : [right, left];
    const field = getField(fields, outer);
    return { column, field, rows, nullsEqual: nullsEqual && field.nullable };
  });
}

/** Adds scans, filters, projections and inner joins to a pipeline's open MATCH. */
export class PatternBuilder {
  readonly scans: ScanMatcher;
  readonly #context: Context;
  readonly #pipeline: Pipeline;
  readonly #nested: boolean;

  /** A `nested` pipeline is a subquery. Without `reusesNodes`, each scan of nodes gets a variable of its own. */
  constructor(context: Context, pipeline: Pipeline, nested = false, reusesNodes = true) {
    this.#context = context;
    this.#pipeline = pipeline;
    this.#nested = nested;
    this.scans = new ScanMatcher(context, pipeline, reusesNodes);
  }

  /** `filteredRowCount` estimates how many rows of `node` pass the filters above it. */
  attach(
    node: PlanNode,
    bindings: readonly JoinKeyBinding[] = [],
    filteredRowCount?: number,
    isUndirected = false,
  ): Fields {
    switch (node.kind) {
      case 'scan':
        return this.scans.matchScan(node, bindings, filteredRowCount, isUndirected);
      case 'undirected':
        return this.attach(node.input, bindings, filteredRowCount, true);
      case 'filter': {
        const rowCount = filteredRowCount ?? (bindings.length > 0 ? this.#context.getRowCount(node) : 0);
        const fields = this.attach(node.input, bindings, rowCount, isUndirected);
        if (node.input.kind === 'scan' && bindings.length === 0) this.#filterScan(node, fields);
        else this.addFilter(node.predicate, fields);
        return fields;
      }
      case 'project': {
        const inner: JoinKeyBinding[] = [];
        const computed: JoinKeyBinding[] = [];
        for (const binding of bindings) {
          const column = getPassThroughColumn(node, binding.column);
          if (column !== undefined) inner.push({ ...binding, column });
          else computed.push(binding);
        }
        const inputFields = this.attach(node.input, inner, filteredRowCount, isUndirected);
        const fields = projectFields(this.#context, node, inputFields);
        this.scans.addEqualities(computed, fields);
        return fields;
      }
      case 'join':
        return this.#attachJoin(node, bindings);
      default:
        throw new Error(`A ${node.kind} node is no pattern`);
    }
  }

  addFilter(predicate: Expression | undefined, fields: Fields): void {
    for (const conjunct of getConjuncts(predicate)) {
      const { syntax } = this.#context.expressions.compile(conjunct, fields);
      const [variable, ...others] = new Set(
        [...collectReferencedColumns(conjunct)].map((name) => getField(fields, name).property?.variable),
      );
      const source = variable && others.length === 0 ? this.#pipeline.reachedFrom.get(variable) : undefined;
      // A planner that sees a filter on a node may scan its table, where following a few relationships would do.
      if (source === undefined || this.#context.dialect.plansJoins) this.#pipeline.addPredicate(syntax);
      else if (!this.#nested) this.#pipeline.addPostFilter(syntax);
      else {
        const isUnbound = createIsNull(createCall('id', createVariable(source)));
        this.#pipeline.addPredicate(createOperation('OR', syntax, isUnbound));
      }
    }
  }

  /** Where a reference has one of a few constant values, the pattern starts from the nodes that it refers to. */
  #filterScan({ predicate }: FilterNode, fields: Fields): void {
    const conjuncts = getConjuncts(predicate);
    const anchorIndex = conjuncts.findIndex((conjunct) => {
      const [name] = collectReferencedColumns(conjunct);
      const valueCount = countListedValues(conjunct);
      const key = valueCount && this.scans.findReferencedKey(getField(fields, name), valueCount);
      if (key)
        this.#pipeline.addPredicate(
          this.#context.expressions.compile(conjunct, new Map([[name, key]])).syntax,
        );
      return key;
    });
    for (const conjunct of conjuncts.filter((_, index) => index !== anchorIndex))
      this.addFilter(conjunct, fields);
  }

  /** Each table must be linked to an earlier one, or the engine forms their cross product. */
  #attachJoin(node: JoinNode, bindings: readonly JoinKeyBinding[]): Fields {
    const getSideBindings = (side: PlanNode): JoinKeyBinding[] =>
      bindings.filter(({ column }) => hasColumn(side, column));
    const leftFirst =
      bindings.length > 0 ? getSideBindings(node.left).length > 0 : this.#shouldStartLeft(node);
    const [first, second] = leftFirst ? [node.left, node.right] : [node.right, node.left];
    const firstFields = this.attach(first, getSideBindings(first));
    const rows = Math.min(
      this.#context.getRowCount(first),
      ...getSideBindings(first).map((binding) => binding.rows),
    );
    const secondFields = this.attach(
      second,
      [...getKeyBindings(node, firstFields, rows), ...getSideBindings(second)],
      this.#context.getRowCount(second),
    );
    const fields = new Map([...firstFields, ...secondFields]);
    this.addFilter(node.condition, fields);
    return fields;
  }

  /** Starts from a selective side. If there is none, the second side is hashed, and should be the smaller. */
  #shouldStartLeft({ left, right }: JoinNode): boolean {
    const [leftSelectivity, rightSelectivity] = [left, right].map((side) => this.#getMinSelectivity(side));
    const isSelective = this.#context.dialect.followsReference(
      Math.min(leftSelectivity, rightSelectivity),
      Number.POSITIVE_INFINITY,
    );
    return isSelective
      ? leftSelectivity <= rightSelectivity
      : this.#context.getRowCount(left) >= this.#context.getRowCount(right);
  }

  /** The smallest fraction of its input rows that any filter in the pattern passes. */
  #getMinSelectivity(node: PlanNode): number {
    const selectivity =
      node.kind === 'filter'
        ? this.#context.getRowCount(node) / Math.max(1, this.#context.getRowCount(node.input))
        : 1;
    return Math.min(selectivity, ...getInputs(node).map((input) => this.#getMinSelectivity(input)));
  }
}

/** The number of constants to which `predicate` restricts a column, or 0 if it has another form. */
function countListedValues(predicate: Expression): number {
  if (predicate.kind === 'in') return predicate.operand.kind === 'column' ? predicate.values.length : 0;
  if (predicate.kind !== 'compare' || predicate.operator !== '=') return 0;
  const kinds = [predicate.left.kind, predicate.right.kind];
  return Number(kinds.includes('column') && (kinds.includes('literal') || kinds.includes('parameter')));
}
