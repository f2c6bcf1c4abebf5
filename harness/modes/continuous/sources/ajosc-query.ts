import { readText } from '../../../common/document.ts';
import { createUnknownNameError, InputError, type Place } from '../../../common/errors.ts';
import { BOOLEAN, getColumnNames, INTEGER, STRING } from '../../../common/values.ts';
import { createFilter, selectColumns } from '../../../plan/build.ts';
import { createColumnReference, type Expression } from '../../../plan/expression.ts';
import type { PlanNode } from '../../../plan/nodes.ts';
import type { TableShape } from '../operators/live-table.ts';

interface Token {
  readonly text: string;
  readonly place: Place;
}

interface EqualityOperand {
  readonly alias: number;
  readonly name: string;
}

/** The tokens of each non-blank line. */
async function readTokenLines(file: string): Promise<Token[][]> {
  return (await readText(file))
    .split(/\r\n?|\n/)
    .map((line, lineIndex) =>
      (line.match(/\S+/g) ?? []).map((text) => ({ text, place: { file, line: lineIndex + 1 } })),
    )
    .filter((tokens) => tokens.length > 0);
}

/** Lines of `table count column...`, by table. */
async function readColumnLists(file: string): Promise<Map<string, { place: Place; columns: Token[] }>> {
  const lists = new Map<string, { place: Place; columns: Token[] }>();
  for (const [{ text, place }, count, ...columns] of await readTokenLines(file)) {
    if (Number(count?.text) !== columns.length) {
      throw new InputError('syntax', 'expected a table name, a column count, and that many column names', {
        place,
      });
    }
    if (lists.has(text) || new Set(columns.map((column) => column.text)).size < columns.length) {
      throw new InputError('invalid', `table "${text}", or a column of it, is listed twice`, { place });
    }
    lists.set(text, { place, columns });
  }
  return lists;
}

function resolveColumn({ schema }: Pick<TableShape, 'schema'>, { text, place }: Token): string {
  if (!getColumnNames(schema).includes(text))
    throw createUnknownNameError('column', text, getColumnNames(schema), place);
  return text;
}

/** Every column is text. A table that the keys do not list is a bag. */
export async function readAjoscTables(
  schemaFile: string,
  keysFile: string,
): Promise<Map<string, TableShape>> {
  const [schemas, keys] = [await readColumnLists(schemaFile), await readColumnLists(keysFile)];
  const tables = new Map<string, TableShape>();
  for (const [name, { columns }] of schemas) {
    const schema = columns.map(({ text }) => ({ name: text, type: STRING }));
    tables.set(name, {
      name,
      schema,
      key: keys.get(name)?.columns.map((token) => resolveColumn({ schema }, token)) ?? [],
    });
  }
  return tables;
}

/** The join of all aliases, with every column under the name `ALIAS.COLUMN`. */
export async function readAjoscQuery(
  file: string,
  tables: ReadonlyMap<string, TableShape>,
): Promise<PlanNode> {
  const tokens = (await readTokenLines(file)).flat();
  let position = 0;
  const readToken = (description: string): Token => {
    if (position < tokens.length) return tokens[position++];
    throw new InputError('syntax', `the file ends before ${description}`, {
      place: tokens.at(-1)?.place ?? { file },
    });
  };
  const readInteger = (description: string, min: number, max = tokens.length): number => {
    const { text, place } = readToken(description);
    if (/^\d+$/.test(text) && Number(text) >= min && Number(text) <= max) return Number(text);
    throw new InputError('syntax', `expected ${description}, and found "${text}"`, { place });
  };
  const readTable = (): TableShape => {
    const { text, place } = readToken('a table');
    const shape = tables.get(text);
    if (!shape) throw createUnknownNameError('table', text, tables.keys(), place);
    return shape;
  };

  for (let remaining = readInteger('the number of tables', 1); remaining > 0; remaining--) readTable();
  const aliasCount = readInteger('the number of aliases', 1);
  const readAlias = (): number => readInteger(`an alias from 0 to ${aliasCount - 1}`, 0, aliasCount - 1);
  const aliases: TableShape[] = [];
  for (let remaining = aliasCount; remaining > 0; remaining--) {
    const alias = readAlias();
    if (aliases[alias])
      throw new InputError('invalid', `alias ${alias} is listed twice`, {
        place: tokens[position - 1].place,
      });
    aliases[alias] = readTable();
  }
  const readOperand = (): EqualityOperand => {
    const alias = readAlias();
    return { alias, name: `${alias}.${resolveColumn(aliases[alias], readToken('a column'))}` };
  };
  const equalities: EqualityOperand[][] = [];
  while (position < tokens.length) equalities.push([readOperand(), readOperand()]);
  return createJoinPlan(aliases, equalities);
}

function createJoinPlan(aliases: readonly TableShape[], equalities: readonly EqualityOperand[][]): PlanNode {
  const inputs = aliases.map((table, alias) => {
    const schema = table.schema.map(({ name, type }) => ({ name: `${alias}.${name}`, type }));
    const input: PlanNode = { kind: 'scan', table: table.name, schema: table.schema };
    const selfEqualities = equalities.filter((operands) =>
      operands.every((operand) => operand.alias === alias),
    );
    return createFilter(
      { kind: 'project', input, schema, expressions: table.schema.map(createColumnReference) },
      selfEqualities.map(createTextEquality),
    );
  });
  const directedEqualities = equalities.flatMap((operands) => [operands, operands.toReversed()]);
  const joined = new Set([0]);
  let plan = inputs[0];
  while (joined.size < aliases.length) {
    const crossingEqualities = directedEqualities.filter(
      ([from, to]) => joined.has(from.alias) && !joined.has(to.alias),
    );
    const candidates =
      crossingEqualities.length > 0 ? crossingEqualities.map(([, to]) => to.alias) : [...aliases.keys()];
    const alias = Math.min(...candidates.filter((candidate) => !joined.has(candidate)));
    const keys = crossingEqualities
      .filter(([, to]) => to.alias === alias)
      .map(([from, to]) => ({ left: from.name, right: to.name }));
    const right = inputs[alias];
    plan = {
      kind: 'join',
      joinType: 'inner',
      left: plan,
      right,
      keys,
      schema: [...plan.schema, ...right.schema],
    };
    joined.add(alias);
  }
  return selectColumns(
    plan,
    inputs.flatMap(({ schema }) => getColumnNames(schema)),
  );
}

/** The row reader stores canonical integer text as a number, so both sides are cast back to text. */
function createTextEquality(operands: readonly EqualityOperand[]): Expression {
  const [left, right] = operands.map(
    ({ name }): Expression => ({
      kind: 'cast',
      operand: createColumnReference({ name, type: INTEGER }),
      type: STRING,
    }),
  );
  return { kind: 'compare', operator: '=', left, right, type: BOOLEAN };
}
