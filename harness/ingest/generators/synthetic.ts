import { withSession } from '../../duckdb/session.ts';
import { checkScale, type Generator } from './generator.ts';
import { HASH32_MACRO, SqlRandom } from './sql-random.ts';
import { writeTable } from './write-table.ts';

/** The minimum row count of a scaled table, so that joins have matches at the smallest scale. */
const MIN_ROWS = 16;

const SECONDS_IN_FIVE_YEARS = 1826 * 86_400;

export const COUNTRIES = ['US', 'IN', 'BR', 'DE', 'JP', 'GB', 'FR', 'MX', 'NG', 'ID', 'ES', 'CA', 'PL', 'GR'];

/** Returns a SELECT for each table. `scaleRowCount` converts a row count at scale 1 to the requested scale. */
export type SelectFactory = (
  random: SqlRandom,
  scaleRowCount: (rows: number) => number,
) => Record<string, string>;

/** A generator that streams each table from DuckDB to Parquet, so that memory does not grow with the scale. */
export function createSyntheticGenerator(
  subject: string,
  version: number,
  createSelects: SelectFactory,
): Generator {
  return {
    version,
    getProvenance: ({ scale, seed }) =>
      `Synthetic ${subject}, generated at scale ${scale} with seed ${seed}.`,
    async generate(directory, { scale, seed }, { resources, onProgress }): Promise<void> {
      checkScale(scale);
      const selects = createSelects(new SqlRandom(seed), (rows) =>
        Math.max(MIN_ROWS, Math.round(rows * scale)),
      );
      await withSession(
        async (session) => {
          await session.run(HASH32_MACRO);
          for (const [table, select] of Object.entries(selects)) {
            onProgress?.(`Generating ${table}`);
            await writeTable(session, directory, table, select);
          }
        },
        { resources },
      );
    },
  };
}

/** A relation whose column `id` counts from 1. */
export function formatIdRange(count: number): string {
  return `range(1, ${count + 1}) AS numbered(id)`;
}

/** SQL for the timestamp of event `row`, with `count` events evenly spaced over 2020 to 2024. */
export function formatEventTime(count: number, row = 'id'): string {
  return `(TIMESTAMP '2020-01-01' + to_seconds((${row} - 1) * ${SECONDS_IN_FIVE_YEARS} // ${count}))`;
}
