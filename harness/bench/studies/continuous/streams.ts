import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Random } from '../../../common/random.ts';
import { AJOSC_FILES, type AjoscFiles } from '../../../modes/continuous/ajosc-feed.ts';

export interface TableRow {
  readonly table: string;
  /** `cells[0]` is the primary key. */
  readonly cells: readonly number[];
}

export interface StreamUpdate extends TableRow {
  readonly isInsert: boolean;
}

export type Equality = readonly [alias: number, column: string, otherAlias: number, otherColumn: string];

/** A synthetic join with its updates. In each equality the earlier alias comes first. */
export interface Stream {
  readonly tables: Readonly<Record<string, readonly string[]>>;
  readonly aliases: readonly string[];
  readonly equalities: readonly Equality[];
  readonly initialRows: readonly TableRow[];
  readonly updates: readonly StreamUpdate[];
}

export interface StreamSize {
  readonly updates: number;
  /** The rows that are live at once. */
  readonly window: number;
}

/**
 * Inserts rows; once `window` rows are live, each insert follows a delete of the oldest. `position` is the update
 * index.
 */
function createSlidingWindowUpdates(
  { updates, window }: StreamSize,
  createRow: (id: number, position: number) => TableRow,
): StreamUpdate[] {
  const rows: TableRow[] = [];
  const stream: StreamUpdate[] = [];
  for (let id = 0; stream.length < updates; id++) {
    if (id >= window) stream.push({ ...rows[id - window], isInsert: false });
    rows.push(createRow(id, stream.length));
    stream.push({ ...rows[id], isInsert: true });
  }
  return stream.slice(0, updates);
}

function createTableRows(
  table: string,
  count: number,
  createNonKeyCells: (id: number) => number[],
): TableRow[] {
  return Array.from({ length: count }, (_, id) => ({ table, cells: [id, ...createNonKeyCells(id)] }));
}

/** A random integer x in [0, `count`), with density proportional to 1 / sqrt(x). */
function drawSkewed(random: Random, count: number): number {
  return Math.floor(count * random() ** 2);
}

/** The shape of the first query of the Join Order Benchmark: two streams of facts about films, and three tables. */
export function createFiveTableStream(size: StreamSize, random: Random): Stream {
  const filmCount = Math.ceil(size.window * 0.4);
  return {
    tables: {
      credit: ['id', 'film', 'role'],
      film: ['id', 'year'],
      role: ['id', 'code'],
      rating: ['id', 'film', 'scale'],
      scale: ['id', 'code'],
    },
    aliases: ['credit', 'film', 'role', 'rating', 'scale'],
    equalities: [
      [0, 'film', 1, 'id'],
      [0, 'role', 2, 'id'],
      [0, 'film', 3, 'film'],
      [1, 'id', 3, 'film'],
      [3, 'scale', 4, 'id'],
    ],
    initialRows: [
      ...createTableRows('film', filmCount, (id) => [1900 + (id % 120)]),
      ...createTableRows('role', 4, (id) => [id]),
      ...createTableRows('scale', 100, (id) => [id]),
    ],
    updates: createSlidingWindowUpdates(size, (id) => {
      const [table, kindCount] = random() < 0.5 ? (['credit', 4] as const) : (['rating', 100] as const);
      return { table, cells: [id, drawSkewed(random, filmCount), drawSkewed(random, kindCount)] };
    }),
  };
}

/** A self-join that matches paths of three edges, or triangles if `isTriangle`. */
export function createSelfJoinStream(size: StreamSize, random: Random, isTriangle: boolean): Stream {
  const vertexCount = size.window * (isTriangle ? 1 : 2);
  const closingEqualities: Equality[] = isTriangle ? [[0, 'src', 2, 'dst']] : [];
  return {
    tables: { edge: ['id', 'src', 'dst'] },
    aliases: ['edge', 'edge', 'edge'],
    equalities: [[0, 'dst', 1, 'src'], [1, 'dst', 2, 'src'], ...closingEqualities],
    initialRows: [],
    updates: createSlidingWindowUpdates(size, (id) => ({
      table: 'edge',
      cells: [id, drawSkewed(random, vertexCount), drawSkewed(random, vertexCount)],
    })),
  };
}

export const DIMENSION_TABLES: readonly string[] = ['a', 'b', 'c'];
export const STAR_SCHEMA = { keys: 1000, rowsPerKey: 8, rareMatchFraction: 0.002 };

/** A fact stream joined to three dimension tables. In phase i, dimension i matches almost no new fact. */
export function createDriftingStarStream(phaseUpdates: number, window: number, random: Random): Stream {
  const { keys, rowsPerKey, rareMatchFraction } = STAR_SCHEMA;
  return {
    tables: {
      fact: ['id', ...DIMENSION_TABLES],
      ...Object.fromEntries(DIMENSION_TABLES.map((dimension) => [dimension, ['id', 'k']])),
    },
    aliases: ['fact', ...DIMENSION_TABLES],
    equalities: DIMENSION_TABLES.map((dimension, dimensionIndex) => [0, dimension, dimensionIndex + 1, 'k']),
    initialRows: DIMENSION_TABLES.flatMap((dimension) =>
      createTableRows(dimension, keys * rowsPerKey, (id) => [id % keys]),
    ),
    updates: createSlidingWindowUpdates(
      { updates: phaseUpdates * DIMENSION_TABLES.length, window },
      (id, position) => {
        const hasNoMatch = (dimension: number): boolean =>
          dimension === Math.floor(position / phaseUpdates) && random() >= rareMatchFraction;
        return {
          table: 'fact',
          cells: [
            id,
            ...DIMENSION_TABLES.map(
              (_, dimension) => Math.floor(random() * keys) + (hasNoMatch(dimension) ? keys : 0),
            ),
          ],
        };
      },
    ),
  };
}

/** Writes `stream` as AJOSC's five input files in a temporary directory, and runs `callback` on them. */
export async function withAjoscFiles<Result>(
  stream: Stream,
  callback: (files: AjoscFiles) => Promise<Result>,
): Promise<Result> {
  const names = Object.keys(stream.tables);
  const lines: Record<keyof AjoscFiles, readonly (string | number)[]> = {
    schema: Object.entries(stream.tables).map(([name, columns]) =>
      [name, columns.length, ...columns].join(' '),
    ),
    query: [
      names.length,
      names.join(' '),
      stream.aliases.length,
      ...stream.aliases.map((table, alias) => `${alias} ${table}`),
      ...stream.equalities.map((equality) => equality.join(' ')),
    ],
    static: stream.initialRows.map(({ table, cells }) => `${table} ${cells},`),
    dynamic: stream.updates.map(({ isInsert, table, cells }) => `${Number(isInsert)} ${table} ${cells},`),
    keys: names.map((name) => `${name} 1 id`),
  };
  const directory = await mkdtemp(join(tmpdir(), 'hifun-stream-'));
  try {
    const files = Object.fromEntries(AJOSC_FILES.map((name) => [name, join(directory, name)])) as AjoscFiles;
    for (const name of AJOSC_FILES)
      await writeFile(files[name], lines[name].map((line) => `${line}\n`).join(''));
    return await callback(files);
  } finally {
    await rm(directory, { recursive: true, force: true });
  }
}
