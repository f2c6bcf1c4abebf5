import { getErrorMessage, HifunError } from '../common/errors.ts';
import { groupBy } from '../common/group-by.ts';
import {
  type Aggregate,
  type Expression,
  formatExpression,
  formatOrderBy,
  isVolatile,
  type OrderKey,
} from './expression.ts';
import {
  createLiteral,
  formatValues,
  getRowKey,
  isBlank,
  isLiteral,
  isSerializable,
  isVariable,
  parseJsonBinding,
  parseNumber,
  projectRow,
  RDF,
  type Row,
  type Term,
  toJson,
  unique,
  XSD,
} from './terms.ts';

/** One value for each row. An error is undefined, as an unbound variable is. */
type Column = readonly (Term | undefined)[];

const TRUE = createLiteral('true', `${XSD}boolean`);
const FALSE = createLiteral('false', `${XSD}boolean`);
const ZERO = createLiteral('0', `${XSD}integer`);

/** Operators that depend on the lexical form or datatype, which Oxigraph normalizes ("01"^^xsd:int to 1). */
const TERM_OPERATORS: Readonly<Record<string, (operands: Column) => Term | undefined>> = {
  bound: ([term]) => (term ? TRUE : FALSE),
  coalesce: (terms) => terms.find(Boolean),
  if: ([isTrue, then, otherwise]) => isTrue && (isTrue === TRUE ? then : otherwise),
  sameterm: ([left, right]) => left && right && (left === right ? TRUE : FALSE),
  str: ([term]) => (!term || isBlank(term) ? undefined : createLiteral(toJson(term).value)),
  resolve: ([term, base]) => {
    const { type, value, ...annotations } = toJson(term ?? '_:');
    if (type === 'bnode' || Object.keys(annotations).length > 0) return undefined;
    const iri = URL.canParse(value) ? value : URL.parse(value, toJson(base as Term).value)?.href;
    return iri && isSerializable(`<${value}>`) ? `<${iri}>` : undefined;
  },
  datatype: ([term]) => {
    if (!term || !isLiteral(term)) return undefined;
    const { datatype = `${XSD}string`, 'xml:lang': language } = toJson(term);
    return `<${language ? `${RDF}langString` : datatype}>`;
  },
};

let store: import('oxigraph').Store | undefined;

/** Runs an Oxigraph query with `columns` bound to ?c0, ?c1 and so on, and the row index to ?row. */
async function queryColumns(
  select: string,
  columns: readonly Column[],
  rowCount: number,
  modifiers = '',
): Promise<Row[]> {
  store ??= new (await import('oxigraph')).Store();
  const names = ['?row'];
  const cells: Column[] = [Array.from({ length: rowCount }, (_, row) => String(row))];
  let blankNodeBindings = '';
  for (const [index, column] of columns.entries()) {
    const malformed = column.find((term) => term && !isBlank(term) && !isSerializable(term));
    if (malformed)
      throw new HifunError('bad_term', `an expression cannot take the malformed term ${malformed}`);
    if (!column.some(isBlank)) {
      names.push(`?c${index}`);
      cells.push(column);
      continue;
    }
    // VALUES cannot hold a blank node, so it is made from its label.
    names.push(`?term${index}`, `?label${index}`);
    cells.push(
      column.map((term) => (isBlank(term) ? undefined : term)),
      column.map((term) => (term && isBlank(term) ? `"x${Buffer.from(term).toString('hex')}"` : undefined)),
    );
    blankNodeBindings += ` BIND(COALESCE(?term${index}, BNODE(?label${index})) AS ?c${index})`;
  }
  const rows = cells[0].map((_, row) => cells.map((column) => column[row]));
  try {
    const text = `SELECT ${select} { ${formatValues(names, rows)}${blankNodeBindings} } ${modifiers}`;
    const { results } = JSON.parse(store.query(text, { results_format: 'json' }) as string);
    return results.bindings.map((binding: Parameters<typeof parseJsonBinding>[0]) =>
      parseJsonBinding(binding),
    );
  } catch (cause) {
    throw new HifunError('bad_term', `an expression could not be evaluated: ${getErrorMessage(cause)}`, {
      cause,
    });
  }
}

/** Each of `terms` as Oxigraph stores it: in one lexical form for each value, and with integer subtypes as xsd:integer. */
export async function normalizeTerms(terms: readonly Term[]): Promise<Term[]> {
  const normalized = [...terms];
  for (const result of await queryColumns('?row ?c0', [terms], terms.length))
    normalized[parseNumber(result['?row'])] = result['?c0'] as Term;
  return normalized;
}

const toEffectiveBoolean = (operand: Expression): Expression => ({
  operator: '&&',
  operands: [operand, TRUE],
});

export async function evaluateExpression(expression: Expression, rows: readonly Row[]): Promise<Column> {
  if (typeof expression === 'string')
    return rows.map((row) => (isVariable(expression) ? row[expression] : expression));
  if (rows.length === 0) return [];
  const evaluateAll = (parts: readonly Expression[]): Promise<Column[]> =>
    Promise.all(parts.map((part) => evaluateExpression(part, rows)));
  const { operator, operands } = expression;
  if (operator in TERM_OPERATORS) {
    const columns = await evaluateAll(
      operator === 'if' ? operands.with(0, toEffectiveBoolean(operands[0])) : operands,
    );
    return rows.map((_, row) => TERM_OPERATORS[operator](columns.map((column) => column[row])));
  }
  const leaves: Expression[] = [];
  const text = formatExpression(expression, (part) => {
    const isLeaf = typeof part === 'string' ? isVariable(part) : part.operator in TERM_OPERATORS;
    return isLeaf ? `?c${leaves.push(part) - 1}` : undefined;
  });
  const columns = await evaluateAll(leaves);
  // Rows with the same operands are computed once.
  const isVolatileExpression = isVolatile(expression);
  const keys = rows.map((_, row) =>
    isVolatileExpression ? row : columns.map((column) => column[row]).join('\n'),
  );
  const representativeRows = [...new Map(keys.map((key, row) => [key, row])).values()];
  const representativeColumns = columns.map((column) => representativeRows.map((row) => column[row]));
  const results = await queryColumns(
    `?row (${text} AS ?value)`,
    representativeColumns,
    representativeRows.length,
  );
  const values = new Map(
    results.map((result) => [keys[representativeRows[parseNumber(result['?row'])]], result['?value']]),
  );
  return keys.map((key) => values.get(key));
}

export async function evaluateCondition(condition: Expression, rows: readonly Row[]): Promise<boolean[]> {
  return (await evaluateExpression(toEffectiveBoolean(condition), rows)).map((value) => value === TRUE);
}

export async function sortRows(rows: readonly Row[], keys: readonly OrderKey[]): Promise<Row[]> {
  const columns = await Promise.all(keys.map(({ expression }) => evaluateExpression(expression, rows)));
  const order = formatOrderBy(
    keys.map(({ descending }, index) => ({ expression: `?c${index}`, descending })),
  );
  return (await queryColumns('?row', columns, rows.length, order)).map(
    (result) => rows[parseNumber(result['?row'])],
  );
}

export async function groupRows(
  rows: readonly Row[],
  keys: readonly Term[],
  aggregates: readonly Aggregate[],
): Promise<Row[]> {
  const groups =
    keys.length === 0
      ? [[...rows.keys()]]
      : [...groupBy(rows.keys(), (row) => getRowKey(rows[row], keys)).values()];
  const results = groups.map(([first]) => ({ ...projectRow(rows[first], keys) }));
  for (const aggregate of aggregates) {
    const { operand, distinct, variable } = aggregate;
    const column = operand ? await evaluateExpression(operand, rows) : rows.map(getRowIdentity);
    const lists = groups.map((group) => group.map((row) => column[row]));
    const values = await computeAggregate(aggregate, distinct ? lists.map(unique) : lists);
    for (const [index, result] of results.entries()) result[variable] = values[index];
  }
  return results;
}

function getRowIdentity(row: Row): string {
  return JSON.stringify(
    Object.entries(row)
      .filter(([, term]) => term)
      .sort(),
  );
}

async function computeAggregate(
  { name, separator = ' ' }: Aggregate,
  lists: readonly Column[],
): Promise<Column> {
  if (name === 'count')
    return lists.map((list) => createLiteral(String(list.filter(Boolean).length), `${XSD}integer`));
  if (name === 'sample') return lists.map(TERM_OPERATORS.coalesce);
  if (name === 'group_concat') {
    return lists.map((list) =>
      list.every((term) => term && !isBlank(term))
        ? createLiteral(list.map((term) => toJson(term as Term).value).join(separator))
        : undefined,
    );
  }
  // An error in any row of a group leaves its aggregate unbound.
  const members = lists.flatMap((list, group) =>
    list.every(Boolean) ? list.map((value): Row => ({ '?group': `"${group}"`, '?value': value })) : [],
  );
  const isExtreme = name === 'min' || name === 'max';
  const results = isExtreme
    ? await sortRows(members, [{ expression: '?value', descending: name === 'min' }])
    : await queryColumns(
        `(?c0 AS ?group) (${name}(?c1) AS ?value)`,
        ['?group', '?value'].map((variable) => members.map((member) => member[variable])),
        members.length,
        'GROUP BY ?c0',
      );
  // For MIN and MAX, the last sorted value of each group overwrites the others.
  const values = lists.map((list): Term | undefined => (isExtreme || list.length > 0 ? undefined : ZERO));
  for (const result of results) values[parseNumber(result['?group'])] = result['?value'];
  return values;
}
