import { createUnknownNameError, InputError } from '../../common/errors.ts';
import { INTEGER } from '../../common/values.ts';
import { getVisibleSchema } from '../../plan/dataset-schema.ts';
import { createColumnReference, type Expression } from '../../plan/expression.ts';
import type { PlanNode } from '../../plan/nodes.ts';
import { NULL } from '../binder/constants.ts';
import { createSingleRow } from '../binder/relations.ts';
import { unifyOperands } from '../binder/widen.ts';
import { ClauseBinder } from './clause-binder.ts';
import type { Environment } from './environment.ts';
import { createUnsupportedFeatureError, withLocation } from './errors.ts';
import { add } from './functions/build.ts';
import { getElementType } from './functions/lists.ts';
import { bindJoin } from './joins.ts';
import {
  aliasRelation,
  deduplicateNames,
  projectRelation,
  type Relation,
  renameRelation,
} from './relation.ts';
import { isSameName, Scope } from './scope.ts';
import { bindUnnestArgument } from './select.ts';
import type { TableSyntax, TableSyntaxOf } from './syntax.ts';

export function bindFrom(syntax: TableSyntax, environment: Environment): Relation {
  const { binding, statement } = environment;
  return withLocation(syntax, statement.locate, () => {
    const applyAlias = (relation: Relation, defaultAlias?: string): Relation =>
      aliasRelation(relation, syntax.alias || defaultAlias, syntax.column_name_alias ?? [], binding.names);
    switch (syntax.type) {
      case 'EMPTY':
        return { plan: createSingleRow(binding.names), columns: [] };
      case 'BASE_TABLE':
        binding.countOperation();
        return applyAlias(bindNamedTable(syntax, environment), syntax.table_name);
      case 'SUBQUERY':
        return applyAlias(deduplicateNames(binding.bindQuery(syntax.subquery.node, environment)));
      case 'EXPRESSION_LIST':
        return bindValues(syntax, environment);
      case 'TABLE_FUNCTION':
        return applyAlias(bindTableFunction(syntax, environment), syntax.function.function_name);
      case 'JOIN': {
        const join = bindJoin(syntax, environment, bindFrom);
        return syntax.alias
          ? applyAlias(
              deduplicateNames({
                ...join,
                columns: join.columns.filter((column) => !column.isQualifiedOnly),
              }),
            )
          : join;
      }
    }
  });
}

/** A CTE hides a view, and a view hides a table unless the name is qualified with `main`. */
function bindNamedTable(
  { schema_name: schemaName, table_name: name }: TableSyntaxOf<'BASE_TABLE'>,
  environment: Environment,
): Relation {
  const { binding, statement, ctes } = environment;
  const { dataset } = binding;
  if (schemaName && !isSameName(schemaName, 'main'))
    throw createUnknownNameError('schema', schemaName, ['main']);
  const key = name.toLowerCase();
  const views = new Map([...environment.datasetViews, ...statement.views]);
  if (!schemaName) {
    const cte = ctes.get(key);
    if (cte) return cte();
    const view = views.get(key);
    if (view) {
      // A view of the descriptor sees only the views that precede it there.
      const datasetViews = statement.views.has(key) ? environment.datasetViews : new Map();
      const relation = binding.bindQuery(view.query, {
        binding,
        statement: view,
        datasetViews,
        ctes: new Map(),
      });
      return deduplicateNames(renameRelation(relation, view.columnNames));
    }
  }
  const table =
    dataset.tables.get(name) ??
    [...dataset.tables.values()].find((candidate) => isSameName(name, candidate.name));
  if (table) {
    const schema = getVisibleSchema(table);
    return {
      plan: { kind: 'scan', table: table.name, schema },
      columns: schema.map((column) => ({ name: column.name, value: createColumnReference(column) })),
    };
  }
  const absenceError = [...dataset.absent].find(([absentName]) => isSameName(name, absentName))?.[1];
  throw (
    absenceError ??
    createUnknownNameError('table', name, [
      ...ctes.keys(),
      ...[...views.values()].map((view) => view.name),
      ...dataset.tables.keys(),
    ])
  );
}

/** A binder for expressions that read only the columns of enclosing queries. */
function createRowBinder(environment: Environment): ClauseBinder {
  return new ClauseBinder(
    createSingleRow(environment.binding.names),
    new Scope([], environment.outerScope),
    environment,
  );
}

function bindValues({ values }: TableSyntaxOf<'EXPRESSION_LIST'>, environment: Environment): Relation {
  const binder = createRowBinder(environment);
  const { plan: singleRow } = binder;
  if (values.some((row) => row.length !== values[0].length))
    throw new InputError('invalid', 'the rows of VALUES differ in length');
  const cells = values[0].map((_, index) => binder.bindTogether(values.map((row) => row[index])));
  if (binder.plan !== singleRow)
    throw createUnsupportedFeatureError('a subquery in VALUES', 'Use SELECT with UNION ALL.');
  const unified = cells.map(unifyOperands);
  const schema = unified.map(({ type }, index) =>
    environment.binding.names.createColumn(`col${index}`, type),
  );
  const rows = values.map((_, rowIndex) => unified.map(({ operands }) => operands[rowIndex]));
  const columns = schema.map((column, index) => ({
    name: `col${index}`,
    value: cells[index].every((cell) => cell === NULL) ? NULL : createColumnReference(column),
  }));
  return { plan: { kind: 'values', rows, schema }, columns };
}

function bindTableFunction(syntax: TableSyntaxOf<'TABLE_FUNCTION'>, environment: Environment): Relation {
  const { names } = environment.binding;
  const name = syntax.function.function_name.toLowerCase();
  if (!['unnest', 'range', 'generate_series'].includes(name))
    throw createUnsupportedFeatureError(
      `the table function ${name}`,
      "A query reads the dataset's tables, unnest, range and generate_series.",
    );
  const binder = createRowBinder(environment);
  const list =
    name === 'unnest' ? bindUnnestArgument(syntax.function, binder) : binder.bindRoot(syntax.function);
  const withIndex = syntax.with_ordinality === 'WITH_ORDINALITY';
  const [element, index] = [
    names.createColumn(name, getElementType(list)),
    names.createColumn('index', INTEGER),
  ];
  const plan: PlanNode = {
    kind: 'unnest',
    input: binder.plan,
    list,
    withIndex,
    schema: [...binder.plan.schema, element, ...(withIndex ? [index] : [])],
  };
  const outputs: [string, Expression][] = [[syntax.alias || name, createColumnReference(element)]];
  if (withIndex) outputs.push(['ordinality', add(createColumnReference(index), 1)]);
  return projectRelation(plan, outputs, names);
}
