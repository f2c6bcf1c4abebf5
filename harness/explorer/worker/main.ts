import { isDeepStrictEqual } from 'node:util';
import type { Dataset } from '../../catalog/dataset.ts';
import type { Resources } from '../../common/resources.ts';
import { sendToParent, serveParent } from '../../common/serve-parent.ts';
import { attachViews } from '../../ingest/views.ts';
import { type Client, connect } from '../../router/client.ts';
import { resolvePolicy } from '../../router/policy.ts';
import { selectEditorQuery } from '../editor-queries.ts';
import { toErrorView } from '../error-view.ts';
import { answerProgressively, explainAndRun } from './answers.ts';
import type { Job, JobChannel, WorkerMessage, WorkerRequest } from './job.ts';
import { runRace } from './race.ts';

/** One set of engines at a time, so that memory does not grow with the datasets visited. */
let cachedClient: Client | undefined;
let abortController = new AbortController();

async function getClient({ dataset, policy: options }: Job, resources?: Resources): Promise<Client> {
  const policy = await resolvePolicy(options);
  // Any client can run a whole query on a forced engine, so reuse the cached one, whose engines are warm.
  if (
    cachedClient?.dataset.fingerprint === dataset.fingerprint &&
    cachedClient.dataset.folder === dataset.folder &&
    isDeepStrictEqual(getQueryDefinitions(cachedClient.dataset), getQueryDefinitions(dataset)) &&
    (policy.engine || isDeepStrictEqual(policy.engines, cachedClient.router.engines))
  )
    return cachedClient.withPolicy(policy);
  await cachedClient?.close();
  cachedClient = await connect(dataset, { ...options, resources });
  return cachedClient;
}

/** The parts of a descriptor that can change while the data stays the same. */
function getQueryDefinitions({ propertyGraph, viewScripts }: Dataset): unknown {
  return [propertyGraph, viewScripts];
}

async function runJob(job: Job, channel: JobChannel, resources?: Resources): Promise<void> {
  await attachViews(job.dataset);
  const query = await selectEditorQuery(job, job.dataset);
  if (job.action === 'progressive') return answerProgressively(job.dataset, query, channel, resources);
  const client = await getClient(job, resources);
  await explainAndRun(client, query, channel);
  const { router, policy } = client;
  if (job.action === 'race' && policy.engine === undefined) {
    await channel.emit({ race: await runRace(router, query, policy.strategy, channel) });
  }
}

async function handleRequest(request: WorkerRequest): Promise<WorkerMessage | undefined> {
  if (request === 'cancel') return void abortController.abort();
  abortController = new AbortController();
  const channel: JobChannel = { emit: sendToParent, signal: abortController.signal };
  await runJob(request.job, channel, request.resources).catch((error: unknown) =>
    channel.emit({ error: toErrorView(error) }),
  );
  return 'done';
}

serveParent(handleRequest, () => {
  abortController.abort();
  return cachedClient?.close();
});
