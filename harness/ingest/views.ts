import type { Dataset } from '../catalog/dataset.ts';

/**
 * Parses the dataset's `viewScripts` into its `views`. The property is not enumerable, since parsed views cannot be sent
 * to another process: one that receives a dataset calls this again.
 */
export async function attachViews<Target extends Dataset>(dataset: Target): Promise<Target> {
  let views: Dataset['views'];
  for (const { text, file } of dataset.viewScripts ?? [])
    views = await (await import('../frontend/sql/read.ts')).parseSqlViews(text, file, views);
  return views ? Object.defineProperty(dataset, 'views', { value: views, configurable: true }) : dataset;
}
