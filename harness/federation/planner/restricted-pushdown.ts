// The operations that an endpoint of the restricted dialect may evaluate. See sources/restricted-sparql.ts.
import { intersectVariables, type Operation, type OperationOfKind } from '../algebra.ts';
import { formatAggregate, type OrderKey } from '../expression.ts';
import { FLOATING_POINT_TYPES } from '../literals.ts';
import { formatDatatypeTest, UNUSED_IRI } from '../sources/restricted-sparql.ts';
import { formatSelectList, INTERNAL_PREFIX, type Term, XSD } from '../terms.ts';

type Request = OperationOfKind<'request'>;

/** Virtuoso's default MaxSortedTopRows, above which ORDER BY with LIMIT fails. */
const MAX_SORTED_ROWS = 10_000;

/**
 * Such an endpoint repeats a solution for each graph and each spelling that holds it. The executor removes the repeats
 * of a request that is not `closed`; the text of one that is removes them itself.
 */
export function isRestricted(operation: Operation): boolean {
  return operation.kind === 'request' && operation.sources.some((source) => source.getDialect().isRestricted);
}

/** Virtuoso joins literals by its own rules, and gives wrong rows for a sorted join on a predicate. */
export function supportsJoin(inputs: readonly Request[]): boolean {
  const variables = inputs.flatMap((input) => input.variables);
  const joinVariables = variables.filter((name, index) => variables.indexOf(name) < index);
  return (
    inputs.every(({ closed }) => !closed) &&
    joinVariables.every((name) => inputs.some(({ subjects }) => subjects.includes(name)))
  );
}

/** A subquery for the grouping of `input`, if it only counts. */
export function formatRestrictedGroup(
  { keys, aggregates }: OperationOfKind<'group'>,
  input: Request,
): string | undefined {
  const isBound = (operand: unknown): boolean => input.variables.includes(operand as Term);
  const onlyCounts = aggregates.every(
    ({ name, operand, distinct }) =>
      name === 'count' && (operand === undefined ? !distinct : isBound(operand)),
  );
  if (input.closed || !onlyCounts || !keys.every(isBound)) return undefined;
  const grouping = keys.length > 0 ? ` GROUP BY ${keys.join(' ')}` : '';
  return `{ SELECT ${formatSelectList([...keys, ...aggregates.map(formatAggregate)])} { ${formatDistinct(input, input.variables)} }${grouping} }`;
}

/** A subquery for the distinct projections of `input` on `variables`. `modifiers` apply to it. */
export function formatDistinct(input: Request, variables: readonly Term[], modifiers = ''): string {
  const innerColumns: string[] = [];
  const outerColumns: string[] = [];
  for (const name of intersectVariables(variables, input.variables)) {
    if (input.subjects.includes(name)) {
      innerColumns.push(name);
      outerColumns.push(name);
      continue;
    }
    // In Virtuoso, one column for both strings and other terms takes 7 times as long.
    const [text, term] = ['text', 'term'].map((role) => `${INTERNAL_PREFIX}${role}_${name.slice(1)}`);
    const isString = formatDatatypeTest(name, [`${XSD}string`]);
    innerColumns.push(
      `(IF(${isString}, STR(${name}), "") AS ${text})`,
      `(IF(${isString}, ${UNUSED_IRI}, ${name}) AS ${term})`,
    );
    outerColumns.push(`(IF(isIRI(${term}) && ${term} = ${UNUSED_IRI}, ${text}, ${term}) AS ${name})`);
  }
  if (innerColumns.length === 0) return `{ SELECT (1 AS ${formatSelectList([])}) { ${input.text} } LIMIT 1 }`;
  return `{ SELECT ${outerColumns.join(' ')} { { SELECT DISTINCT ${innerColumns.join(' ')} { ${input.text} } ${modifiers} } } }`;
}

/** A subquery for at least the first `count` solutions of `input`: Virtuoso can ignore a LIMIT over a subquery. */
export function formatRestrictedLimit(
  input: Request,
  keys: readonly OrderKey[],
  count: number,
): string | undefined {
  const canSort =
    count <= MAX_SORTED_ROWS && keys.every(({ expression }) => input.variables.includes(expression as Term));
  if (keys.length > 0 && !canSort) return undefined;
  const modifiers = `${keys.length > 0 ? `ORDER BY ${keys.flatMap(formatOrderKey).join(' ')} ` : ''}LIMIT ${count}`;
  return input.closed
    ? `{ SELECT ${formatSelectList(input.variables)} { ${input.text} } ${modifiers} }`
    : formatDistinct(input, input.variables, modifiers);
}

/** Sorts by the kind of term, in the standard order, then by the text of a string or IRI, then by value. */
function formatOrderKey({ expression, descending }: OrderKey): string[] {
  const name = expression as Term;
  const infinityRank = `IF(STR(${name}) = "-INF", 2, IF(STR(${name}) = "INF", 4, 3))`;
  const literalRank = `IF(${formatDatatypeTest(name, FLOATING_POINT_TYPES)}, ${infinityRank}, 3)`;
  const isText = `isIRI(${name}) || ${formatDatatypeTest(name, [`${XSD}string`])}`;
  return [
    `IF(isBlank(${name}), 0, IF(isIRI(${name}), 1, ${literalRank}))`,
    `IF(${isText}, STR(${name}), "")`,
    `IF(${isText}, 0, ${name})`,
  ].map((key) => `${descending ? 'DESC' : 'ASC'}(${key})`);
}
