import type { Expression } from '../../plan/expression.ts';
import type { AggregateName } from '../../plan/nodes.ts';
import type { ParameterResolver } from '../parsed-query.ts';
import type { Source } from './parse.ts';
import type { Identifier, LabelExpression, Term } from './syntax.ts';
import type { ElementType, NodeType, RelationshipType, Typed } from './types.ts';

/**
 * What the clause binder provides to expressions/. A method that reads the graph joins the current rows to a table or
 * a subquery, so its arguments must be functions of the row: they cannot contain a plan `variable` expression.
 */
export interface ExpressionContext {
  readonly source: Source;
  readonly parameters: ParameterResolver;

  /** Binds any term, and is how expressions/ binds operands. It resolves variables, subqueries and grouped terms. */
  bind(term: Term): Typed;
  /** A context in which `variables` shadow the current ones. */
  withVariables(variables: ReadonlyMap<string, Typed>): ExpressionContext;
  /** A name for a column or plan variable that is unique in the query. */
  createName(hint: string): string;
  /** Computes `value` once for each row, as a column. Use it before repeating a large expression. */
  materialize<Value extends Typed>(value: Value): Value;

  /** NULL if the element lacks the property. Throws `unknown_property` if no candidate table has it. */
  getProperty(element: Typed<ElementType>, key: Identifier): Typed;
  /** Every property of the candidate tables. */
  getProperties(element: Typed<ElementType>): Map<string, Typed>;
  /** Tests a node's labels or a relationship's type. NULL for a NULL element. */
  testLabels(element: Typed<ElementType>, labels: LabelExpression): Expression;
  /** Every label of the candidate tables, with the predicate under which `node` has it. */
  getLabels(node: Typed<NodeType>): Map<string, Expression>;
  getEndpoint(relationship: Typed<RelationshipType>, endpoint: 'source' | 'target'): Typed<NodeType>;

  /**
   * A list comprehension by unnest and collect, whose body can read the graph: in `bindBody`, `element` is a column.
   * It keeps order and NULL results, and gives NULL for a NULL list. `list` has a list type.
   */
  mapList(
    list: Typed,
    bindBody: (element: Typed, context: ExpressionContext) => { result: Typed; predicate?: Expression },
  ): Typed;
}

/** One call of an aggregating function, as plan aggregates over the input rows. */
export interface BoundAggregate {
  /** The clause binder adds the rows' order to `collect` and `first`, unless `ignoresRowOrder`. */
  readonly calls: readonly {
    func: AggregateName;
    argument?: Expression;
    distinct?: boolean;
    ignoresRowOrder?: boolean;
  }[];
  /** Computes the value from the results of `calls`. */
  finish(results: readonly Expression[]): Typed;
}
