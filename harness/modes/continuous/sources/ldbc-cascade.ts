import { LDBC_TABLES } from '../../../ingest/layouts/ldbc-schema.ts';
import type { Row } from '../operators/change-stream.ts';
import type { Circuit } from '../operators/circuit.ts';
import type { LiveTable } from '../operators/live-table.ts';

/** The entities whose deletion cascades to the rows that reference them. */
const CASCADING_TABLES = ['person', 'forum', 'post', 'comment'];
/** Deleting a person deletes their wall and albums. A group remains, with a NULL moderator. */
const PERSONAL_FORUM = /^(Wall|Album) /;

const FOREIGN_KEYS = LDBC_TABLES.flatMap(({ name: table, columns }) =>
  columns.flatMap(({ name: column, target }) =>
    target && CASCADING_TABLES.includes(target) ? [{ table, column, target }] : [],
  ),
);

/** Deletes the rows that start with `key`, an id or a pair of ids, and cascades as LDBC SNB specifies. */
export type Cascade = (table: LiveTable, key: Row) => void;

/** Adds the tables through which a deletion can reach those that are watched. Call it before any row is loaded. */
export function prepareCascade(circuit: Circuit): Cascade {
  const foreignKeys: typeof FOREIGN_KEYS = [];
  // A Map's iterator also visits the tables that are added during the loop.
  for (const [name, table] of circuit.tables) {
    for (const foreignKey of FOREIGN_KEYS.filter(
      (candidate) => candidate.table === name && circuit.catalog.tables.has(candidate.target),
    )) {
      table.getColumnIndex(foreignKey.column);
      circuit.getTable(foreignKey.target);
      foreignKeys.push(foreignKey);
    }
  }
  const forum = circuit.tables.get('forum');
  const titlePosition = forum?.getColumnIndex('title') ?? 0;
  const references = foreignKeys.map(({ table, column, target }) => ({
    owner: circuit.getTable(target),
    table: circuit.getTable(table),
    position: circuit.getTable(table).getColumnIndex(column),
    find: circuit.getTable(table).createLookup(column),
  }));
  const findRowsByKey = (table: LiveTable, key: Row): Row[] => {
    if (key.length === 1) return [table.shape.schema.map(() => key[0])];
    const firstColumnReference = references.find(
      (reference) => reference.table === table && reference.position === 0,
    );
    // A friendship is stored once, and may be named from either end.
    const pairs = table.shape.name === 'knows' ? [key, key.toReversed()] : [key];
    return pairs.flatMap(
      ([first, second]) => firstColumnReference?.find(first).filter((row) => row[1] === second) ?? [],
    );
  };
  return (first, key) => {
    const pendingDeletes = findRowsByKey(first, key).map((row): [LiveTable, Row] => [first, row]);
    for (let next = pendingDeletes.pop(); next; next = pendingDeletes.pop()) {
      const [owner, row] = next;
      if (!owner.has(row)) continue;
      owner.delete(row);
      for (const { table, position, find } of references.filter((reference) => reference.owner === owner)) {
        for (const referencingRow of find(row[owner.keyPositions[0]])) {
          if (table !== forum || PERSONAL_FORUM.test(String(referencingRow[titlePosition])))
            pendingDeletes.push([table, referencingRow]);
          else table.update(referencingRow.with(position, null), [position]);
        }
      }
    }
  };
}
