import type { Path } from '../../common/document.ts';
import { INTEGER, type ValueType } from '../../common/values.ts';
import { getAggregateType } from '../../plan/aggregates.ts';
import { createColumnReference, type Expression } from '../../plan/expression.ts';
import type { AggregateCall, AggregateName, PlanNode } from '../../plan/nodes.ts';
import { allocateUniqueName, checkDistinctNames } from '../binder/columns.ts';
import { expectKind, NUMERIC_KINDS } from '../binder/widen.ts';
import {
  applyFields,
  createOutputColumn,
  createOutputColumns,
  type OutputColumn,
  projectIfChanged,
} from './project.ts';
import type { OperationOf } from './schema.ts';
import type { Scope } from './scope.ts';

type FunctionSpec = NonNullable<OperationOf<'AGGREGATE'>['aggregate']['functions']>[number];

export function bindAggregate(
  { source, aggregate, fields }: OperationOf<'AGGREGATE'>,
  scope: Scope,
): PlanNode {
  const { group_by: groupBy = [], functions = [] } = aggregate;
  const rows = scope.resolveSource(source, ['source']);
  if (groupBy.length + functions.length === 0) {
    throw scope.createInvalidError(['aggregate'], 'the aggregate needs group_by or functions');
  }
  const schema = groupBy.map((name, index) =>
    scope.resolveColumn(rows.schema, name, ['aggregate', 'group_by', index]),
  );
  const names = resolveFunctionNames(functions, groupBy, fields ?? []);
  const computedArguments: OutputColumn[] = [];
  const calls = functions.map((spec, index): AggregateCall => {
    const path = ['aggregate', 'functions', index];
    const func = spec.func.toLowerCase() as AggregateName;
    const argument = bindArgument(spec, rows, scope, path);
    schema.push({
      name: names[index],
      type: argument ? scope.withLocation(path, () => getAggregateResultType(func, argument)) : INTEGER,
    });
    if (!argument) return { func };
    if (argument.kind === 'column') return { func, column: argument.name };
    const usedNames = new Set([...rows.schema, ...computedArguments].map(({ name }) => name));
    const column = allocateUniqueName(`${names[index]}_argument`, '_', usedNames);
    computedArguments.push(createOutputColumn(column, argument));
    return { func, column };
  });
  scope.withLocation(['aggregate'], () => checkDistinctNames(schema));
  const input =
    computedArguments.length > 0
      ? projectIfChanged(rows, [...createOutputColumns(rows.schema), ...computedArguments], scope)
      : rows;
  return applyFields(
    { kind: 'aggregate', input, groupBy, calls, schema, origin: scope.origin },
    fields,
    scope,
  );
}

/** Undefined for a count of rows. */
function bindArgument(
  spec: FunctionSpec,
  { schema }: PlanNode,
  scope: Scope,
  path: Path,
): Expression | undefined {
  const { func, column, expression } = spec;
  if (expression !== undefined && column === undefined) {
    return scope.bindExpression(expression, schema, [...path, 'expression']);
  }
  if (column === undefined || expression !== undefined) {
    throw scope.createInvalidError(path, `${func} needs either a "column" or an "expression"`);
  }
  if (column !== '*') return createColumnReference(scope.resolveColumn(schema, column, [...path, 'column']));
  if (func === 'COUNT') return undefined;
  throw scope.createInvalidError([...path, 'column'], `only COUNT takes "*", and ${func} needs a column`);
}

export function getAggregateResultType(func: AggregateName, argument: Expression): ValueType {
  const needsNumber = func === 'sum' || func === 'avg';
  const { type } = needsNumber ? expectKind(argument, NUMERIC_KINDS, func.toUpperCase()) : argument;
  return getAggregateType(func, type);
}

/**
 * Names each function by its alias, else its default name if `fields` lists it, else the next unassigned field, else
 * its default name.
 */
function resolveFunctionNames(
  functions: readonly FunctionSpec[],
  groupBy: readonly string[],
  fields: readonly string[],
): string[] {
  const explicitNames = functions.map(
    (spec) => spec.alias ?? fields.find((field) => field === getDefaultName(spec)),
  );
  const unassignedFields = fields.filter(
    (field) => !groupBy.includes(field) && !explicitNames.includes(field),
  );
  return functions.map(
    (spec, index) => explicitNames[index] ?? unassignedFields.shift() ?? getDefaultName(spec),
  );
}

function getDefaultName({ func, column = 'expression' }: FunctionSpec): string {
  return `${func}_${column === '*' ? 'star' : column}`;
}
