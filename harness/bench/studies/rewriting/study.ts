import type { FromSchema } from 'json-schema-to-ts';
import type { Batch } from '../../../common/batch.ts';
import { HifunError } from '../../../common/errors.ts';
import { createSeededRandom } from '../../../common/random.ts';
import { parseQueries } from '../../../frontend/query.ts';
import { getSharedSets, runSharedSets } from '../../../modes/rewriting/query-set.ts';
import { type RewriteOptions, RULES, type Rule } from '../../../modes/rewriting/rules.ts';
import { type Client, connect } from '../../../router/client.ts';
import { ExpectedAnswer } from '../../measure/answers/expected-answer.ts';
import { type BenchmarkCase, timeBenchmarkCases } from '../../measure/protocol.ts';
import { reportProgress, type Study, type StudyContext } from '../study.ts';
import { createRewritingSection, type RewritingCase } from './section.ts';

const COUNT_LIST_SCHEMA = {
  type: 'array',
  items: { type: 'integer', minimum: 2, maximum: 1_000_000_000 },
  minItems: 1,
  maxItems: 20,
  uniqueItems: true,
} as const;

const SETTINGS = {
  type: 'object',
  additionalProperties: false,
  properties: {
    rows: {
      ...COUNT_LIST_SCHEMA,
      description: 'The sizes of the table that the queries group.',
      default: [100_000, 1_000_000],
    },
    keys: {
      ...COUNT_LIST_SCHEMA,
      description: 'The numbers of distinct keys at each size.',
      default: [32, 1024, 32_768],
    },
  },
} as const;

/** Measures each rewriting rule's speedup on five queries, and whether cost-based selection achieves it. */
export const rewritingStudy: Study<FromSchema<typeof SETTINGS>, RewritingCase[]> = {
  settings: SETTINGS,
  standalone: true,

  async collect(context, settings): Promise<RewritingCase[]> {
    const { openSalesDataset, QUERY_SETS } = await import('./workload.ts');
    const { sql: engine, settings: engineSettings } = context.run.info.manifest.engines;
    const cases: RewritingCase[] = [];
    for (const rows of settings.rows) {
      for (const keys of settings.keys) {
        const dataset = await openSalesDataset(context, rows, keys);
        const client = await connect(dataset, {
          engine,
          resources: context.resources,
          settings: engineSettings,
        });
        try {
          for (const rule of RULES) {
            await reportProgress(context, `${rule} on ${rows} rows with ${keys} keys`);
            cases.push({
              rule,
              rows,
              keys,
              ...(await timeQuerySet(context, client, rule, QUERY_SETS[rule])),
            });
          }
        } finally {
          await client.close();
        }
      }
    }
    return cases;
  },

  present: createRewritingSection,
};

async function timeQuerySet(
  { run }: StudyContext,
  client: Client,
  rule: Rule,
  text: string,
): Promise<Pick<RewritingCase, 'off' | 'on' | 'byCost' | 'chosen'>> {
  const queries = await parseQueries(text, `${rule}.hifun`);
  const expected: ExpectedAnswer[] = [];
  for (const query of queries) {
    expected.push(new ExpectedAnswer((await client.router.runUnoptimized(query, 'duckdb')).batch, false));
  }
  const appliedRules = new Map<RewriteOptions, Rule[]>();
  // Each case has its own group, so that the protocol repeats the slower cases as often as the fastest.
  const createBenchmarkCase = (options: RewriteOptions, index: number): BenchmarkCase<Batch[]> => ({
    group: String(index),
    async run(limits): Promise<Batch[]> {
      const sharedAnswers = await runSharedSets(client, queries, options, limits);
      const plannedCount = options.force
        ? queries.length
        : getSharedSets(client, queries, options).flatMap((set) => set.queries).length;
      if (sharedAnswers.size < plannedCount)
        throw new HifunError('engine_failed', `the statement of ${rule} failed`);
      appliedRules.set(options, [
        ...new Set([...sharedAnswers.values()].flatMap(({ sharing }) => sharing.rules)),
      ]);
      const batches: Batch[] = [];
      for (const query of queries)
        batches.push((sharedAnswers.get(query) ?? (await client.answer(query, limits))).batch);
      return batches;
    },
    after(batches): undefined {
      if (batches.every((batch, queryIndex) => expected[queryIndex].compare(batch) !== 'wrong'))
        return undefined;
      throw new HifunError('wrong_answer', `the queries of ${rule} gave another answer than they do alone`);
    },
  });
  const optionVariants: RewriteOptions[] = [{ rules: [] }, { rules: [rule], force: true }, {}];
  const { protocol, seed } = run.info.manifest;
  const [off, on, byCost] = await timeBenchmarkCases(
    optionVariants.map(createBenchmarkCase),
    protocol,
    createSeededRandom(seed, 'rewriting', rule),
  );
  return { off, on, byCost, chosen: appliedRules.get(optionVariants[2]) ?? [] };
}
