import { createUnknownNameError, InputError, suggestName } from '../../../common/errors.ts';
import { getColumnNames, type Value } from '../../../common/values.ts';
import { createNullRow } from '../operators/change-stream.ts';
import type { Circuit } from '../operators/circuit.ts';
import type { LiveTable, TableShape } from '../operators/live-table.ts';
import { createCellReader, isRecord, parseJson } from './json-values.ts';
import type { LineKind, LineReader } from './lines.ts';

/** Cells are as in JSON. A bigint or a string holds an integer beyond 2^53. */
export interface Update {
  readonly op: 'insert' | 'delete' | 'update';
  readonly table: string;
  /** By column name, or in the table's order. */
  readonly row?: Readonly<Record<string, unknown>> | readonly unknown[];
  /** For a delete, in place of the row. */
  readonly key?: unknown;
}

type Operation = Update['op'] | 'commit' | 'snapshot';
type UpdateField = 'op' | 'table' | 'row' | 'key' | 'note';

function createAliasMap<Canonical extends string>(
  aliases: Record<Canonical, string>,
): ReadonlyMap<unknown, Canonical> {
  const entries = Object.entries(aliases) as [Canonical, string][];
  return new Map(entries.flatMap(([canonical, words]) => words.split(' ').map((word) => [word, canonical])));
}

const OPERATIONS = createAliasMap<Operation>({
  insert: 'insert add create i c + +1 1',
  delete: 'delete remove d - -1 0',
  update: 'update u',
  commit: 'commit',
  snapshot: 'snapshot',
});

const UPDATE_FIELDS = createAliasMap<UpdateField>({
  op: 'op operation type action',
  table: 'table relation source',
  row: 'row values data record',
  key: 'key',
  note: 'seq ts time timestamp comment',
});

/** Applies JSON updates. Each is fully validated before it changes any state. */
export class JsonUpdateReader {
  readonly #circuit: Circuit;
  readonly #targets = new Map<unknown, TableUpdater>();

  constructor(circuit: Circuit) {
    this.#circuit = circuit;
  }

  readonly readLine: LineReader = (bytes, start, end) => {
    const text = bytes.toString('utf8', start, end).trim();
    return text === '' ? 'blank' : this.apply(parseJson(text));
  };

  apply(update: unknown): LineKind {
    if (!isRecord(update)) throw createMalformedError('an update must be an object');
    let op: unknown;
    let table: unknown;
    let row: unknown;
    let key: unknown;
    for (const name in update) {
      const field = UPDATE_FIELDS.get(name) ?? UPDATE_FIELDS.get(name.toLowerCase());
      if (field === 'op') op = update[name];
      else if (field === 'table') table = update[name];
      else if (field === 'row') row = update[name];
      else if (field === 'key') key = update[name];
      else if (!field) throw createMalformedError(`unknown key "${name}" in an update`);
    }
    if (typeof op === 'object' && op !== null) throw createMalformedError('"op" must be a string');
    const operation = OPERATIONS.get(op) ?? OPERATIONS.get(String(op).toLowerCase());
    if (!operation)
      throw createMalformedError(op === undefined ? 'an update needs "op"' : `unknown op "${String(op)}"`);
    if (operation === 'commit' || operation === 'snapshot') return operation;
    (this.#targets.get(table) ?? this.#createTarget(table)).apply(operation, row, key);
    return 'update';
  }

  #createTarget(name: unknown): TableUpdater {
    const { tables, derived } = this.#circuit.catalog;
    if (typeof name !== 'string') throw createMalformedError('an update needs "table"');
    const shape = tables.get(name);
    if (!shape) throw createUnknownNameError('table', name, tables.keys());
    if (derived.has(name))
      throw new InputError('bad_update', `table "${name}" is derived from others: update those`);
    const target = new TableUpdater(shape, this.#circuit.tables.get(name));
    this.#targets.set(name, target);
    return target;
  }
}

/** Applies updates to one table. If no query reads it, they are validated and discarded. */
class TableUpdater {
  readonly #shape: TableShape;
  readonly #table?: LiveTable;
  readonly #positions: ReadonlyMap<string, number>;
  readonly #keyPositions: readonly number[];
  readonly #readers: readonly ((given: unknown) => Value)[];
  readonly #row: Value[];

  constructor(shape: TableShape, table?: LiveTable) {
    const names = getColumnNames(shape.schema);
    this.#shape = shape;
    this.#table = table;
    this.#positions = new Map(names.map((name, position) => [name, position]));
    this.#keyPositions = shape.key.map((name) => names.indexOf(name));
    this.#readers = shape.schema.map(createCellReader);
    this.#row = createNullRow(names.length);
  }

  apply(operation: Update['op'], cells: unknown, key: unknown): void {
    const { name, schema } = this.#shape;
    const row = this.#row;
    for (let index = 0; index < row.length; index++) row[index] = null;
    if (
      this.#keyPositions.length === 0 &&
      (operation === 'update' || (key !== undefined && !isRecord(key)))
    ) {
      throw new InputError(
        'bad_update',
        `table "${name}" has no key, so it takes only inserts and deletes of whole rows`,
      );
    }
    if (cells === undefined && (operation !== 'delete' || key === undefined)) {
      throw createMalformedError(
        operation === 'delete' ? 'a delete needs "key" or "row"' : `an ${operation} needs "row"`,
      );
    }
    if (cells !== undefined) this.#readCells(cells, undefined);
    if (key !== undefined) this.#readKey(key, cells !== undefined);
    for (const position of this.#keyPositions) {
      if (row[position] !== null) continue;
      throw new InputError(
        'bad_update',
        `the key "${schema[position].name}" of table "${name}" is missing or null`,
      );
    }
    if (operation === 'insert') this.#table?.insert(row);
    else if (operation === 'delete') this.#table?.delete(row);
    else {
      const updatedColumns = isRecord(cells) ? Object.keys(cells) : getColumnNames(schema);
      this.#table?.update(
        row,
        updatedColumns.map((column) => this.#positions.get(column) as number),
      );
    }
  }

  #readKey(key: unknown, hasRow: boolean): void {
    const previousRow = hasRow ? [...this.#row] : [];
    this.#readCells(isRecord(key) || Array.isArray(key) ? key : [key], this.#keyPositions);
    if (previousRow.some((cell, index) => cell !== null && cell !== this.#row[index])) {
      throw new InputError('bad_update', '"key" and "row" disagree', {
        suggestion: 'To change a key, delete and insert.',
      });
    }
  }

  /** A list has a value for each of `positions`, or else for each column. */
  #readCells(cells: unknown, positions: readonly number[] | undefined): void {
    const row = this.#row;
    if (Array.isArray(cells)) {
      const { length } = positions ?? row;
      if (cells.length !== length)
        throw new InputError('bad_update', `expected ${length} values, and found ${cells.length}`);
      for (let index = 0; index < length; index++) {
        const position = positions ? positions[index] : index;
        row[position] = this.#readers[position](cells[index]);
      }
    } else if (isRecord(cells)) {
      for (const column in cells) {
        const position = this.#positions.get(column);
        if (position === undefined) {
          const suggestion = suggestName(column, this.#positions.keys());
          throw new InputError('unknown_column', `table "${this.#shape.name}" has no column "${column}"`, {
            suggestion,
          });
        }
        row[position] = this.#readers[position](cells[column]);
      }
    } else throw createMalformedError('"row" must be an object or a list');
  }
}

function createMalformedError(reason: string): InputError {
  const suggestion =
    'Write {"op":"insert","table":"NAME","row":{...}} or {"op":"delete","table":"NAME","key":...}.';
  return new InputError('bad_update', reason, { suggestion });
}
