import { readFile, writeFile } from 'node:fs/promises';
import { cpus } from 'node:os';
import { join } from 'node:path';
import { ensureCachedDirectory, isCached } from '../common/cached-directory.ts';
import { computeCacheKey } from '../common/hash.ts';
import { resolveCachePath } from '../common/paths.ts';
import type { Registry } from './registry.ts';

const PROBE_RUN_COUNT = 12;
/** A smaller difference between two machines is within the probes' noise. */
const MIN_SPEED_RATIO = 1.3;
const TIMES_FILE = 'probe-times.json';

type ProbeTimes = Readonly<Record<string, number>>;

/** The time of each engine's speed probe, for those of `engines` that have one. */
export async function measureProbeTimes(engines: readonly string[], registry: Registry): Promise<ProbeTimes> {
  const times: Record<string, number> = {};
  for (const engine of engines) {
    const probe = await registry.getEngine(engine).openSpeedProbe?.();
    if (!probe) continue;
    times[engine] = Number.POSITIVE_INFINITY;
    try {
      for (let runCount = 0; runCount < PROBE_RUN_COUNT; runCount++) {
        const [startTime, startUsage] = [performance.now(), process.cpuUsage()];
        await probe.run();
        const { user, system } = process.cpuUsage(startUsage);
        // Other processes inflate the elapsed time, and other threads the CPU time, which is 0 if its clock is coarse.
        const cpuMs = (user + system) / 1000 || Number.POSITIVE_INFINITY;
        times[engine] = Math.min(times[engine], performance.now() - startTime, cpuMs);
      }
    } finally {
      probe.close?.();
    }
  }
  return times;
}

/**
 * Returns each engine's time on this machine as a multiple of that on the machine where the probes took `referenceMs`.
 * An engine without a probe gets the factor of the first that has one. The probes run once for each cache and CPU
 * model. With `oneOff` they never run, and the factors are 1 unless a result is cached.
 */
export async function loadTimeFactors(
  referenceMs: ProbeTimes,
  registry: Registry,
  oneOff: boolean,
): Promise<(engine: string) => number> {
  const engines = Object.keys(referenceMs);
  const directory = resolveCachePath(
    'models',
    computeCacheKey([referenceMs, cpus()[0]?.model, process.versions.v8]),
  );
  if (oneOff && !(await isCached(directory))) return () => 1;
  await ensureCachedDirectory(directory, async (temporaryDirectory) => {
    const times = await measureProbeTimes(engines, registry);
    await writeFile(join(temporaryDirectory, TIMES_FILE), JSON.stringify(times));
  });
  const localMs: ProbeTimes = JSON.parse(await readFile(join(directory, TIMES_FILE), 'utf8'));
  return (engine) => {
    const probedEngine = engines.includes(engine) ? engine : engines[0];
    const ratio = localMs[probedEngine] / referenceMs[probedEngine];
    return ratio > MIN_SPEED_RATIO || ratio < 1 / MIN_SPEED_RATIO ? ratio : 1;
  };
}
