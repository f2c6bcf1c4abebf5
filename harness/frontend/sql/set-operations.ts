import { InputError } from '../../common/errors.ts';
import { getColumnNames, INTEGER } from '../../common/values.ts';
import { createColumnReference, type Expression } from '../../plan/expression.ts';
import type { PlanNode } from '../../plan/nodes.ts';
import { NULL } from '../binder/constants.ts';
import type { NameAllocator } from '../binder/names.ts';
import { createProjection } from '../binder/relations.ts';
import { unifyOperands } from '../binder/widen.ts';
import { createDistinct, deduplicateNames, type Relation } from './relation.ts';
import { isSameName } from './scope.ts';
import type { QuerySyntaxOf } from './syntax.ts';

type SetOperation = Pick<QuerySyntaxOf<'SET_OPERATION_NODE'>, 'setop_type' | 'setop_all'>;

export function bindSetOperation(
  { setop_type: kind, setop_all: keepsDuplicates }: SetOperation,
  operands: readonly Relation[],
  names: NameAllocator,
): Relation {
  const inputs = kind === 'UNION_BY_NAME' ? alignByName(operands) : operands;
  const [first] = inputs;
  const other = inputs.find(({ columns }) => columns.length !== first.columns.length);
  if (other)
    throw new InputError(
      'invalid',
      `the sides of ${kind} have ${first.columns.length} and ${other.columns.length} column(s)`,
    );
  const values = first.columns.map((_, index) => inputs.map(({ columns }) => columns[index].value));
  const unified = values.map(unifyOperands);
  const allocateSchema = (): PlanNode['schema'] =>
    unified.map(({ type }, index) => names.createColumn(first.columns[index].name, type));
  const schema = allocateSchema();
  const projectInput = (inputIndex: number, target: PlanNode['schema']): PlanNode => ({
    ...createProjection(
      inputs[inputIndex].plan,
      target.map(({ name }, index) => [name, unified[index].operands[inputIndex]]),
    ),
    schema: target,
  });
  let plan: PlanNode;
  if (kind === 'UNION' || kind === 'UNION_BY_NAME') {
    plan = { kind: 'union', inputs: inputs.map((_, index) => projectInput(index, schema)), schema };
    if (!keepsDuplicates) plan = createDistinct(plan);
  } else {
    // With ALL, the nth copy of a row matches the nth copy on the other side.
    plan = keepsDuplicates
      ? numberCopies(projectInput(0, schema), names)
      : createDistinct(projectInput(0, schema));
    for (let index = 1; index < inputs.length; index++) {
      const input = projectInput(index, allocateSchema());
      if (keepsDuplicates && index > 1)
        plan = numberCopies(
          createProjection(
            plan,
            schema.map((column) => [column.name, createColumnReference(column)]),
          ),
          names,
        );
      const right = keepsDuplicates ? numberCopies(input, names) : input;
      const keys = plan.schema.map(({ name }, keyIndex) => ({
        left: name,
        right: right.schema[keyIndex].name,
        nullsEqual: true,
      }));
      plan = {
        kind: 'join',
        joinType: kind === 'INTERSECT' ? 'semi' : 'anti',
        left: plan,
        right,
        keys,
        schema: plan.schema,
      };
    }
  }
  const columns = first.columns.map(({ name }, index) => ({
    name,
    value: values[index].every((value) => value === NULL) ? NULL : createColumnReference(schema[index]),
  }));
  return { plan, columns };
}

function numberCopies(input: PlanNode, names: NameAllocator): PlanNode {
  const schema = [...input.schema, names.createColumn('copy', INTEGER)];
  return {
    kind: 'window',
    input,
    partitionBy: getColumnNames(input.schema),
    orderBy: [],
    calls: [{ func: 'row_number' }],
    schema,
  };
}

function alignByName(operands: readonly Relation[]): Relation[] {
  const inputs = operands.map((relation) => deduplicateNames(relation));
  const allNames = inputs.flatMap(({ columns }) => columns.map(({ name }) => name));
  const columnNames = allNames.filter(
    (name, index) => allNames.findIndex((other) => isSameName(name, other)) === index,
  );
  const findValue = ({ columns }: Relation, name: string): Expression =>
    columns.find((column) => isSameName(name, column.name))?.value ?? NULL;
  return inputs.map((input) => ({
    plan: input.plan,
    columns: columnNames.map((name) => ({ name, value: findValue(input, name) })),
  }));
}
