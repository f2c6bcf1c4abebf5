import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { stringify as stringifyYaml } from 'yaml';
import { InputError } from '../../common/errors.ts';
import { computeCacheKey, computeFileSha256 } from '../../common/hash.ts';
import { assertNotInput } from '../../common/output-guard.ts';
import { withTemporaryDirectory } from '../../common/temporary-directory.ts';
import { openDataset } from '../../ingest/open-dataset.ts';
import type { DatasetEntry } from '../measure/manifest.ts';
import { RUN_FILES, type RunRecord, readRun } from '../measure/record.ts';
import type { PluginPermission } from '../studies/run-plugins.ts';
import { isFile } from '../workflow/manifest/read-manifest.ts';
import type { DeclaredManifest } from '../workflow/manifest/schema.ts';
import { runWorkflow, type WorkflowOptions } from '../workflow/run-workflow.ts';
import { selectSettings } from './allowed-settings.ts';
import { computeDataKey } from './data-key.ts';
import { getInputEncoding, isRedacted, readEncryptedData } from './encrypted-data.ts';
import { checkQueryFile, readKitManifest } from './kit-manifest.ts';
import type { OpenKit } from './open-kit.ts';
import { isUserDataset } from './private-data.ts';

/** The new run, or the name of a dataset whose content differs from the one that the redacted kit measured. */
export type RerunOutcome = { readonly record: RunRecord } | { readonly changedData: string };

/** Measures a kit's manifest again, from a directory that holds only its checked settings and query files. */
export async function rerunKit(
  kit: OpenKit,
  record: RunRecord,
  options: WorkflowOptions & PluginPermission,
): Promise<RerunOutcome> {
  const { content, queryFiles } = await readKitManifest(kit, options);
  const name = content.name ?? record.info.manifest.name;
  const outputDirectory = options.out ?? join('reports', 'runs', `${name}-rerun`);
  assertNotInput(outputDirectory, [
    kit.runDirectory,
    ...(kit.data ? [kit.data.directory] : []),
    ...[kit.path].filter(isFile),
  ]);
  for (const path of record.info.omittedSettings ?? []) {
    if (selectSettings(content, path).length === 0)
      options.onWarning?.(
        `the authors also set ${path}, which a run does not record; --set passes your value`,
      );
  }
  const decrypted = new Map<string, Buffer>();
  for (const entry of isRedacted(record) ? record.info.manifest.datasets.filter(isUserDataset) : []) {
    const dataKey = await computeRerunKey(content, entry, options);
    if (!dataKey) continue;
    const data = await readEncryptedData(record, entry.name, dataKey);
    if (!data) return { changedData: entry.name };
    for (const [path, text] of Object.entries(data.inputs))
      decrypted.set(path, Buffer.from(text, getInputEncoding(path)));
  }
  return withTemporaryDirectory(async (directory) => {
    for (const setting of queryFiles) {
      const path = String(setting.value);
      const text = kit.runFiles.includes(path)
        ? await readFile(join(kit.runDirectory, path))
        : decrypted.get(path);
      if (text === undefined)
        throw new InputError('unreadable', `the kit does not hold ${path}`, { place: { file: kit.path } });
      await mkdir(dirname(join(directory, path)), { recursive: true });
      await writeFile(join(directory, path), text);
      await checkQueryFile(join(directory, path), setting);
    }
    const manifest = join(directory, RUN_FILES.manifest);
    await writeFile(manifest, stringifyYaml({ ...content, name }, { aliasDuplicateObjects: false }));
    const { signal, display, onWarning, force } = options;
    const manifestId = computeCacheKey([
      'rerun',
      await computeFileSha256(join(kit.runDirectory, RUN_FILES.manifest)),
    ]);
    await runWorkflow(manifest, {
      out: outputDirectory,
      force,
      manifestId,
      fresh: true,
      signal,
      display,
      onWarning,
    });
    return { record: await readRun(outputDirectory) };
  });
}

/** Undefined if the reviewer removed that dataset. Its parameters come from the checked manifest only. */
async function computeRerunKey(
  { datasets }: DeclaredManifest,
  { name, family }: DatasetEntry,
  { signal }: WorkflowOptions,
): Promise<string | undefined> {
  const entry = datasets.find((dataset) => dataset.name === family);
  const scale = entry?.scales?.find((candidate) => name === `${family}@${candidate}`);
  if (!entry?.source || (entry.scales && scale === undefined)) return undefined;
  const parameters = { ...entry.parameters, ...(scale && { scale }) };
  return computeDataKey(await openDataset(entry.source, { parameters, signal }));
}
