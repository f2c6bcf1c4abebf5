import { join } from 'node:path';
import type { CypherDialect } from '../../codegen/cypher/dialect.ts';
import type { ExchangeInput } from '../../codegen/cypher/statement.ts';
import {
  type Clause,
  createCall,
  createConstant,
  createOperation,
  createVariable,
  createWith,
  type Storage,
  type Syntax,
} from '../../codegen/cypher/syntax.ts';
import { ladybugFunctions } from './functions.ts';
import { MAX_PATTERN_DEPTH } from './search-costs.ts';
import { chooseSearchForm, matchSearchHop } from './search-forms.ts';
import type { LadybugSettings } from './settings.ts';

/** The cost in microseconds of one inline literal, and of one Parquet file. */
const CELL_COSTS = { string: 20, other: 1, file: 4000 };
/** Inline rows are joined by a nested loop, and a Parquet file's rows by a hash join. */
const MAX_NESTED_LOOP_PAIRS = 20_000;
/** A variable-length pattern runs one search for each start, and each hop of one may touch every node. */
const MAX_PATH_STARTS = 200;
const MAX_TRAIL_HOPS = 4;

export function getAttachmentPath(directory: string, { position }: ExchangeInput): string {
  return join(directory, `${position}.parquet`);
}

/** `directory` is where the engine writes the Parquet files attached to a statement. */
export function createLadybugDialect(directory: string, settings: LadybugSettings): CypherDialect {
  return {
    ...ladybugFunctions,
    maxPathHops: MAX_PATTERN_DEPTH,
    compileExchange(rows): ReturnType<CypherDialect['compileExchange']> {
      const { batch, storages, position, scope, outerRows } = rows;
      const rowCost = storages.reduce(
        (sum, storage) => sum + CELL_COSTS[storage === 'string' ? storage : 'other'],
        0,
      );
      const isLarge =
        batch.rowCount * rowCost > CELL_COSTS.file || batch.rowCount * outerRows > MAX_NESTED_LOOP_PAIRS;
      const attached =
        batch.rowCount > 1 &&
        (isLarge || settings.handOver === 'parquet') &&
        storages.every((storage) => typeof storage === 'string');
      const columns = batch.schema.map(({ name }, index): [string, Syntax] => {
        const storage = storages[index];
        if (attached) return [name, readLoadedColumn(name, storage)];
        const values = batch.rowCount > 0 ? batch.vectors[index] : [null];
        return [
          name,
          createCall('list_extract', { kind: 'constantList', values, storage }, createVariable(position)),
        ];
      });
      const source: Clause = attached
        ? createLoadClause(rows, directory)
        : { kind: 'unwind', list: createCall('range', 1, batch.rowCount), variable: position };
      return { clauses: [source, createWith([...scope, position], Object.fromEntries(columns))], attached };
    },
    listsKeys: (keyCount, storage, rowCount) =>
      keyCount <= 64 ||
      (storage === 'integer'
        ? keyCount <= Math.min(rowCount / 4, 50_000)
        : keyCount <= 1000 && keyCount * rowCount <= 2e7),
    followsReference: (fraction, rowCount) => fraction <= 0.15 || rowCount <= 2048,
    // After a deep search the planner expects many rows, and scans the next table for its relationships.
    restartsAfter: (hops, rows) => hops >= 3 && rows <= 2000,
    // A shortest path cannot have 0 hops, and a trail that can is searched from every node.
    matchesPaths: ({ mode, minHops, maxHops = 0 }, startCount) =>
      settings.search !== 'hop_by_hop' &&
      minHops > 0 &&
      minHops <= maxHops &&
      maxHops <= (mode === 'trail' ? MAX_TRAIL_HOPS : MAX_PATTERN_DEPTH) &&
      startCount <= MAX_PATH_STARTS,
    matchSearchHop,
    chooseSearchForm: (search) => chooseSearchForm(search, settings.search),
  };
}

/** A column of a Parquet file, where 128-bit integers are text. */
function readLoadedColumn(name: string, storage: Storage): Syntax {
  const column = createVariable(`${name}_`);
  return storage === 'wide' ? ladybugFunctions.compileCast(column, storage) : column;
}

/** Only an equality in the WHERE of LOAD FROM itself becomes a hash join. After a WITH it filters a cross product. */
function createLoadClause(rows: ExchangeInput, directory: string): Clause {
  const { batch, storages, keys } = rows;
  const where = keys
    .filter(
      ({ index, field }) =>
        field.storage === storages[index] && field.storage !== 'wide' && field.storage !== 'double',
    )
    .map(({ index, field }) =>
      createOperation('=', readLoadedColumn(batch.schema[index].name, field.storage), field),
    );
  return { kind: 'load', file: createConstant(getAttachmentPath(directory, rows), 'string'), where };
}
