import { getUsedParameters } from '../../frontend/parameters/resolver.ts';
import type { ParsedQuery } from '../../frontend/parsed-query.ts';
import { type Client, type ExecutionSummary, summarizeExecution } from '../../router/client.ts';
import type { PrintedAnswer } from '../output/answer-writer.ts';
import { createAnswerWriter } from '../output/create-writer.ts';
import { hasParameterSets, readQueriesFromFlags } from '../query-source.ts';
import { getRewriteOptions } from '../rewrite-flags.ts';
import { withClient } from '../with-client.ts';
import type { QueryFlags } from './flags.ts';
import { forEachQuery } from './for-each-query.ts';
import type { Timer } from './shared-answers.ts';

const WARM_UP_COUNT = 2;

export async function printAnswers(file: string | undefined, flags: QueryFlags): Promise<void> {
  const rewriteOptions = getRewriteOptions(flags);
  const queries = await readQueriesFromFlags(file, flags);
  const writer = await createAnswerWriter(flags);
  const { repeat } = flags;
  const timer = repeat ? createWarmMedianTimer(repeat) : timeOnce;
  await withClient(flags, queries.length === 1 && !repeat, async (client) => {
    const getSharedAnswer =
      queries.length > 1 && !hasParameterSets(queries)
        ? (await import('./shared-answers.ts')).createSharedAnswerProvider(
            client,
            queries,
            rewriteOptions,
            timer,
          )
        : undefined;
    await forEachQuery(queries, writer, async (query) => {
      const answer =
        (await getSharedAnswer?.(query)) ??
        (await (repeat ? executeRepeatedly(client, query, timer) : executeStreaming(client, query)));
      await writer.write({ ...answer, parameters: getUsedParameters(query) });
      const { engines, fallback, switches = [] } = answer.getExecution?.() ?? {};
      for (const attempt of switches.filter(({ reason }) => reason === 'late')) {
        console.error(
          `hifun: query ${JSON.stringify(query.id)}: ${attempt.engines} ran beyond its predicted time and was abandoned after ${Math.round(attempt.elapsedMs)} ms, which the time includes`,
        );
      }
      if (fallback) {
        console.error(
          `hifun: query ${JSON.stringify(query.id)}: ${fallback.engine} declined at run time, so ${engines} ran the whole query, and the time includes both: ${fallback.reason}`,
        );
      }
    });
  });
}

const timeOnce: Timer = async (execute, getElapsedMs) => {
  const last = await execute();
  return { last, elapsedMs: getElapsedMs(last) };
};

export function createWarmMedianTimer(repeatCount: number): Timer {
  return async (execute, getElapsedMs) => {
    const { median } = await import('simple-statistics');
    let last = await execute();
    const times: number[] = [];
    for (let run = 1; run < WARM_UP_COUNT + repeatCount; run++) {
      last = await execute();
      if (run >= WARM_UP_COUNT) times.push(getElapsedMs(last));
    }
    return { last, elapsedMs: median(times) };
  };
}

async function executeRepeatedly(client: Client, query: ParsedQuery, timer: Timer): Promise<PrintedAnswer> {
  // A fallback in any round is reported, because the median may include it.
  let fallbackExecution: ExecutionSummary | undefined;
  const { last, elapsedMs } = await timer(
    async () => {
      const answer = await client.answer(query);
      if (answer.fallback) fallbackExecution = summarizeExecution(answer);
      return answer;
    },
    (answer) => answer.elapsedMs,
  );
  return {
    queryId: query.id,
    schema: last.batch.schema,
    batches: [last.batch],
    elapsedMs: () => elapsedMs,
    getExecution: () => fallbackExecution ?? summarizeExecution(last),
  };
}

async function executeStreaming(client: Client, query: ParsedQuery): Promise<PrintedAnswer> {
  return { queryId: query.id, ...(await client.stream(query)) };
}
