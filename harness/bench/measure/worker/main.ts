import { glob } from 'tinyglobby';
import { getErrorMessage, HifunError } from '../../../common/errors.ts';
import { serveParent } from '../../../common/serve-parent.ts';
import type { Endpoint } from '../../../engines/server/connect.ts';
import { mergeEngineSettings } from '../../../engines/server/server.ts';
import { queriesOf } from '../../../frontend/query.ts';
import { attachViews } from '../../../ingest/views.ts';
import { loadPinnedPlugin } from '../../../router/plugins/load.ts';
import { type Policy, resolvePolicy } from '../../../router/policy.ts';
import { Registry } from '../../../router/registry.ts';
import { Router } from '../../../router/router.ts';
import type { Strategy } from '../../../router/strategies/strategy.ts';
import type { EngineLoad, QueryMeasurement } from '../samples.ts';
import { listEngineNames } from '../schedules.ts';
import { openCalibration } from './calibration.ts';
import type { WorkerContext } from './context.ts';
import { createHeartbeatWriter } from './heartbeat.ts';
import type { WorkerReply, WorkerRequest } from './messages.ts';
import { NativeDatabases } from './native-tasks.ts';
import { countRows, LARGE_DATA_VERIFIER, QueryBenchmark } from './query-benchmark.ts';

/** Work between tasks, such as comparing results, counts as a hang after this multiple of `timeoutMs`. */
const VERIFICATION_TIMEOUT_FACTOR = 5;
/**
 * Caps restarts after SIGCONT, so that a query still finishes under a CPU limiter that keeps suspending the process.
 */
const MAX_RESTARTS = 2;

let context: WorkerContext;
const engineLoads: EngineLoad[] = [];
let runCalibration: () => Promise<number>;
/** The calibration after one query is the one before the next. */
let lastCalibrationMs: number;
/** How often the process was stopped and continued, as by Ctrl-Z and `fg`. */
let resumeCount = 0;

async function openEngines({
  dataset,
  setup,
  heartbeatFile,
}: WorkerRequest & { kind: 'open' }): Promise<null> {
  const { engines, resources, plugins = [] } = setup;
  const registry = new Registry(
    await Promise.all(plugins.map(({ file, sha256 }) => loadPinnedPlugin(file, sha256))),
  );
  const router = new Router(await attachViews(dataset), {
    engines,
    registry,
    resources,
    settings: engines.settings,
  });
  await router.loadCostEstimators();
  const { routeOver } = setup.protocol;
  context = {
    router,
    setup,
    routedStrategy: routeOver && (await loadRoutedStrategy(routeOver)),
    nativeDatabases: new NativeDatabases(router, setup),
    writeHeartbeat: createHeartbeatWriter(
      heartbeatFile,
      VERIFICATION_TIMEOUT_FACTOR * setup.protocol.timeoutMs,
    ),
  };

  for (const name of listEngineNames(engines)) engineLoads.push(await loadEngine(router, name));
  // Opening may build a store, which must not count against the timeout of a check.
  if (countRows(dataset) > setup.protocol.referenceRows) await router.engine(LARGE_DATA_VERIFIER);
  runCalibration = await openCalibration(resources);
  lastCalibrationMs = await runCalibration();
  return null;
}

/** The default strategy, choosing only among `routeOver`. */
async function loadRoutedStrategy(routeOver: readonly string[]): Promise<Strategy> {
  const { strategy, engines } = (await resolvePolicy({ engines: routeOver })) as Policy & {
    engine?: undefined;
  };
  return { decide: (profile) => strategy.decide(profile, engines) };
}

/** Reads `indexMs` on each call, since an engine may build its indexes on first use. */
function getEngineLoads(): Promise<EngineLoad[]> {
  return Promise.all(
    engineLoads.map(async (engineLoad) => ({
      ...engineLoad,
      indexMs: (await context.router.engine(engineLoad.engine)).indexMs,
    })),
  );
}

async function loadEngine(router: Router, engine: string): Promise<EngineLoad> {
  const listStores = (): Promise<string[]> =>
    glob(`**/${engine}*/**/sealed.json`, { cwd: router.dataset.folder });
  const initialStoreCount = (await listStores()).length;
  const residentBytes = process.memoryUsage.rss();
  const startTime = performance.now();
  const { version } = await router.engine(engine);
  const startMs = getServerStartMs(engine);
  const loadMs = performance.now() - startTime + startMs;
  const memoryBytes = Math.max(0, process.memoryUsage.rss() - residentBytes);
  const cached = startMs === 0 && initialStoreCount > 0 && (await listStores()).length === initialStoreCount;
  return { engine, version, loadMs, cached, memoryBytes };
}

/** Startup time of a server started for this run. It counts as load time, since it may include the data import. */
function getServerStartMs(engine: string): number {
  const settings = mergeEngineSettings(
    engine,
    context.router.registry.getEngine(engine).server,
    context.setup.engines.settings,
  );
  return (settings?.started as Endpoint | undefined)?.startMs ?? 0;
}

async function measureQuery(
  request: WorkerRequest & { kind: 'measure' },
  remainingRestarts = MAX_RESTARTS,
): Promise<QueryMeasurement> {
  const { query, outcomes } = request;
  const [startTime, initialResumeCount] = [performance.now(), resumeCount];
  context.writeHeartbeat();
  const [parsedQuery] = await queriesOf(query.content);
  const results = await new QueryBenchmark(context, parsedQuery, outcomes, query.native).run();
  const calibrationMs = [lastCalibrationMs, await runCalibration()] as const;
  lastCalibrationMs = calibrationMs[1];
  // Measure again after a suspension, which would otherwise count as engine time.
  if (resumeCount > initialResumeCount && remainingRestarts > 0)
    return measureQuery(request, remainingRestarts - 1);
  return {
    queryId: query.id,
    template: query.template,
    shape: query.shape,
    ...results,
    calibrationMs,
    peakMemoryBytes: process.resourceUsage().maxRSS * 1024,
    wallMs: performance.now() - startTime,
  };
}

async function handleRequest(request: WorkerRequest): Promise<WorkerReply> {
  try {
    if (request.kind === 'loads') return { result: await getEngineLoads() };
    return { result: await (request.kind === 'open' ? openEngines(request) : measureQuery(request)) };
  } catch (error) {
    const errorCodes = error instanceof HifunError ? { code: error.code, exitCode: error.exitCode } : {};
    return { error: { message: getErrorMessage(error), ...errorCodes } };
  }
}

// Ignore the file size limit signal, so that the write fails with EFBIG instead of killing the worker.
process.on('SIGXFSZ', () => {});
process.on('SIGCONT', () => resumeCount++);
serveParent(handleRequest, async () => {
  await context?.nativeDatabases.close();
  await context?.router.close();
});
