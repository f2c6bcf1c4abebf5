import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type Batch, createBatchFromRows } from '../../../common/batch.ts';
import { ChildProcess } from '../../../common/child-process.ts';
import { HifunError } from '../../../common/errors.ts';
import { createSeededRandom } from '../../../common/random.ts';
import { STRING } from '../../../common/values.ts';
import { parseJsonBinding, type Row } from '../../../federation/terms.ts';
import { ExpectedAnswer } from '../../measure/answers/expected-answer.ts';
import { type BenchmarkCase, timeBenchmarkCases } from '../../measure/protocol.ts';
import { reportProgress, type StudyContext } from '../study.ts';
import type { FederationData, FederationSettings, Traffic } from './data.ts';
import { createStore, formatFederationDescription } from './endpoint-server.ts';
import type { StoreRequest } from './stores-main.ts';
import { HIFUN_SYSTEMS, loadComunica } from './systems.ts';
import { generateStores, QUERIES } from './workload.ts';

const STOP_TIMEOUT_MS = 1000;

export async function collectFederation(
  context: StudyContext,
  { people, delaysMs }: FederationSettings,
): Promise<FederationData> {
  const { seed, protocol } = context.run.info.manifest;
  const peer = process.env.HIFUN_COMUNICA ? loadComunica(process.env.HIFUN_COMUNICA) : undefined;
  const systems = peer ? [...HIFUN_SYSTEMS, peer] : HIFUN_SYSTEMS;
  const referenceStore = createStore(generateStores(seed, people).join('\n'));
  const directory = await mkdtemp(join(tmpdir(), 'hifun-federation-'));
  const storeProcess = new ChildProcess(import.meta.url, 'stores-main');
  const series: FederationData['series'][number][] = [];
  try {
    const urls = await storeProcess.sendRequest<string[]>({ seed, people } satisfies StoreRequest);
    const file = join(directory, 'federation.ttl');
    await writeFile(file, formatFederationDescription(Object.fromEntries(urls.map((url) => [url, url]))));
    for (const delayMs of delaysMs) {
      for (const { id, shape, text } of QUERIES) {
        await reportProgress(context, `${id}, with ${delayMs} ms of delay`);
        const { head, results } = JSON.parse(
          referenceStore.query(text, { results_format: 'json' }) as string,
        );
        const expected = new ExpectedAnswer(
          createBindingBatch(
            head.vars,
            results.bindings.map((binding: never) => parseJsonBinding(binding)),
          ),
          text.includes('ORDER BY'),
        );
        const runs = systems.map((): (Traffic & { firstMs?: number })[] => []);
        let latestRun = {};
        // The store process counts requests and rows. Read its counters between runs, outside the timed section.
        const collectTraffic = async (): Promise<void> => {
          const traffic = await storeProcess.sendRequest<Traffic>({ delayMs } satisfies StoreRequest);
          Object.assign(latestRun, traffic);
        };
        const benchmarkCases = systems.map(
          async ({ name, connect }, index): Promise<BenchmarkCase<() => Row[]>> => {
            const client = await connect(file, urls);
            return {
              group: id,
              async before(): Promise<void> {
                await collectTraffic();
                context.signal?.throwIfAborted();
                latestRun = runs[index][runs[index].push({ requests: 0, rows: 0 }) - 1];
              },
              run({ signal }): Promise<() => Row[]> {
                const [run, startMs] = [runs[index][runs[index].length - 1], performance.now()];
                return client(
                  text,
                  () => {
                    run.firstMs ??= performance.now() - startMs;
                  },
                  signal,
                );
              },
              after(getRows): undefined {
                if (expected.compare(createBindingBatch(head.vars, getRows())) !== 'wrong') return undefined;
                throw new HifunError(
                  'wrong_answer',
                  `${name}'s answer to ${id} differs from that of a single store with all the data`,
                );
              },
            };
          },
        );
        const timings = await timeBenchmarkCases(
          await Promise.all(benchmarkCases),
          protocol,
          createSeededRandom(seed, id, delayMs),
        );
        await collectTraffic();
        for (const [index, { name }] of systems.entries()) {
          const samples = timings[index].samples.map((sample, sampleIndex) => ({
            firstMs: sample.ms,
            ...runs[index][sampleIndex],
            ...sample,
          }));
          series.push({
            query: id,
            shape,
            delayMs,
            system: name,
            answerRows: results.bindings.length,
            samples,
          });
        }
      }
    }
    return { triples: referenceStore.size, peerVersion: peer?.version ?? null, series };
  } finally {
    await storeProcess.stop(STOP_TIMEOUT_MS);
    await rm(directory, { recursive: true });
  }
}

function createBindingBatch(variables: readonly string[], rows: readonly Row[]): Batch {
  const schema = variables.map((name) => ({ name, type: STRING }));
  return createBatchFromRows(
    schema,
    rows.map((row) => variables.map((name) => row[`?${name}`] ?? null)),
  );
}
