import { collectReferencedColumns } from '../../plan/expression.ts';
import type { JoinNode, PlanNode } from '../../plan/nodes.ts';
import type { Context, Relation, Steps } from './context.ts';
import { deriveField, type Field, type Fields } from './field.ts';
import { PatternBuilder } from './patterns.ts';
import { Pipeline } from './pipeline.ts';
import type { JoinKeyBinding } from './scans.ts';
import { createCall, createIsNull, createVariable, listSyntaxNodes } from './syntax.ts';

/**
 * The left side of a join, such that a subquery may read its keys and its condition's columns. It may read properties
 * and exchange inputs, but not an aggregate's result, so such a side is materialized first. So is one with repeated
 * rows, if the caller `needsUniqueRows`.
 */
export function* compileCorrelatableLeft(
  context: Context,
  { left, keys, condition }: JoinNode,
  needsUniqueRows = false,
): Steps<Relation> {
  const relation = yield* context.compileRelation(left);
  const isCorrelatable = (name: string): boolean => {
    const field = relation.fields.get(name);
    return !field || Boolean(context.dialect.plansJoins || field.property || field.cells);
  };
  const columns = [...keys.map((key) => key.left), ...collectReferencedColumns(condition)];
  if (columns.every(isCorrelatable) && (relation.pipeline.hasUniqueRows || !needsUniqueRows)) return relation;
  return yield* context.compileRelation(context.materialize(yield* context.fetch(relation, left)));
}

/**
 * The pipeline of one MATCH for `pattern` and `condition`, which may read `outer`. Undefined if its predicates could
 * see a NULL from outside, on which Ladybug loses matches.
 */
export function compileSubquery(
  context: Context,
  outer: Relation,
  pattern: PlanNode,
  bindings: readonly JoinKeyBinding[],
  condition?: JoinNode['condition'],
): Relation | undefined {
  for (const reusesNodes of [true, false]) {
    const pipeline = new Pipeline(outer.pipeline);
    const patterns = new PatternBuilder(context, pipeline, true, reusesNodes);
    const fields = patterns.attach(pattern, bindings);
    patterns.addFilter(condition, new Map([...outer.fields, ...fields]));
    const predicateNodes = new Set(listSyntaxNodes(pipeline.openMatch.where));
    const isOuterNull = ({ nullable, property, syntax }: Field): boolean =>
      nullable && !pipeline.scope.includes(property?.variable ?? '') && predicateNodes.has(syntax);
    const conditionFields = [...collectReferencedColumns(condition)].flatMap(
      (name) => outer.fields.get(name) ?? [],
    );
    const losesMatches =
      !context.dialect.plansJoins && [...conditionFields, ...patterns.scans.readFields].some(isOuterNull);
    if (pipeline.scope.length > 0 && !losesMatches) return { pipeline, fields };
  }
  return undefined;
}

/** Adds `subquery` as an OPTIONAL MATCH. Returns its fields, and a marker that is NULL, as they are, without a match. */
export function compileOptionalMatch(
  context: Context,
  pipeline: Pipeline,
  subquery: Relation,
): Relation & { readonly marker: Field['syntax'] } {
  pipeline.addOptionalMatch(subquery.pipeline);
  const { scope } = subquery.pipeline;
  const marker = createCall('id', createVariable(scope[0]));
  const fields: Fields = new Map(
    [...subquery.fields].map(([name, field]) => [
      name,
      scope.includes(field.property?.variable ?? '')
        ? deriveField(field, field.syntax, { nullable: true })
        : context.expressions.compileNullWhen(createIsNull(marker), field),
    ]),
  );
  return { pipeline, fields, marker };
}
