import type { ParsedQuery } from '../../frontend/parsed-query.ts';
import { getSharedSets, type SetAnswer, type SharedSet } from '../../modes/rewriting/query-set.ts';
import type { RewriteOptions } from '../../modes/rewriting/rules.ts';
import type { Client } from '../../router/client.ts';
import type { PrintedAnswer } from '../output/answer-writer.ts';

/** Calls `execute` once or repeatedly, and returns the last result and the elapsed time to report. */
export type Timer = <Result>(
  execute: () => Promise<Result>,
  getElapsedMs: (result: Result) => number,
) => Promise<{ last: Result; elapsedMs: number }>;

/** Creates a lookup of rewritten queries' answers. A query set runs on the first request for one of its queries. */
export function createSharedAnswerProvider(
  client: Client,
  queries: readonly ParsedQuery[],
  options: RewriteOptions,
  timer: Timer,
): (query: ParsedQuery) => Promise<PrintedAnswer | undefined> {
  const pendingSets = new Set(getSharedSets(client, queries, options));
  const answersByQuery = new Map<ParsedQuery, PrintedAnswer>();
  const executeSet = async (set: SharedSet): Promise<void> => {
    const sumElapsedMs = (answers: Map<ParsedQuery, SetAnswer>): number =>
      [...answers.values()].reduce((sum, { elapsedMs }) => sum + elapsedMs, 0);
    let hasFailed = false;
    let fallbackAnswer: SetAnswer | undefined;
    const { last, elapsedMs } = await timer(async () => {
      const answers = await set.answer();
      hasFailed ||= answers.size === 0;
      fallbackAnswer ??= [...answers.values()].find(({ fallback }) => fallback);
      return answers;
    }, sumElapsedMs);
    // A failed repetition has no valid time for the median, so the caller runs each query separately.
    if (hasFailed) return;
    for (const [query, answer] of last) {
      const { batch, sharing } = answer;
      const { engines, fallbacks, fallback } = fallbackAnswer ?? answer;
      answersByQuery.set(query, {
        queryId: query.id,
        schema: batch.schema,
        batches: [batch],
        elapsedMs: () => elapsedMs / last.size,
        getExecution: () => ({ engines, fallbacks, fallback }),
        sharing: { rules: sharing.rules, queryIds: [...last.keys()].map(({ id }) => id), elapsedMs },
      });
    }
  };
  return async (query) => {
    const set = [...pendingSets].find((candidate) => candidate.queries.includes(query));
    if (set && pendingSets.delete(set)) await executeSet(set);
    const answer = answersByQuery.get(query);
    answersByQuery.delete(query);
    return answer;
  };
}
