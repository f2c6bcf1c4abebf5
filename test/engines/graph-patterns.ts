// Checks of pattern recovery that both Cypher engines pass. HIFUN_TEST_SEED and HIFUN_TEST_QUERIES run a longer search.
import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Dataset } from '../../harness/catalog/dataset.ts';
import { jsonRowsOf } from '../../harness/common/batch.ts';
import type { NativeDatabase, NativeParameters } from '../../harness/engines/native.ts';
import { parseCypherQueries } from '../../harness/frontend/cypher/read.ts';
import { ValueResolver } from '../../harness/frontend/parameters/resolver.ts';
import { openDataset } from '../../harness/ingest/open-dataset.ts';
import { optimize } from '../../harness/optimizer/optimize.ts';
import { generatePatternQueries } from '../support/random-patterns/queries.ts';
import { EngineUnderTest } from './suite/engine-under-test.ts';

const SEED = Number(process.env.HIFUN_TEST_SEED ?? 1);
const QUERY_COUNT = Number(process.env.HIFUN_TEST_QUERIES ?? 12);

/** Which rows of the table `link` to keep. It is stored as relationships only if every endpoint is a vertex. */
const LINK_FILTERS: Record<string, (source: string, target: string) => boolean> = {
  'dangling edges': () => true,
  'self-loops': (source, target) => /^[0-6]{2}$/.test(source + target),
  neither: (source, target) => /^[0-6]{2}$/.test(source + target) && source !== target,
};

export function openRandomGraph(variant = 'neither') {
  const { descriptor } = generatePatternQueries(SEED, 0);
  const file = join(descriptor, '..', 'link.csv');
  const [header, ...rows] = `${readFileSync(file, 'utf8')}3,3,R,1\n7,0,R,1\n0,1,R,2\n1,2,R,0\n2,0,R,`.split(
    '\n',
  );
  const keptRows = rows.filter((row) => LINK_FILTERS[variant](...(row.split(',') as [string, string])));
  writeFileSync(file, [header, ...keptRows].join('\n'));
  return openDataset(descriptor);
}

export function bindCypher(text: string, dataset: Dataset, parameters = {}) {
  return parseCypherQueries(text, 'test.cypher')[0].bind(dataset, new ValueResolver(parameters));
}

/** Returns the rows of a native statement, as JSON values. */
export async function queryNatively(
  database: NativeDatabase,
  text: string,
  parameters: NativeParameters = new Map(),
) {
  return jsonRowsOf(await database.query(text, parameters, [], {}));
}

export function defineGraphPatternTests(engine: string) {
  const texts = readFileSync(new URL('graph-patterns.cypher', import.meta.url), 'utf8')
    .split('\n')
    .filter((line) => /^[A-Z]/.test(line));

  for (const [index, variant] of Object.keys(LINK_FILTERS).entries()) {
    describe(`${engine} on a graph with ${variant === 'neither' ? 'no dangling edge or self-loop' : variant}`, () => {
      let dataset: Promise<Dataset>;
      const open = () => (dataset ??= openRandomGraph(variant));
      const [subject, reference] = [engine, 'reference'].map((name) => new EngineUnderTest(name, open));
      /** Returns the texts that the engine declined. */
      const checkQueries = async (queries: string[], parameters = {}) => {
        const [declined, failures]: string[][] = [[], []];
        for (const text of queries) {
          const plan = bindCypher(text, subject.dataset, parameters);
          await subject.checkAnswer(optimize(plan, subject.dataset), await reference.runPlan(plan)).then(
            (isSupported) => isSupported || declined.push(text),
            (error) => failures.push(`${text}\n  ${error.message.slice(0, 300)}`),
          );
        }
        assert.ok(failures.length === 0, failures.join('\n'));
        return declined;
      };

      it('equals the reference on random patterns', async () => {
        const { queries } = generatePatternQueries(3 * SEED + index, QUERY_COUNT);
        const declined = await checkQueries(queries.map(({ text }) => text));
        assert.ok(declined.length <= 0.4 * QUERY_COUNT, declined.join('\n'));
      });

      if (variant !== 'neither') return;
      it('equals the reference on each listed query, for several parameter values', async () => {
        assert.deepEqual(await checkQueries(texts, { uid: 0, text: 'a', ratio: 0.5, uids: [1, 2] }), []);
        const parameterized = texts.filter((text) => text.includes('$'));
        // By its third run a statement reuses its prepared plan.
        for (const uid of [1, 2, 5])
          assert.deepEqual(
            await checkQueries(parameterized, { uid, text: `${uid}' \\`, ratio: uid, uids: [uid] }),
            [],
          );
      });
    });
  }
}
