import { type Column, getColumnNames } from '../../common/values.ts';
import { createFilter } from '../../plan/build.ts';
import {
  type DatasetSchema,
  getVisibleSchema,
  type Reference,
  type TableSchema,
} from '../../plan/dataset-schema.ts';
import { createColumnReference, type Expression } from '../../plan/expression.ts';
import type { Origin, PlanNode } from '../../plan/nodes.ts';
import { allocateUniqueName } from '../binder/columns.ts';

/** The per-row value of a function, or one component of a pairing. */
export interface BoundValue {
  readonly name: string;
  /** The names of the composed functions, innermost first. Disambiguates keys with the same name. */
  readonly path: readonly string[];
  readonly expression: Expression;
  /** Whether it is a grouping key of a subquery. */
  readonly isKey?: boolean;
  /** The table and unique column that the value references. */
  readonly target?: Pick<Reference, 'targetTable' | 'targetColumn'>;
  /** Whether `target` is the value's own primary key rather than a declared reference. */
  readonly isOwnKey?: boolean;
}

/** The input of a query's aggregation: a table or a subquery, joined with the tables that its functions reference. */
export class RowSource {
  readonly #dataset: DatasetSchema;
  readonly #id: string;
  readonly #usedNames: Set<string>;
  readonly #conditions: Expression[] = [];
  /** The columns of each joined row, keyed by the referencing column's name. */
  readonly #joinedValues = new Map<string, readonly BoundValue[]>();
  #node: PlanNode;

  constructor(node: PlanNode, dataset: DatasetSchema, id: string) {
    this.#node = node;
    this.#dataset = dataset;
    this.#id = id;
    this.#usedNames = new Set(getColumnNames(node.schema));
  }

  static fromTable(
    table: TableSchema,
    dataset: DatasetSchema,
    id: string,
  ): [RowSource, readonly BoundValue[]] {
    const scan = createScan(table, { id, type: 'FILTER' });
    const rows = new RowSource(scan, dataset, id);
    return [rows, rows.#createColumnValues(table, scan.schema, [])];
  }

  get node(): PlanNode {
    return createFilter(this.#node, this.#conditions, { id: this.#id, type: 'FILTER' });
  }

  get restrictionCount(): number {
    return this.#conditions.length;
  }

  restrict(condition: Expression): void {
    this.#conditions.push(condition);
  }

  /** The table whose row a value identifies, if it does. */
  getReferencedTable({ target }: BoundValue): TableSchema | undefined {
    return target && this.#dataset.tables.get(target.targetTable);
  }

  /**
   * Returns the columns of the row that `value` references. The left join yields NULLs for a NULL or dangling
   * reference.
   */
  followReference(value: BoundValue): readonly BoundValue[] {
    const { name: key } = value.expression as Expression & { kind: 'column' };
    const cachedValues = this.#joinedValues.get(key);
    if (cachedValues) return cachedValues;
    const table = this.getReferencedTable(value) as TableSchema;
    const origin: Origin = { id: this.#id, type: 'JOIN' };
    const scan = createScan(table, origin);
    const schema = scan.schema.map(({ name, type }) => ({
      name: allocateUniqueName(`${key}.${name}`, '_', this.#usedNames),
      type,
    }));
    const target = schema[scan.schema.findIndex(({ name }) => name === value.target?.targetColumn)];
    this.#node = {
      kind: 'join',
      joinType: 'left',
      left: this.#node,
      right: {
        kind: 'project',
        input: scan,
        expressions: scan.schema.map(createColumnReference),
        schema,
        origin,
      },
      keys: [{ left: key, right: target.name }],
      schema: [...this.#node.schema, ...schema],
      origin,
    };
    const values = this.#createColumnValues(table, schema, value.path);
    this.#joinedValues.set(key, values);
    return values;
  }

  /** `columns` are the columns of `table` under their names in this plan. The primary key references its own row. */
  #createColumnValues(table: TableSchema, columns: readonly Column[], path: readonly string[]): BoundValue[] {
    const values: BoundValue[] = [];
    for (const [index, { name }] of getVisibleSchema(table).entries()) {
      let target: BoundValue['target'] = table.references.find(({ column }) => column === name);
      const isOwnKey = !target && table.primaryKey.length === 1 && table.primaryKey[0] === name;
      if (isOwnKey) {
        target = { targetTable: table.name, targetColumn: name };
        this.#joinedValues.set(columns[index].name, values);
      }
      values.push({
        name,
        path: [...path, name],
        expression: createColumnReference(columns[index]),
        target,
        isOwnKey,
      });
    }
    return values;
  }
}

function createScan(table: TableSchema, origin: Origin): PlanNode {
  return { kind: 'scan', table: table.name, schema: getVisibleSchema(table), origin };
}
