import { groupBy } from '../../common/group-by.ts';
import type { DuckDBSession } from '../../duckdb/session.ts';
import { formatStringList } from '../readers/scan-sql.ts';
import type { TypeCandidate } from './type-candidates.ts';

/** The number of strings that a type candidate cannot convert, and the minimum of them. */
interface CastFailures {
  readonly count: number;
  readonly least?: string;
}

/** Returns the failures by column and candidate. Columns whose candidates have the same SQL share one statement. */
export async function countCastFailures(
  session: DuckDBSession,
  columns: readonly { readonly texts: readonly string[]; readonly candidates: readonly TypeCandidate[] }[],
): Promise<CastFailures[][]> {
  const failures = columns.map(({ candidates }) => candidates.map((): CastFailures => ({ count: 0 })));
  const trials = columns.flatMap(({ candidates }, column) =>
    candidates.map(({ convert }, candidateIndex) => ({
      column,
      reading: candidateIndex,
      sql: convert('text'),
    })),
  );
  for (const [sql, trialGroup] of groupBy(trials, (trial) => trial.sql)) {
    const texts = trialGroup.flatMap(({ column }) => columns[column].texts);
    const trialIndexes = trialGroup.flatMap(({ column }, trial) => columns[column].texts.map(() => trial));
    const results = await session.records<CastFailures & { trial: number }>(
      `WITH seen AS (SELECT unnest(${formatStringList(texts)}) AS text, unnest('[${trialIndexes}]'::INTEGER[]) AS trial)
       SELECT trial, count(*) AS count, min(text) AS least FROM seen WHERE ${sql} IS NULL GROUP BY trial`,
    );
    for (const { trial, ...trialFailures } of results)
      failures[trialGroup[trial].column][trialGroup[trial].reading] = trialFailures;
  }
  return failures;
}
