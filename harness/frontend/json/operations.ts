import type { Path } from '../../common/document.ts';
import { formatTypeName, getColumnNames } from '../../common/values.ts';
import { createColumnReference, type Expression } from '../../plan/expression.ts';
import type { PlanNode, SortKey } from '../../plan/nodes.ts';
import { checkDistinctNames } from '../binder/columns.ts';
import { createConstant } from '../binder/constants.ts';
import { getCommonType } from '../binder/widen.ts';
import { bindPredicate } from './predicate.ts';
import {
  applyFields,
  createOutputColumn,
  createOutputColumns,
  createProjectNode,
  projectIfChanged,
  selectFields,
} from './project.ts';
import type { OperationOf } from './schema.ts';
import type { Scope } from './scope.ts';

export function bindFilter(
  { source, predicate: spec, fields }: OperationOf<'FILTER'>,
  scope: Scope,
): PlanNode {
  const input = scope.resolveSource(source, ['source']);
  if (spec === undefined) return applyFields(input, fields, scope);
  const { schema } = input;
  const predicate = bindPredicate(spec, schema, scope, ['predicate']);
  return applyFields({ kind: 'filter', input, predicate, schema, origin: scope.origin }, fields, scope);
}

export function bindMap({ source, compute, rename, fields }: OperationOf<'MAP'>, scope: Scope): PlanNode {
  const input = scope.resolveSource(source, ['source']);
  const outputs = createOutputColumns(input.schema);
  for (const [from, to] of Object.entries(rename ?? {})) {
    const column = scope.resolveColumn(input.schema, from, ['rename', from]);
    outputs[input.schema.indexOf(column)] = createOutputColumn(to, createColumnReference(column));
  }
  for (const [name, text] of Object.entries(compute ?? {})) {
    const path = ['compute', name];
    const expression =
      typeof text === 'string'
        ? scope.bindExpression(text, input.schema, path)
        : scope.withLocation(path, () => createConstant(text));
    const replacedIndex = input.schema.findIndex(
      (column, index) => column.name === name && outputs[index].name === name,
    );
    outputs[replacedIndex < 0 ? outputs.length : replacedIndex] = createOutputColumn(name, expression);
  }
  if (rename) scope.withLocation(['rename'], () => checkDistinctNames(outputs));
  return createProjectNode(input, selectFields(outputs, fields, scope), scope);
}

export function bindDistinct({ source, fields }: OperationOf<'DISTINCT'>, scope: Scope): PlanNode {
  return createDistinct(scope.resolveSource(source, ['source']), fields, scope);
}

function createDistinct(input: PlanNode, fields: readonly string[] | undefined, scope: Scope): PlanNode {
  const schema = selectFields(input.schema, fields, scope);
  const groupBy = getColumnNames(schema);
  return { kind: 'aggregate', input, groupBy, calls: [], schema, origin: scope.origin };
}

export function bindUnion({ source, union, fields }: OperationOf<'UNION'>, scope: Scope): PlanNode {
  const first = scope.resolveSource(source, ['source']);
  const sources = [first];
  for (const [index, name] of union.sources.entries()) {
    const path = ['union', 'sources', index];
    sources.push(scope.resolveSource(name, path));
    checkColumnAlignment(first, sources[index + 1], name, scope, path);
  }
  const schema = first.schema.map(({ name }, index) => ({
    name,
    type: scope.withLocation(['union'], () =>
      getCommonType(sources.map((sourceNode) => createColumnReference(sourceNode.schema[index]))),
    ),
  }));
  const inputs = sources.map((sourceNode) => {
    const outputs = schema.map(({ name, type }, index) => {
      const operand = createColumnReference(sourceNode.schema[index]);
      const widenedOperand: Expression = { kind: 'cast', operand, type };
      return createOutputColumn(
        name,
        formatTypeName(operand.type) === formatTypeName(type) ? operand : widenedOperand,
      );
    });
    return projectIfChanged(sourceNode, outputs, scope);
  });
  const unionAll: PlanNode = { kind: 'union', inputs, schema, origin: scope.origin };
  return applyFields(union.distinct ? createDistinct(unionAll, undefined, scope) : unionAll, fields, scope);
}

function checkColumnAlignment(
  first: PlanNode,
  other: PlanNode,
  source: string,
  scope: Scope,
  path: Path,
): void {
  const [expectedNames, actualNames] = [first, other].map(({ schema }) => getColumnNames(schema));
  const isReordered = actualNames.some(
    (name, index) => name !== expectedNames[index] && expectedNames.includes(name),
  );
  if (actualNames.length === expectedNames.length && !isReordered) return;
  throw scope.createInvalidError(
    path,
    `UNION pairs columns by position, and "${source}" has (${actualNames.join(', ')}) for (${expectedNames.join(', ')})`,
    'Line them up with "fields".',
  );
}

export function bindSort({ source, sort, fields }: OperationOf<'SORT'>, scope: Scope): PlanNode {
  const input = scope.resolveSource(source, ['source']);
  const { schema } = input;
  const keys = new Map<string, SortKey>();
  const addKey = (column: string, descending: boolean): void => {
    if (!keys.has(column)) keys.set(column, { column, descending });
  };
  for (const [index, key] of (sort.by ?? []).entries()) {
    const { column, direction } = typeof key === 'string' ? { column: key, direction: 'ASC' } : key;
    addKey(scope.resolveColumn(schema, column, ['sort', 'by', index]).name, direction === 'DESC');
  }
  for (const { name } of schema) addKey(name, false);
  const { origin } = scope;
  return applyFields(
    { kind: 'sort', input, keys: [...keys.values()], limit: sort.limit, schema, origin },
    fields,
    scope,
  );
}
