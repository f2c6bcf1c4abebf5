import { type Column, getColumnNames } from '../../common/values.ts';
import { createFilter, hasColumn, selectColumns } from '../../plan/build.ts';
import {
  collectReferencedColumns,
  createColumnReference,
  createConjunction,
  type Expression,
  substituteColumns,
} from '../../plan/expression.ts';
import { type PlanNode, ROW_ID, type SortKey } from '../../plan/nodes.ts';
import { hasAtMostOneRow } from '../binder/correlation.ts';
import { createDependentJoin, type DependentJoinOptions } from '../binder/decorrelate.ts';
import type { NameAllocator } from '../binder/names.ts';
import { createJoin, createSingleRow, materializeExpressions, renameColumns } from '../binder/relations.ts';
import { createComparison } from './elements.ts';
import type { GraphView } from './graph-view.ts';
import type { ElementTable } from './types.ts';

/** The columns of one row of a table, by their names in the table. */
export type Row = ReadonlyMap<string, Expression>;

export interface TableScan {
  readonly plan: PlanNode;
  readonly row: Row;
  readonly key: Expression;
}

/** Evaluates `expression`, which reads a table's columns, on `row`. */
export function readRow(expression: Expression, row: Row): Expression {
  return substituteColumns(expression, ({ name }) => row.get(name) as Expression);
}

/** The rows that the clauses so far produce. Binding an expression can add columns to them. */
export class Relation {
  /** The order that a later collect, DISTINCT or LIMIT observes. */
  order: readonly SortKey[] = [];
  /** Whether the answer must be in `order` too. */
  isSorted = false;
  /** Undefined for the single row without columns from which a query starts. */
  #plan: PlanNode | undefined;
  /** The table rows whose columns the plan has, by table and key expression. */
  readonly #rows = new Map<string, Row>();
  readonly #nonNullColumns = new Set<string>();
  /** For an outer column, a column of the plan that a predicate equates with it. */
  readonly #aliases = new Map<string, Expression>();
  readonly #graph: GraphView;
  readonly #names: NameAllocator;
  /** In a subquery, the rows whose columns expressions may also read. */
  readonly #outer?: Relation;

  constructor(graph: GraphView, names: NameAllocator, outer?: Relation) {
    this.#graph = graph;
    this.#names = names;
    this.#outer = outer;
  }

  get plan(): PlanNode {
    this.#plan ??= createSingleRow(this.#names);
    return this.#plan;
  }

  /** `plan` has all the current columns. */
  set plan(plan: PlanNode) {
    this.#plan = plan;
  }

  get hasAtMostOneRow(): boolean {
    return !this.#plan || hasAtMostOneRow(this.#plan);
  }

  /** Continues with a plan that drops columns. Properties are then read by a new join on the key. */
  replace(plan: PlanNode): void {
    this.#plan = plan;
    this.#rows.clear();
    this.#aliases.clear();
  }

  keepColumns(columns: Iterable<string>): void {
    const names = [...new Set(columns)];
    this.replace(selectColumns(this.plan, names.length > 0 ? names : [this.plan.schema[0].name]));
  }

  hasColumn(name: string): boolean {
    return this.#plan !== undefined && hasColumn(this.#plan, name);
  }

  /** Whether an expression can read the column `name`, of this relation or an outer one. */
  canRead(name: string): boolean {
    return this.hasColumn(name) || (this.#outer?.canRead(name) ?? false);
  }

  addAlias(outer: Expression, local: Expression): void {
    if (outer.kind === 'column') this.#aliases.set(outer.name, local);
  }

  /** An equal expression that, where possible, does not read an outer column. */
  getLocalAlias(expression: Expression): Expression {
    return (expression.kind === 'column' && this.#aliases.get(expression.name)) || expression;
  }

  /** Whether `expression` reads only columns of an enclosing query. */
  isOuter(expression: Expression): boolean {
    if (!this.#outer) return false;
    const columns = [...collectReferencedColumns(expression)];
    return columns.length > 0 && !columns.some((name) => this.hasColumn(name));
  }

  /** Makes each of `expressions` a column of this relation. */
  materialize(expressions: readonly Expression[]): Column[] {
    const { plan, columns } = materializeExpressions(this.plan, expressions, this.#names);
    this.#plan = plan;
    return columns;
  }

  filter(predicates: readonly Expression[]): void {
    if (predicates.length > 0) this.#plan = createFilter(this.plan, predicates);
  }

  /** Joins a plan that reads none of the current columns. */
  join(
    right: PlanNode,
    predicates: readonly Expression[] = [],
    joinType: 'inner' | 'semi' | 'anti' = 'inner',
  ): void {
    const condition = createConjunction(predicates);
    this.#plan =
      !this.#plan && joinType === 'inner'
        ? createFilter(right, predicates)
        : createJoin({ joinType, left: this.plan, right, condition }, this.#names);
  }

  /** Joins a subquery whose outer relation is this one. */
  joinSubquery(subquery: Relation, joinType: DependentJoinOptions['joinType'], markName?: string): void {
    const right = subquery.plan;
    this.#plan =
      !this.#plan && joinType === 'inner'
        ? right
        : createDependentJoin({ joinType, left: this.plan, right, markName }, this.#names);
    if (joinType !== 'inner' && joinType !== 'left') return;
    for (const [id, row] of subquery.#rows) this.#rows.set(id, row);
    if (joinType === 'inner') for (const name of subquery.#nonNullColumns) this.#nonNullColumns.add(name);
  }

  /** A scan of the key, `columns` and the columns that the query mentions. The caller adds it to a plan. */
  createScan({ table, key }: ElementTable, hint: string, columns: Iterable<string> = []): TableScan {
    const columnNames = [...new Set([key, ...columns, ...this.#graph.getMentionedColumns(table)])];
    const schema = columnNames.map((name) => this.#graph.getColumn(table, name));
    const newNames = getColumnNames(schema).map((name) =>
      this.#names.allocate(`${hint}.${name === ROW_ID ? 'row' : name}`),
    );
    const plan = renameColumns({ kind: 'scan', table, schema }, newNames);
    const row = new Map(columnNames.map((name, index) => [name, createColumnReference(plan.schema[index])]));
    return { plan, row, key: row.get(key) as Expression };
  }

  /** Records that the plan has the columns of `scan`, with no NULL padding. */
  addRow(table: ElementTable, { key, row }: TableScan): void {
    this.#rows.set(getRowId(table, key), row);
    this.addNonNull(key);
  }

  addNonNull(expression: Expression): void {
    if (expression.kind === 'column') this.#nonNullColumns.add(expression.name);
  }

  isNonNull(expression: Expression): boolean {
    if (expression.kind !== 'column') return false;
    return this.#nonNullColumns.has(expression.name) || (this.#outer?.isNonNull(expression) ?? false);
  }

  /** The row of `table` that has `key`, with at least `columns`. It is joined unless the plan has it already. */
  getRow(table: ElementTable, key: Expression, columns: readonly string[]): Row {
    if (columns.every((name) => name === table.key)) return new Map([[table.key, key]]);

    const id = getRowId(table, key);
    const cached = this.#rows.get(id);
    if (cached && columns.every((name) => cached.has(name))) return cached;
    if (this.#outer && this.isOuter(key)) return this.#outer.getRow(table, key, columns);
    const scan = this.createScan(
      table,
      key.kind === 'column' ? key.name.split(/[.#]/)[0] : table.table,
      columns,
    );
    const joinType = this.isNonNull(key) ? 'inner' : 'left';
    const condition = createComparison('=', key, scan.key);
    this.#plan = createJoin({ joinType, left: this.plan, right: scan.plan, condition }, this.#names);
    const row = new Map([...scan.row, ...(cached ?? []), [table.key, key]]);
    this.#rows.set(id, row);
    return row;
  }
}

function getRowId({ table, key: keyColumn }: ElementTable, key: Expression): string {
  return JSON.stringify([table, keyColumn, key.kind === 'column' ? key.name : key], (_, value) =>
    typeof value === 'bigint' ? String(value) : value,
  );
}
