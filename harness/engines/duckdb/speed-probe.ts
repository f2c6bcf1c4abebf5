import { getDefaultResources } from '../../common/resources.ts';
import { DuckDBSession } from '../../duckdb/session.ts';
import type { SpeedProbe } from '../engine.ts';

const JOIN_AND_GROUP = `
  SELECT max(total) FROM (
    SELECT sum(fact.n) AS total
    FROM range(300000) fact(n) JOIN range(50000) dimension(n) ON fact.n * 7919 % 50000 = dimension.n
    GROUP BY dimension.n % 5000)`;

/** Plans and runs a hash join and a grouping. */
export async function openSpeedProbe(): Promise<SpeedProbe> {
  const session = await DuckDBSession.open({ resources: { ...getDefaultResources(), threads: 1 } });
  return { run: () => session.run(JOIN_AND_GROUP), close: () => session.close() };
}
