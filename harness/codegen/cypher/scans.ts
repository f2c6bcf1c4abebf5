import { getTable, type Table } from '../../catalog/dataset.ts';
import type { Reference } from '../../plan/dataset-schema.ts';
import type { ScanNode } from '../../plan/nodes.ts';
import type { Context } from './context.ts';
import {
  createPropertyField,
  type Field,
  type Fields,
  getDistinctValues,
  getField,
  type Property,
} from './field.ts';
import { getReferenceType, getTableLayout, isUnique } from './layout.ts';
import type { Pipeline } from './pipeline.ts';

/** A test against a long list takes 20 times as long for each row as a hash join, so it suits only a small table. */
const MAX_SHORT_LIST_LENGTH = 300;
const MAX_LONG_LIST_ROWS = 100_000;

/** Requires a pattern's `column` to equal `field` of the outer rows, whose estimated count is `rows`. */
export interface JoinKeyBinding {
  readonly column: string;
  readonly field: Field;
  readonly rows: number;
  /** Whether `field` can be NULL, and then matches NULL. */
  readonly nullsEqual?: boolean;
}

/** Turns a scan into a node or a relationship, and its join keys into the connections of a pattern. */
export class ScanMatcher {
  /** The fields that the scans gave, and the outer fields of their NULL-safe keys. */
  readonly readFields: Field[] = [];
  readonly #context: Context;
  readonly #pipeline: Pipeline;
  readonly #reusesNodes: boolean;

  constructor(context: Context, pipeline: Pipeline, reusesNodes: boolean) {
    this.#context = context;
    this.#pipeline = pipeline;
    this.#reusesNodes = reusesNodes;
  }

  matchScan(
    node: ScanNode,
    bindings: readonly JoinKeyBinding[],
    filteredRowCount: number | undefined,
    isUndirected: boolean,
  ): Fields {
    const { dataset } = this.#context;
    const { table, endpoints } = getTableLayout(dataset, getTable(dataset, node.table));
    const selectivity = (filteredRowCount ?? table.rowCount) / table.rowCount;
    let getColumnField: (column: string) => Field;
    if (endpoints) getColumnField = this.#matchEdges(table, endpoints, bindings, selectivity, isUndirected);
    else {
      const variable = this.#matchNodes(table, bindings, selectivity);
      getColumnField = (column) => createPropertyField(variable, table, column);
    }
    const fields = new Map(node.schema.map(({ name }) => [name, getColumnField(name)]));
    this.readFields.push(...fields.values());
    return fields;
  }

  addEqualities(bindings: readonly JoinKeyBinding[], fields: Fields): void {
    for (const binding of bindings) this.#addEquality(getField(fields, binding.column), binding);
  }

  /** Follows the reference in `field`, and returns the key of the node that it reaches. Undefined if it is no reference. */
  followReference({ property }: Field): Field | undefined {
    const reference = property && this.#findReference(property);
    if (!reference?.isValidated) return undefined;
    const target = getTable(this.#context.dataset, reference.targetTable);
    const variable = this.#pipeline.matchNode(target.storedName);
    const key = createPropertyField(variable, target, reference.targetColumn);
    this.#matchReference(property as Property, variable);
    return key;
  }

  /** `followReference`, if expanding from `valueCount` referenced nodes is cheaper than a test of each row. */
  findReferencedKey(field: Field, valueCount: number): Field | undefined {
    const { dataset, dialect } = this.#context;
    const { variable, table } = field.property as Property;
    const reference = this.#findReference(field.property as Property);
    if (!reference || dialect.plansJoins) return undefined;
    const fraction = valueCount / getTable(dataset, reference.targetTable).rowCount;
    const key = dialect.followsReference(fraction, table.rowCount) ? this.followReference(field) : undefined;
    if (key?.property) this.#pipeline.reachedFrom.set(variable, key.property.variable);
    return key;
  }

  #addEquality(inner: Field, { field, nullsEqual }: JoinKeyBinding): void {
    const { expressions } = this.#context;
    const isNullSafe = nullsEqual && inner.nullable;
    if (isNullSafe) this.readFields.push({ ...field, property: undefined });
    this.#pipeline.addPredicate(
      isNullSafe
        ? expressions.compileNotDistinct(inner, field)
        : expressions.compileComparison(inner, '=', field),
    );
  }

  #matchEdges(
    table: Table,
    endpoints: readonly Reference[],
    bindings: readonly JoinKeyBinding[],
    selectivity: number,
    isUndirected: boolean,
  ): (column: string) => Field {
    const pipeline = this.#pipeline;
    const endpointBindings = endpoints.map(({ column, targetColumn }) =>
      bindings
        .filter((binding) => binding.column === column)
        .map((binding) => ({ ...binding, column: targetColumn })),
    );
    const keys = new Map<string, Field>();
    const variables: string[] = [];
    for (const [index, { column, targetTable, targetColumn }] of endpoints.entries()) {
      const nodes = getTable(this.#context.dataset, targetTable);
      variables.push(this.#matchNodes(nodes, endpointBindings[index], 1, variables[0]));
      keys.set(column, createPropertyField(variables[index], nodes, targetColumn));
    }
    const variable = pipeline.createName('e');
    const relationship = {
      variable,
      types: [table.storedName],
      direction: isUndirected ? 'BOTH' : 'OUT',
    } as const;
    pipeline.matchRelationship(variables[0], relationship, variables[1]);

    const sourceIndex = endpointBindings.findIndex(({ length }) => length > 0);
    const unboundVariables = [
      variable,
      ...variables.filter((_, index) => endpointBindings[index].length === 0),
    ];
    for (const unbound of sourceIndex < 0 ? [] : unboundVariables) {
      const source = variables[sourceIndex];
      if (pipeline.joinedByValue.has(source)) pipeline.joinedByValue.add(unbound);
      else if (
        this.#startsFromOuter(this.#getOuterSelectivity(endpointBindings[sourceIndex][0]), selectivity)
      )
        pipeline.reachedFrom.set(unbound, source);
    }
    for (const binding of bindings.filter(({ column }) => !keys.has(column)))
      this.#addEquality(createPropertyField(variable, table, binding.column), binding);
    return (column) => keys.get(column) ?? createPropertyField(variable, table, column);
  }

  /** Returns the variable of the nodes that meet `bindings`: an outer one if they identify it, but never `excludedVariable`. */
  #matchNodes(
    table: Table,
    bindings: readonly JoinKeyBinding[],
    selectivity: number,
    excludedVariable?: string,
  ): string {
    const { dataset, expressions } = this.#context;
    const pipeline = this.#pipeline;
    const sameNodeBinding = bindings.find(
      ({ column, field: { property, nullable } }) =>
        this.#reusesNodes &&
        !nullable &&
        property?.table === table &&
        property.column === column &&
        property.variable !== excludedVariable &&
        isUnique(dataset, table, column),
    );
    const variable = sameNodeBinding?.field.property?.variable ?? pipeline.matchNode(table.storedName);
    let isAnchored = sameNodeBinding !== undefined;
    for (const binding of bindings) {
      if (binding === sameNodeBinding) continue;
      const { column, field, nullsEqual } = binding;
      const inner = createPropertyField(variable, table, column);
      const isPlainEquality = !(nullsEqual && inner.nullable);
      const canAnchor = isPlainEquality && !isAnchored;
      // A relationship that closes a cycle lets the engine intersect, where a predicate would filter afterwards.
      const canConnect =
        canAnchor ||
        (isPlainEquality && this.#context.readsEdgeTable && field.property?.variable !== variable);
      if (canConnect && this.#tryMatchReference(inner.property as Property, binding, selectivity)) {
        isAnchored = true;
        continue;
      }
      if (canAnchor && field.cells && this.#shouldListKeys(inner, field.cells.length)) {
        const values = getDistinctValues(field.cells);
        if (values.length > 0)
          pipeline.addPredicate(
            expressions.compileInList(this.findReferencedKey(inner, values.length) ?? inner, values),
          );
        isAnchored = true;
      }
      this.#addEquality(inner, binding);
    }
    if (bindings.length > 0 && !isAnchored) pipeline.joinedByValue.add(variable);
    return variable;
  }

  /** Whether the scan of `inner` should also test a list of the outer keys, from which the engine can start. */
  #shouldListKeys({ property, storage }: Field, keyCount: number): boolean {
    const { dataset, dialect } = this.#context;
    const { table } = property as Property;
    const testedTable = getTable(
      dataset,
      this.#findReference(property as Property)?.targetTable ?? table.name,
    );
    const isTestSlow = keyCount > MAX_SHORT_LIST_LENGTH && testedTable.rowCount > MAX_LONG_LIST_ROWS;
    return !dialect.plansJoins && !isTestSlow && dialect.listsKeys(keyCount, storage, table.rowCount);
  }

  /** Writes `inner` = `binding.field` as a relationship, if one refers to the other and that is cheaper. */
  #tryMatchReference(inner: Property, binding: JoinKeyBinding, selectivity: number): boolean {
    const { dialect, readsEdgeTable } = this.#context;
    const outer = binding.field.property;
    if (!outer) return false;
    const [from, to] = this.#refersTo(inner, outer) ? [inner, outer] : [outer, inner];
    const outerSelectivity = this.#getOuterSelectivity(binding);
    const isCheaper = dialect.followsReference(
      Math.min(outerSelectivity, selectivity),
      Math.max(inner.table.rowCount, outer.table.rowCount),
    );
    if (!this.#refersTo(from, to) || !(isCheaper || readsEdgeTable)) return false;
    this.#matchReference(from, to.variable);
    if (isCheaper && this.#startsFromOuter(outerSelectivity, selectivity))
      this.#pipeline.reachedFrom.set(inner.variable, outer.variable);
    return true;
  }

  #matchReference({ variable, table, column }: Property, target: string): void {
    this.#pipeline.matchRelationship(
      variable,
      { types: [getReferenceType(table, column)], direction: 'OUT' },
      target,
    );
  }

  #getOuterSelectivity({ field: { property, cells }, rows }: JoinKeyBinding): number {
    if (!property) return cells ? 0 : 1;
    return this.#pipeline.joinedByValue.has(property.variable) ? 1 : rows / property.table.rowCount;
  }

  #startsFromOuter(outerSelectivity: number, selectivity: number): boolean {
    const isSelective = (factor: number): boolean =>
      this.#context.dialect.followsReference(factor * outerSelectivity, Number.POSITIVE_INFINITY);
    return (
      (outerSelectivity <= selectivity && (isSelective(1) || !this.#context.readsEdgeTable)) ||
      isSelective(10)
    );
  }

  #findReference({ table, column }: Property): Reference | undefined {
    return getTableLayout(this.#context.dataset, table).references.find(
      (reference) => reference.column === column,
    );
  }

  #refersTo(from: Property, to: Property): boolean {
    const reference = this.#findReference(from);
    return reference?.targetTable === to.table.name && reference.targetColumn === to.column;
  }
}
