// PGlite, which is PostgreSQL compiled to WebAssembly, as a SQL engine. It needs `npm install @electric-sql/pglite`.
import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { compilePostgresQuery, loadPostgresDataset, POSTGRES_SUPPORT } from 'hifun-bench';

/** PGlite blocks its thread and cannot be interrupted, so it runs in a worker, which a cancellation terminates. */
function startWorker(snapshot) {
  const worker = new Worker(new URL('./pglite-worker.mjs', import.meta.url), {
    execArgv: [],
    workerData: { snapshot, pgliteUrl: import.meta.resolve('@electric-sql/pglite') },
  });
  return {
    terminate: () => worker.terminate(),
    async send(request, signal) {
      worker.postMessage(request);
      const [{ result, error }] = await once(worker, 'message', { signal });
      if (error) throw Object.assign(new Error(error.message), error);
      return result;
    },
  };
}

async function openPglite(dataset, { resources }) {
  let worker = startWorker();
  const driver = {
    execute: (text) => worker.send({ method: 'execute', text }),
    copyCsv: (table, file) => worker.send({ method: 'copyCsv', table, file }),
  };
  let indexMs, version, snapshot;
  try {
    ({ indexMs } = await loadPostgresDataset(driver, dataset, resources));
    [[version]] = await worker.send({ method: 'query', text: 'SHOW server_version' });
    snapshot = await worker.send({ method: 'createSnapshot' });
  } catch (error) {
    await worker.terminate();
    throw error;
  }

  async function runQuery(plan, context, isRetry = false) {
    const { signal } = context;
    const { text, values, parseRows, convertError } = await compilePostgresQuery(plan, dataset, context, isRetry);
    signal?.throwIfAborted();
    let rows;
    try {
      rows = await worker.send({ method: 'query', text, values }, signal);
    } catch (error) {
      if (signal?.aborted) {
        // Restarts before rejecting, so that the next query's time does not include the restart.
        await worker.terminate();
        worker = startWorker(snapshot);
        await driver.execute('SELECT 1');
        throw signal.reason;
      }
      const failure = convertError(error);
      if (failure) throw failure;
      return runQuery(plan, context, true);
    }
    return parseRows(rows);
  }

  // PGlite has one connection, so overlapping calls are queued.
  let queue = Promise.resolve();
  return {
    version,
    indexMs,
    async *execute(plan, context) {
      const result = queue.then(() => runQuery(plan, context));
      queue = result.catch(() => {});
      yield await result;
    },
    close: () => worker.terminate(),
  };
}

/** @type {import('hifun-bench').EngineDefinition} */
const pglite = {
  role: 'sql',
  ...POSTGRES_SUPPORT,
  getStatements: async (plan, dataset) => [(await compilePostgresQuery(plan, dataset)).text],
  open: openPglite,
};

export default { engines: { pglite } };
