import { median } from 'simple-statistics';
import type { Resources } from '../../../common/resources.ts';
import { DuckDBSession } from '../../../duckdb/session.ts';

/** DuckDB gives a thread one row group at a time. */
const ROW_GROUP_ROWS = 122_880;
const RUN_COUNT = 5;

/**
 * Returns a function that times a fixed query of about 1 ms. The query uses all threads, so other CPU load slows it.
 */
export async function openCalibration(resources: Resources): Promise<() => Promise<number>> {
  const session = await DuckDBSession.open({ resources });
  await session.run(
    `CREATE TABLE numbers AS FROM range(${2 * ROW_GROUP_ROWS * resources.threads}) AS numbers(n)`,
  );
  const statement = await session.prepare('SELECT max(hash(n)) FROM numbers');
  const runCalibration = async (): Promise<number> => {
    const times: number[] = [];
    while (times.length < RUN_COUNT) {
      const startTime = performance.now();
      await session.fetch(statement);
      times.push(performance.now() - startTime);
    }
    return median(times);
  };
  await runCalibration();
  return runCalibration;
}
