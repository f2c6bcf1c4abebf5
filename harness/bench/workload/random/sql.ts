import { type Dataset, getTable, type Table } from '../../../catalog/dataset.ts';
import type { Operand, RandomChoices } from './choices.ts';

interface Source {
  readonly alias: string;
  readonly table: Table;
}

/** A reference between `source` and another table, in either direction. */
interface Link {
  readonly table: Table;
  readonly column: string;
  readonly sourceColumn: string;
}

const MAX_JOIN_COUNT = 4;

function quoteName(name: string): string {
  return `"${name.replaceAll('"', '""')}"`;
}

/** A scan or a join along references, with filters and an aggregate, a top-k or a window. */
export function generateSql(dataset: Dataset, choices: RandomChoices): string | undefined {
  const tables = [...dataset.tables.values()].filter(({ isInternal }) => !isInternal);
  const firstTable = choices.drawBySize(tables, ({ rowCount }) => rowCount);
  if (!firstTable) return undefined;
  const sources: Source[] = [{ alias: 't0', table: firstTable }];
  const from = [`${quoteName(firstTable.name)} t0`];
  const predicates: string[] = [];
  const joinCount = choices.drawBoolean(0.25) ? 0 : choices.drawInteger(1, MAX_JOIN_COUNT);
  for (let index = 1; index <= joinCount; index++) {
    const source = choices.drawItem(sources) as Source;
    const link = choices.drawItem(listLinks(source.table, tables, dataset));
    if (!link) continue;
    const alias = `t${index}`;
    const table = `${quoteName(link.table.name)} ${alias}`;
    const condition = `${alias}.${quoteName(link.column)} = ${source.alias}.${quoteName(link.sourceColumn)}`;
    if (choices.drawBoolean(0.15)) {
      predicates.push(
        `${choices.drawBoolean(0.5) ? 'NOT ' : ''}EXISTS (SELECT 1 FROM ${table} WHERE ${condition})`,
      );
      continue;
    }
    from.push(`${choices.drawBoolean(0.15) ? 'LEFT JOIN' : 'JOIN'} ${table} ON ${condition}`);
    sources.push({ alias, table: link.table });
  }
  const operands = sources.flatMap(({ alias, table }) =>
    table.schema
      .filter(({ isHidden, type }) => !isHidden && type.kind !== 'list')
      .map((column): Operand => ({ text: `${alias}.${quoteName(column.name)}`, column })),
  );
  if (operands.length === 0) return undefined;
  for (let count = choices.drawInteger(0, 3); count > 0; count--) {
    const predicate = choices.drawPredicate(operands, (text, part) => `${text} LIKE '%${part}%'`);
    if (predicate) predicates.push(predicate);
  }
  const where = predicates.length > 0 ? ` WHERE ${predicates.join(' AND ')}` : '';
  return formatSelect(`FROM ${from.join(' ')}${where}`, operands, choices);
}

function listLinks(source: Table, tables: readonly Table[], dataset: Dataset): Link[] {
  return [
    ...source.references.map(({ column, targetTable, targetColumn }) => ({
      table: getTable(dataset, targetTable),
      column: targetColumn,
      sourceColumn: column,
    })),
    ...tables.flatMap((table) =>
      table.references
        .filter(({ targetTable }) => targetTable === source.name)
        .map(({ column, targetColumn }) => ({ table, column, sourceColumn: targetColumn })),
    ),
  ];
}

/** No sort is on a sum of doubles, and each covers the whole row or its key, so that a limit has one correct answer. */
function formatSelect(body: string, operands: readonly Operand[], choices: RandomChoices): string {
  const drawColumn = (): string => (choices.drawItem(operands) as Operand).text;
  const [first, second] = [drawColumn(), drawColumn()];
  if (choices.drawBoolean(0.12))
    return `SELECT ${first} AS x, ${second} AS y ${body} ORDER BY y DESC, x LIMIT 100`;
  if (choices.drawBoolean(0.06))
    return `SELECT max(r) AS n FROM (SELECT rank() OVER (PARTITION BY ${first} ORDER BY ${second}) AS r ${body}) ranked`;
  const numbers = operands.filter(({ column }) =>
    ['integer', 'double', 'decimal'].includes(column.type.kind),
  );
  const drawAggregate = (): string => {
    const [left, right] = [choices.drawItem(numbers), choices.drawItem(numbers)];
    if (!left || !right || choices.drawBoolean(0.2))
      return choices.drawBoolean(0.5) ? `count(DISTINCT ${drawColumn()})` : `count(${drawColumn()})`;
    if (choices.drawBoolean(0.4)) return `${choices.drawItem(['min', 'max', 'avg'])}(${left.text})`;
    const isExact = [left, right].every(({ column }) => column.type.kind === 'decimal');
    const factor = isExact ? left.text : `CAST(${left.text} AS DOUBLE)`;
    return choices.drawBoolean(0.7)
      ? `sum(${factor} * (1 + ${right.text}))`
      : `sum(CASE WHEN ${left.text} > ${right.text} THEN 1 ELSE 0 END)`;
  };
  const aggregates = Array.from(
    { length: choices.drawInteger(0, 4) },
    (_, index) => `${drawAggregate()} AS a${index}`,
  );
  const keys = [...new Set([first, second].slice(0, choices.drawInteger(0, 2)))];
  const outputs = [...keys.map((key, index) => `${key} AS k${index}`), 'count(*) AS n', ...aggregates];
  const select = `SELECT ${outputs.join(', ')} ${body}`;
  if (keys.length === 0) return select;
  return `${select} GROUP BY ${keys.join(', ')} ORDER BY n DESC, ${keys.map((_, index) => `k${index}`).join(', ')} LIMIT 100`;
}
