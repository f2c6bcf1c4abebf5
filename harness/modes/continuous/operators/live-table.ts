import { InputError } from '../../../common/errors.ts';
import { toJsonValue } from '../../../common/value-text.ts';
import { getColumnNames, type Schema, type Value } from '../../../common/values.ts';
import type { Dictionary } from '../store/dictionary.ts';
import { NO_ROW } from '../store/row-index.ts';
import { RowStore } from '../store/row-store.ts';
import {
  type ChangeStream,
  createNullRow,
  type Row,
  type SharedRows,
  type Sink,
  StatefulOperator,
} from './change-stream.ts';

export interface TableShape {
  readonly name: string;
  readonly schema: Schema;
  /** Empty for a multiset, whose rows are identified by all their columns. */
  readonly key: readonly string[];
}

/**
 * A table's current rows, storing only the key and the columns that some operator reads. Input and output rows use the
 * full schema's positions. A rejected update changes nothing.
 */
export class LiveTable extends StatefulOperator implements ChangeStream {
  readonly shape: TableShape;
  /** The positions of the columns that identify a row. */
  readonly keyPositions: readonly number[];
  readonly #dictionary: Dictionary;
  readonly shared: SharedRows;
  readonly #rows: RowStore;
  readonly #row: Value[];

  constructor(dictionary: Dictionary, shape: TableShape) {
    super();
    const names = getColumnNames(shape.schema);
    this.shape = shape;
    this.keyPositions = (shape.key.length > 0 ? shape.key : names).map((name) => names.indexOf(name));
    this.#dictionary = dictionary;
    this.#rows = new RowStore(dictionary, this.keyPositions);
    this.shared = {
      rows: this.#rows,
      isSet: shape.key.length > 0,
      changingRowId: NO_ROW,
      weightDelta: 0,
      changeEpoch: 0,
    };
    this.#row = createNullRow(names.length);
  }

  get storedPositions(): readonly number[] {
    return this.#rows.positions;
  }

  getColumnIndex(column: string): number {
    const position = this.shape.schema.findIndex(({ name }) => name === column);
    this.#rows.addColumn(position);
    return position;
  }

  has(key: Row): boolean {
    return this.#rows.find(key) !== NO_ROW;
  }

  insert(row: Row, multiplicity = 1): void {
    const rows = this.#rows;
    const id = rows.intern(row);
    if (rows.getWeight(id) > 0 && this.shared.isSet)
      throw this.#createKeyError('repeated_key', 'already has a', row);
    this.#applyChange(id, row, multiplicity);
  }

  /** Reads only the `keyPositions` of `key`. In a table without a key, it deletes one copy. */
  delete(key: Row): void {
    const id = this.#getRowId(key);
    this.#rows.restore(id, this.#row);
    this.#applyChange(id, this.#row, -1);
  }

  /** Sets the cells at `positions` in the row that has the key of `changes`. */
  update(changes: Row, positions: readonly number[]): void {
    const row = createNullRow(changes.length);
    this.#rows.restore(this.#getRowId(changes), row);
    for (const position of positions) row[position] = changes[position];
    this.delete(row);
    this.insert(row);
  }

  /** Returns a function that lists the rows with a given value in `column`. Call it before any row is inserted. */
  createLookup(column: string): (value: Value) => Row[] {
    const index = this.#rows.createIndex([this.getColumnIndex(column)]);
    return (value) => {
      const matches: Row[] = [];
      const first = index.findJoinMatchByCode(this.#dictionary.find(value));
      for (let id = first; id !== NO_ROW; id = index.getNextRow(id)) {
        const row = createNullRow(this.#row.length);
        this.#rows.restore(id, row);
        for (let copy = 0; copy < this.#rows.getWeight(id); copy++) matches.push(row);
      }
      return matches;
    };
  }

  replay(sink: Sink): void {
    this.#rows.visit((id, weight) => {
      this.#rows.restore(id, this.#row);
      sink(this.#row, weight);
    });
  }

  #applyChange(id: number, row: Row, weightDelta: number): void {
    const { shared } = this;
    shared.changingRowId = id;
    shared.weightDelta = weightDelta;
    shared.changeEpoch ^= 1;
    this.emit(row, weightDelta);
    shared.changingRowId = NO_ROW;
    this.#rows.addWeightOrRemove(id, weightDelta);
  }

  #getRowId(key: Row): number {
    const id = this.#rows.find(key);
    if (id === NO_ROW) throw this.#createKeyError('absent_key', 'has no', key);
    return id;
  }

  #createKeyError(code: string, verb: string, row: Row): InputError {
    const { name, schema } = this.shape;
    const cells = this.keyPositions.map(
      (position) =>
        `${schema[position].name} = ${JSON.stringify(toJsonValue(row[position], schema[position].type))}`,
    );
    return new InputError(code, `table "${name}" ${verb} row with ${cells.join(', ')}`);
  }
}
