import { createBatchFromRows } from '../../common/batch.ts';
import { INTEGER, type Value } from '../../common/values.ts';
import type { UnnestNode, ValuesNode } from '../../plan/nodes.ts';
import type { Context, Relation, Steps } from './context.ts';
import { createCountField, deriveField, getField, getStorage } from './field.ts';
import { Pipeline } from './pipeline.ts';
import { createCall, createCase, createOperation, createVariable } from './syntax.ts';

/** Rows of literals are an exchange input. Otherwise each column is a CASE on the row's number. */
export function* compileValues(context: Context, { schema, rows }: ValuesNode): Steps<Relation> {
  const literals = rows.map((row) => row.map((cell) => (cell.kind === 'literal' ? cell.value : undefined)));
  if (!literals.flat().includes(undefined))
    return yield* context.compileRelation(
      context.materialize(createBatchFromRows(schema, literals as Value[][])),
    );
  const { dialect, expressions } = context;
  const pipeline = new Pipeline();
  const numbers = createBatchFromRows(
    [{ name: 'row', type: INTEGER }],
    rows.map((_, row) => [row]),
  );
  const rowNumber = getField(pipeline.bindBatch(dialect, numbers.schema, numbers), 'row');
  const fields = schema.map(({ name, type }, index) => {
    const cells = rows.map((row) => expressions.compile(row[index], new Map()));
    const field = expressions.compileChoice(cells, type, (outcomes) =>
      createCase(outcomes.map((outcome, row) => [createOperation('=', rowNumber, row), outcome])),
    );
    return [name, field] as const;
  });
  return { pipeline, fields: new Map(fields) };
}

/** Unwinds the indexes and not the elements, so that equal elements stay distinct rows in scope. */
export function compileUnnest(context: Context, node: UnnestNode, { pipeline, fields }: Relation): Relation {
  const [list] = pipeline.addWithClause(pipeline.scope, [context.expressions.compile(node.list, fields)]);
  const variable = pipeline.createName('i');
  const lastIndex = createOperation('-', createCall('coalesce', createCall('size', list), 0), 1);
  pipeline.addClauses(
    [{ kind: 'unwind', list: createCall('range', 0, lastIndex), variable }],
    [...pipeline.scope, variable],
  );
  const index = createCountField(createVariable(variable), 2 ** 32);
  const [{ name, type }, indexColumn] = node.schema.slice(node.input.schema.length);
  const element = context.dialect.compileListElement(list.syntax, index.syntax);
  const outputs = new Map(fields).set(
    name,
    deriveField(list, element, { type, storage: getStorage(type), nullable: true }),
  );
  return { pipeline, fields: indexColumn ? outputs.set(indexColumn.name, index) : outputs };
}
