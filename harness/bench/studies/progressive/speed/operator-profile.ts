import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Dataset } from '../../../../catalog/dataset.ts';
import { quoteString } from '../../../../common/sql-text.ts';
import type { DuckDBSession } from '../../../../duckdb/session.ts';
import type { ParsedQuery } from '../../../../frontend/parsed-query.ts';
import type { StatementRunner } from '../../../../modes/progressive/statements.ts';
import type { StudyContext } from '../../study.ts';
import { collectSnapshots } from '../runs.ts';
import { OPERATORS, type OperatorTimes } from '../time-breakdown.ts';

/** DuckDB's JSON profile of one statement. Times are in seconds. */
type Profile = Partial<Record<(typeof PLANNING_PHASES)[number], { total_time: number }>> & {
  operator?: Operator[];
};
type Operator = { type: string; timing: number; children?: Operator[] };

const PLANNING_PHASES = ['parser', 'planner', 'optimizer', 'physical_planner'] as const;

/** A whole progressive run under DuckDB's profiler. */
export async function profileOperators(
  context: StudyContext,
  dataset: Dataset,
  query: ParsedQuery,
): Promise<OperatorTimes> {
  const operatorMs = Object.fromEntries(OPERATORS.map(({ name }) => [name, 0])) as OperatorTimes;
  const addOperatorTime = ({ type, timing, children = [] }: Operator): void => {
    operatorMs[OPERATORS.find(({ types }) => types?.test(type))?.name ?? 'other'] += timing * 1000;
    children.forEach(addOperatorTime);
  };
  const recordProfile = async <Result>(file: string, statement: Promise<Result>): Promise<Result> => {
    const result = await statement;
    const profile: Profile = JSON.parse(await readFile(file, 'utf8'));
    for (const phase of PLANNING_PHASES) operatorMs.planning += (profile[phase]?.total_time ?? 0) * 1000;
    profile.operator?.forEach(addOperatorTime);
    return result;
  };
  const instrument = async (session: DuckDBSession): Promise<StatementRunner> => {
    const file = join(dataset.folder, `profile-${crypto.randomUUID()}.txt`);
    await session.run(
      `SET profiling_output = ${quoteString(file)}; SET profiling_coverage = 'ALL'; SET enable_profiling = 'json'`,
    );
    return {
      run: (sql) => recordProfile(file, session.run(sql)),
      fetch: (sql) => recordProfile(file, session.fetch(sql)),
      records: (sql) => recordProfile(file, session.records(sql)),
    };
  };
  await collectSnapshots(context, dataset, query, { instrument });
  return operatorMs;
}
