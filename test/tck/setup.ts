// Interprets the statements that create a scenario's graph. It uses the product's parser, and nothing of its binder.
import { InputError } from '../../harness/common/errors.ts';
import { parseStatements, Source } from '../../harness/frontend/cypher/parse.ts';
import type {
  Clause,
  LabelExpression,
  MapEntry,
  PathPattern,
  Term,
} from '../../harness/frontend/cypher/syntax.ts';

/** An integer is a bigint, and a float is a number. */
export type Property = bigint | number | string | boolean | Date | Property[];

export interface Element {
  /** A relationship has one, its type. */
  labels: string[];
  properties: Record<string, Property>;
  source?: Element;
  target?: Element;
}

// biome-ignore lint/suspicious/noExplicitAny: the interpreter is dynamically typed.
type Dynamic = any;
type Row = Record<string, Dynamic>;

function parseClauses(text: string) {
  return parseStatements(new Source(text, 'setup'))[0].branches[0];
}

export function evaluateLiteral(text: string) {
  const [clause] = parseClauses(`UNWIND ${text} AS value`) as (Clause & { kind: 'unwind' })[];
  return evaluate(clause.list, [{}]);
}

/** Returns the nodes and relationships that `statements` create. */
export function createElements(statements: readonly string[]): Element[] {
  const elements = new Set<Element>();
  for (const statement of statements) {
    // The parser refuses updates, so they are spelled as clauses that no setup statement uses.
    const text = statement
      .replace(/\bCREATE\b/g, 'OPTIONAL MATCH')
      .replace(/\bDELETE (\w+)/g, 'UNWIND $1 AS deleted');
    let rows: Row[] = [{}];
    for (const clause of parseClauses(text)) rows = runClause(clause, rows, elements);
  }
  return [...elements];
}

function runClause(clause: Clause, rows: Row[], elements: Set<Element>): Row[] {
  switch (clause.kind) {
    case 'match': {
      const { paths, where, isOptional: isCreate } = clause;
      if (isCreate)
        return rows.map((row) => paths.reduce((result, path) => createPath(path, result, elements), row));
      return rows
        .flatMap((row) => matchPath(paths[0], row, elements))
        .filter((row) => !where || evaluate(where, [row]));
    }
    case 'unwind': {
      const { list, variable } = clause;
      if (variable.name !== 'deleted')
        return rows.flatMap((row) =>
          evaluate(list, [row]).map((value: Dynamic) => ({ ...row, [variable.name]: value })),
        );
      for (const row of rows) elements.delete(evaluate(list, [row]));
      return rows;
    }
    case 'with': {
      // The only aggregation in a setup statement has one group.
      const groups = clause.items.some(({ term }) =>
        JSON.stringify(term, ['left', 'right', 'name']).includes('collect'),
      )
        ? [rows]
        : rows.map((row) => [row]);
      return groups.map((group) => ({
        ...group[0],
        ...Object.fromEntries(
          clause.items.flatMap(({ term, alias }) => (alias ? [[alias.name, evaluate(term, group)]] : [])),
        ),
      }));
    }
    default:
      throw new Error(`A setup statement has the clause ${clause.kind}`);
  }
}

function listLabels(labels?: LabelExpression): string[] {
  if (!labels || labels.kind === 'notLabel') return [];
  return labels.kind === 'label' ? [labels.name] : labels.operands.flatMap(listLabels);
}

function evaluateEntries(entries: readonly MapEntry[], rows: Row[]) {
  return Object.fromEntries(entries.map(({ key, value }) => [key.name, evaluate(value, rows)]));
}

function createPath({ nodes, relationships }: PathPattern, input: Row, elements: Set<Element>): Row {
  const row = { ...input };
  const createElement = ({ variable, labels, properties }: PathPattern['nodes'][0]): Element => {
    if (variable && row[variable.name]) return row[variable.name];
    const entries = Object.entries(evaluateEntries(properties, [row])).filter(([, value]) => value !== null);
    const element = { labels: listLabels(labels), properties: Object.fromEntries(entries) } as Element;
    elements.add(element);
    if (variable) row[variable.name] = element;
    return element;
  };
  const vertices = nodes.map(createElement);
  relationships.forEach((pattern, index) => {
    const [source, target] = pattern.direction === 'left' ? [index + 1, index] : [index, index + 1];
    Object.assign(createElement(pattern), { source: vertices[source], target: vertices[target] });
  });
  return row;
}

/** Matches one node, or one relationship to the right, by labels alone. */
function matchPath({ nodes, relationships }: PathPattern, row: Row, elements: Set<Element>): Row[] {
  const patterns = [...relationships, ...nodes];
  return [...elements]
    .map((element) => (element.source ? [element, element.source, element.target as Element] : [element]))
    .filter(
      (match) =>
        match.length === patterns.length &&
        match.every((element, index) => hasLabels(element, patterns[index].labels)),
    )
    .map((match) => ({
      ...row,
      ...Object.fromEntries(match.map((element, index) => [patterns[index].variable?.name, element])),
    }));
}

function hasLabels(element: Element, labels?: LabelExpression) {
  return listLabels(labels).every((label) => element.labels.includes(label));
}

/** `rows` is a group for `collect`. Everything else reads the first. */
function evaluate(term: Term, rows: Row[]): Dynamic {
  const evaluateOperand = (operand: Term) => evaluate(operand, rows);
  switch (term.kind) {
    case 'null':
      return null;
    case 'boolean':
    case 'integer':
    case 'float':
    case 'string':
      return term.value;
    case 'variable':
      return rows[0][term.name];
    case 'list':
      return term.elements.map(evaluateOperand);
    case 'map':
      return evaluateEntries(term.entries, rows);
    case 'property':
      return evaluateOperand(term.operand).properties[term.key.name];
    case 'index':
      return evaluateOperand(term.operand)[evaluateOperand(term.index)];
    case 'not':
      return !evaluateOperand(term.operand);
    case 'hasLabels':
      return hasLabels(evaluateOperand(term.operand), term.labels);
    case 'binary': {
      const [left, right] = [term.left, term.right].map(evaluateOperand);
      if (term.operator === '+') return Array.isArray(left) ? left.concat(right) : left + right;
      if (term.operator === '-') return left - right;
      break;
    }
    case 'call': {
      if (term.name === 'collect') return rows.map((row) => evaluate(term.operands[0], [row]));
      const [first, second] = term.operands.map(evaluateOperand);
      if (term.name === 'size') return BigInt(first.length);
      if (term.name === 'range')
        return Array.from({ length: Number(second - first) + 1 }, (_, index) => first + BigInt(index));
      if (term.name === 'date')
        return new Date(Date.UTC(Number(first.year), Number(first.month) - 1, Number(first.day)));
      throw new InputError(
        'unsupported',
        `a stored value of ${term.name}() with nanoseconds or a time zone is not supported`,
      );
    }
  }
  throw new Error(`A setup statement has the expression ${term.kind}`);
}
