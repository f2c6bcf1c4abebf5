import { HifunError } from '../../common/errors.ts';
import type { ParsedQuery } from '../../frontend/parsed-query.ts';
import type { AnswerWriter } from '../output/answer-writer.ts';

/** Runs `work` on each query. A failure is reported and sets the exit code, and the other queries still run. */
export async function forEachQuery<Query extends Pick<ParsedQuery, 'id' | 'template'>>(
  queries: readonly Query[],
  writer: Pick<AnswerWriter, 'fail'>,
  work: (query: Query) => Promise<void>,
): Promise<void> {
  // An error in a statement recurs for each parameter set.
  const locatedMessages = new Set<string>();
  for (const query of queries) {
    try {
      await work(query);
    } catch (error) {
      if (!(error instanceof HifunError)) throw error;
      await writer.fail?.(query.id, error);
      if (!locatedMessages.has(error.message))
        console.error(`hifun: query ${JSON.stringify(query.id)}: ${error.message}`);
      if (query.template && error.place?.line !== undefined) locatedMessages.add(error.message);
      process.exitCode = Math.max(Number(process.exitCode ?? 0), error.exitCode);
    }
  }
}
