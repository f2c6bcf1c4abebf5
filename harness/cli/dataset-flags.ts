import { InputError } from '../common/errors.ts';
import { getDefaultResources, type Resources } from '../common/resources.ts';
import { openDataset } from '../ingest/open-dataset.ts';
import type { OpenedDataset, OpenOptions } from '../ingest/opened-dataset.ts';
import type { DatasetFlags } from './options.ts';

export function getResourcesFromFlags({ threads, memory }: DatasetFlags): Resources {
  const defaults = getDefaultResources();
  return {
    threads: threads ?? defaults.threads,
    memoryBytes: memory ? memory * 2 ** 20 : defaults.memoryBytes,
  };
}

/** The arguments of `openDataset` and `connect`. */
export function getDatasetArguments(flags: DatasetFlags): { source: string; options: OpenOptions } {
  const { dataset, scale, seed, skew } = flags;
  if (dataset === undefined) {
    const suggestion =
      'Give a descriptor, a directory of LDBC or dbgen output, or a shipped name such as social.';
    throw new InputError('no_dataset', '--dataset is required', { suggestion });
  }
  const parameters = { ...(scale && { scale }), ...(seed && { seed }), ...(skew && { skew }) };
  const onProgress = process.stderr.isTTY ? (message: string): void => console.error(message) : undefined;
  return { source: dataset, options: { parameters, resources: getResourcesFromFlags(flags), onProgress } };
}

export function printDatasetNotes({ origin }: OpenedDataset): void {
  for (const note of origin.notes) console.error(`hifun: ${note}`);
}

export async function openDatasetFromFlags(flags: DatasetFlags): Promise<OpenedDataset> {
  const { source, options } = getDatasetArguments(flags);
  const dataset = await openDataset(source, options);
  printDatasetNotes(dataset);
  return dataset;
}
