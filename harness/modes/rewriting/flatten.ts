import { type Dataset, getStoredColumn, getTable, type StoredColumn } from '../../catalog/dataset.ts';
import type { Column } from '../../common/values.ts';
import { findBaseColumn } from '../../optimizer/cardinality/lineage.ts';
import { estimateRows } from '../../optimizer/cardinality/rows.ts';
import {
  createColumnReference,
  type Expression,
  getConjuncts,
  getOperands,
  substituteColumns,
} from '../../plan/expression.ts';
import type { JoinKey, JoinNode, PlanNode, ScanNode } from '../../plan/nodes.ts';
import { getInputs, listNodes } from '../../plan/walk.ts';

/** A join to one table. Equal lookups of different queries are one object, and their columns have one name. */
export interface Lookup {
  readonly joinType: 'inner' | 'left';
  readonly scan: ScanNode;
  /** Predicates over the table's original column names, which `keys[].right` also uses. */
  readonly where: readonly Expression[];
  readonly keys: readonly JoinKey[];
  /** The table's columns, under the internal names that they have after the join. */
  readonly columns: readonly Column[];
  /** The join neither drops nor duplicates rows, so adding it to a query does not change the result. */
  readonly isRowPreserving: boolean;
  /** Each input row matches at most one row of the table. */
  readonly isUnique: boolean;
  /** The lookups whose columns its keys read, transitively. */
  readonly needs: readonly Lookup[];
}

/**
 * A plan as `base`, joined with `lookups` in order, then filtered by `where`. `columns` maps each output column to its
 * expression.
 */
export interface FlatPlan {
  readonly base: PlanNode;
  readonly lookups: readonly Lookup[];
  readonly where: readonly Expression[];
  readonly columns: ReadonlyMap<string, Expression>;
}

/** Prefix of generated column names, which keeps them from colliding with user column names. */
export const INTERNAL_PREFIX = '\0';
/** Inlining a projection can double an expression's size, so inlining stops above this many terms. */
const MAX_EXPRESSION_TERMS = 500;

/** Normalizes the plans of a query set, so that equal expressions and joins get equal ids whatever their aliases. */
export class Flattener {
  readonly dataset: Dataset;
  readonly #idsByContent = new Map<string, number>();
  readonly #idsByObject = new Map<Expression | PlanNode, number>();
  readonly #lookups = new Map<number, Lookup>();
  readonly #lookupsByColumn = new Map<string, Lookup>();

  constructor(dataset: Dataset) {
    this.dataset = dataset;
  }

  /** The same number for equal expressions. */
  getExpressionId(expression: Expression): number {
    return this.#getCachedId(expression, () => (expression.kind === 'column' ? expression.name : expression));
  }

  /** The same number for equal plans. */
  getPlanId(node: PlanNode): number {
    return this.#getCachedId(node, () => {
      if (node.kind === 'scan') return [node.table];
      const {
        origin: _,
        input: _input,
        left: _left,
        right: _right,
        inputs: _inputs,
        ...attributes
      }: Record<string, unknown> = { ...node };
      return [attributes, getInputs(node).map((input) => this.getPlanId(input))];
    });
  }

  /** Returns the lookup that provides `column`, or undefined for a column of the base. */
  findColumnLookup(column: string): Lookup | undefined {
    return this.#lookupsByColumn.get(column);
  }

  /** Returns the stored column behind `name`, in `base` or in a lookup; undefined for a computed column. */
  findStoredColumn(name: string, base: PlanNode): StoredColumn | undefined {
    const lookup = this.findColumnLookup(name);
    if (!lookup) return findBaseColumn(base, name, this.dataset)?.column;
    const scanColumn = lookup.scan.schema[lookup.columns.findIndex((column) => column.name === name)];
    return getStoredColumn(getTable(this.dataset, lookup.scan.table), scanColumn.name);
  }

  /** The lookups that must be joined to read some columns. */
  getRequiredLookups(columns: Iterable<string>): Lookup[] {
    const columnLookups = [...columns].flatMap((column) => this.findColumnLookup(column) ?? []);
    return [...new Set(columnLookups.flatMap((lookup) => [...lookup.needs, lookup]))];
  }

  flatten(node: PlanNode): FlatPlan {
    return (
      this.#tryFlatten(node) ?? {
        base: node,
        lookups: [],
        where: [],
        columns: new Map(node.schema.map((column) => [column.name, createColumnReference(column)])),
      }
    );
  }

  #tryFlatten(node: PlanNode): FlatPlan | undefined {
    if (node.kind === 'join') return this.#tryFlattenJoin(node);
    if (node.kind !== 'filter' && node.kind !== 'project') return undefined;
    const flat = this.flatten(node.input);
    const expressions = (node.kind === 'filter' ? getConjuncts(node.predicate) : node.expressions).map(
      (expression) => substituteColumns(expression, ({ name }) => flat.columns.get(name) as Expression),
    );
    if (expressions.some((expression) => countTerms(expression) > MAX_EXPRESSION_TERMS)) return undefined;
    if (node.kind === 'filter') return { ...flat, where: [...flat.where, ...expressions] };
    return { ...flat, columns: new Map(node.schema.map(({ name }, index) => [name, expressions[index]])) };
  }

  #tryFlattenJoin({ joinType, left, right, keys, condition }: JoinNode): FlatPlan | undefined {
    if (
      condition ||
      keys.length === 0 ||
      keys.some(({ nullsEqual }) => nullsEqual) ||
      !['inner', 'left', 'right'].includes(joinType)
    )
      return undefined;
    const isSwapped =
      joinType === 'right' ||
      (joinType === 'inner' && this.#getLargestScanRows(right) > this.#getLargestScanRows(left));
    const [rows, table] = (isSwapped ? [right, left] : [left, right]).map((side) => this.flatten(side));
    const hasOnlyColumns = [...table.columns.values()].every(({ kind }) => kind === 'column');
    if (table.base.kind !== 'scan' || table.lookups.length > 0 || !hasOnlyColumns) return undefined;
    const pairs: JoinKey[] = [];
    for (const key of keys) {
      const keyColumn = rows.columns.get(isSwapped ? key.right : key.left);
      const tableColumn = table.columns.get(isSwapped ? key.left : key.right);
      if (keyColumn?.kind !== 'column' || tableColumn?.kind !== 'column') return undefined;
      pairs.push({ left: keyColumn.name, right: tableColumn.name });
    }
    const lookup = this.#internLookup(
      joinType === 'inner' ? 'inner' : 'left',
      table,
      pairs,
      this.getPlanId(rows.base),
    );
    if (rows.lookups.includes(lookup) && !lookup.isRowPreserving) return undefined;
    const lookupColumns = new Map(
      lookup.scan.schema.map(({ name }, index) => [name, createColumnReference(lookup.columns[index])]),
    );
    const columns = new Map(rows.columns);
    for (const [name, column] of table.columns)
      columns.set(
        name,
        substituteColumns(column, (keyColumn) => lookupColumns.get(keyColumn.name) as Expression),
      );
    return { ...rows, lookups: [...new Set([...rows.lookups, lookup])], columns };
  }

  #internLookup(
    joinType: Lookup['joinType'],
    { base, where }: FlatPlan,
    keys: readonly JoinKey[],
    baseId: number,
  ): Lookup {
    const scan = base as ScanNode;
    const id = this.#internContent([
      baseId,
      joinType,
      scan.table,
      keys,
      where.map((predicate) => this.getExpressionId(predicate)).sort(),
    ]);
    const cachedLookup = this.#lookups.get(id);
    if (cachedLookup) return cachedLookup;
    const isUnique = this.#isUnique(
      scan.table,
      keys.map(({ right }) => right),
    );
    const columns = scan.schema.map(({ name, type }) => ({ name: `${INTERNAL_PREFIX}${id}.${name}`, type }));
    const needs = this.getRequiredLookups(keys.map(({ left }) => left));
    const lookup = {
      joinType,
      scan,
      where,
      keys,
      columns,
      needs,
      isUnique,
      isRowPreserving: joinType === 'left' && isUnique,
    };
    this.#lookups.set(id, lookup);
    for (const { name } of columns) this.#lookupsByColumn.set(name, lookup);
    return lookup;
  }

  #isUnique(table: string, columns: readonly string[]): boolean {
    const { primaryKey } = getTable(this.dataset, table);
    if (primaryKey.length > 0 && primaryKey.every((name) => columns.includes(name))) return true;
    return [...this.dataset.tables.values()].some(({ references }) =>
      references.some(
        ({ targetTable, targetColumn }) => targetTable === table && columns.includes(targetColumn),
      ),
    );
  }

  #getLargestScanRows(node: PlanNode): number {
    return Math.max(
      ...listNodes(node).map((descendant) =>
        descendant.kind === 'scan' ? estimateRows(descendant, this.dataset) : 0,
      ),
    );
  }

  #getCachedId(object: Expression | PlanNode, getContent: () => unknown): number {
    const id = this.#idsByObject.get(object) ?? this.#internContent(getContent());
    this.#idsByObject.set(object, id);
    return id;
  }

  #internContent(content: unknown): number {
    const isLostInJson = (value: unknown): boolean =>
      typeof value === 'bigint' ||
      (typeof value === 'number' && (!Number.isFinite(value) || Object.is(value, -0)));
    const text = JSON.stringify(content, (_, value) =>
      isLostInJson(value) ? { number: String(value) } : value,
    );
    if (!this.#idsByContent.has(text)) this.#idsByContent.set(text, this.#idsByContent.size);
    return this.#idsByContent.get(text) as number;
  }
}

function countTerms(expression: Expression): number {
  return getOperands(expression).reduce((count, operand) => count + countTerms(operand), 1);
}
