import { ensureCachedDirectory, isCached } from '../../../common/cached-directory.ts';
import { readText } from '../../../common/document.ts';
import { computeCacheKey } from '../../../common/hash.ts';
import { resolveCachePath } from '../../../common/paths.ts';
import { parseDocumentQueries, readQueryDocument } from '../../../frontend/query.ts';
import { readNativeFile } from '../../native/load-baselines.ts';
import { hasTemplates, parseTemplates } from '../../workload/templates.ts';
import { CACHED_FORECAST, type Forecast, type RunState, type Step } from './step.ts';

/** Validates template and query files, as far as possible without data, before any data is generated. */
export function createCheckStep({ manifest, environment }: RunState): Step {
  const files = [
    ...new Set(manifest.datasets.flatMap(({ templates, queries }) => [...templates, ...queries])),
  ];

  const getCacheDirectory = async (): Promise<string> =>
    resolveCachePath(
      'workloads',
      computeCacheKey([environment.code.workload, await Promise.all(files.map(readText))]),
    );

  const checkFiles = async (): Promise<void> => {
    for (const file of files) {
      const document = await readQueryDocument(file);
      await (hasTemplates(document) ? parseTemplates(document) : parseDocumentQueries(document));
    }
  };

  return {
    title: 'Check the templates',
    async forecast(): Promise<Forecast> {
      if (await isCached(await getCacheDirectory())) return CACHED_FORECAST;
      const startTime = performance.now();
      await checkFiles();
      return { cached: false, expectedMs: performance.now() - startTime };
    },
    async run(): Promise<string> {
      for (const file of manifest.datasets.flatMap(({ native = [] }) => native)) await readNativeFile(file);
      await ensureCachedDirectory(await getCacheDirectory(), checkFiles);
      return files.length === 1 ? '1 file' : `${files.length} files`;
    },
  };
}
