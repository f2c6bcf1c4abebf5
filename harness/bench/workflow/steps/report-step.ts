import { cp, mkdir, readFile, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { ensureCachedDirectory, isCached } from '../../../common/cached-directory.ts';
import { computeCacheKey } from '../../../common/hash.ts';
import { resolveCachePath } from '../../../common/paths.ts';
import { withTemporaryDirectory } from '../../../common/temporary-directory.ts';
import { RUN_FILES } from '../../measure/record.ts';
import { hashDirectory, publishRun } from '../../measure/run-directory.ts';
import { createRecordFromState, isMeasured, writeRunContent } from '../run-content.ts';
import { assertNotRunInput } from '../run-ownership.ts';
import { CACHED_FORECAST, type Forecast, type RunState, type Step, type StepContext } from './step.ts';
import { getModelsDirectory } from './train-step.ts';

const EXPECTED_MS = 5000;

/** Renders the report before modifying `outputDirectory`, so that a failure leaves an earlier run intact. */
export function createReportStep(
  state: RunState,
  outputDirectory: string,
  onFindings: (findings: string[]) => void,
): Step {
  const writeContentAndGetCachePath = async (contentDirectory: string): Promise<string> => {
    await writeRunContent(state, contentDirectory);
    return resolveCachePath(
      'reports',
      computeCacheKey([state.environment.code.report, await hashDirectory(contentDirectory)]),
    );
  };

  const renderReport = async (temporaryDirectory: string): Promise<void> => {
    const { writeReport } = await import('../../studies/run-report.ts');
    await mkdir(join(temporaryDirectory, 'files'));
    const { findings } = await writeReport(
      createRecordFromState(state, outputDirectory),
      join(temporaryDirectory, 'files'),
    );
    await writeFile(join(temporaryDirectory, 'findings.json'), JSON.stringify(findings));
  };

  return {
    title: 'Write the report',
    async forecast(): Promise<Forecast> {
      const isReady = isMeasured(state) && state.collected.size === state.manifest.studies.length;
      const cached = isReady && (await isCached(await withTemporaryDirectory(writeContentAndGetCachePath)));
      return cached ? CACHED_FORECAST : { cached, expectedMs: EXPECTED_MS };
    },
    run({ warn, signal }: StepContext): Promise<string> {
      return withTemporaryDirectory(async (dataDirectory) => {
        const reportDirectory = await writeContentAndGetCachePath(dataDirectory);
        const wasCached = await isCached(reportDirectory);
        await ensureCachedDirectory(reportDirectory, renderReport);
        const modelsSubdirectory = dirname(RUN_FILES.model(''));
        if (state.measuresRouter)
          await cp(
            join(getModelsDirectory(state), modelsSubdirectory),
            join(dataDirectory, modelsSubdirectory),
            { recursive: true },
          );
        signal.throwIfAborted();
        const checkTargets = (paths: readonly string[]): void => assertNotRunInput(paths, state);
        const partDirectories = { data: dataDirectory, report: join(reportDirectory, 'files') };
        for (const path of await publishRun(outputDirectory, partDirectories, {
          ...state.output,
          checkTargets,
        })) {
          warn(`a file had been changed since the last run, and is kept as ${join(outputDirectory, path)}`);
        }
        onFindings(JSON.parse(await readFile(join(reportDirectory, 'findings.json'), 'utf8')));
        return wasCached ? 'cached' : 'done';
      });
    },
  };
}
