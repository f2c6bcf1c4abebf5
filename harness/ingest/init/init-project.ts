import { basename, resolve } from 'node:path';
import { InputError } from '../../common/errors.ts';
import { formatYaml } from '../../common/yaml-text.ts';
import { isDirectory } from '../layouts/find-files.ts';
import { DESCRIPTOR_FILE, openDataset } from '../open-dataset.ts';
import type { OpenedDataset, OpenOptions } from '../opened-dataset.ts';
import { ProjectFiles } from './project-files.ts';
import { createStarterCypher } from './starter-cypher.ts';
import { createStarterTemplates } from './starter-templates.ts';
import { writeDescriptor } from './write-descriptor.ts';

const [TEMPLATES_FILE, CYPHER_FILE, MANIFEST_FILE] = ['templates.yaml', 'starter.cypher', 'workflow.yaml'];

export interface Project {
  readonly dataset: OpenedDataset;
  readonly manifest: string;
  readonly written: readonly string[];
  /** The user's own descriptor, if proposals were added to it. */
  readonly extended: readonly string[];
  /** Files that existed, and were left as they were. */
  readonly kept: readonly string[];
  /** What could not be decided, such as a column that fits two tables, and the files that were left out. */
  readonly warnings: readonly string[];
}

/** Writes a descriptor, starter queries and a manifest for the directory's files. Nothing that the user wrote is lost. */
export async function initProject(directory: string, options: OpenOptions = {}): Promise<Project> {
  if (!isDirectory(directory))
    throw new InputError('unreadable', 'no such directory', { place: { file: directory } });
  const name =
    basename(resolve(directory))
      .normalize('NFKD')
      .replace(/\p{M}/gu, '')
      .match(/[A-Za-z0-9]+/g)
      ?.join('-') ?? 'data';
  const files = new ProjectFiles(directory);
  const { warnings, isExtended } = await writeDescriptor({
    name,
    directory: resolve(directory),
    files,
    options,
  });
  const descriptor = files.getPath(DESCRIPTOR_FILE);
  const dataset = await openDataset(descriptor, options);
  if ([...dataset.tables.values()].every(({ rowCount }) => rowCount === 0))
    throw new InputError('no_data', 'no table has a row, so there is nothing to measure', {
      place: { file: directory },
    });
  await files.generate(
    TEMPLATES_FILE,
    `# Starter templates: replace them with your own questions. See hifun-bench's docs/workloads.md.\n${formatYaml({ templates: createStarterTemplates(dataset) })}`,
  );
  const starterCypher = createStarterCypher(dataset);
  if (starterCypher) await files.generate(CYPHER_FILE, starterCypher);
  const workflow = {
    name,
    engines: { sql: 'duckdb', graph: ['ladybug'] },
    datasets: [{ name, source: DESCRIPTOR_FILE, templates: [TEMPLATES_FILE] }],
    studies: ['baselines', 'correctness'],
  };
  await files.generate(
    MANIFEST_FILE,
    `# Run it with \`hifun run workflow.yaml\`. See hifun-bench's docs/manifests.md.\n${formatYaml(workflow)}`,
  );
  const extendedFiles = isExtended ? [descriptor] : [];
  const unchangedFiles = [
    DESCRIPTOR_FILE,
    TEMPLATES_FILE,
    ...(starterCypher ? [CYPHER_FILE] : []),
    MANIFEST_FILE,
  ]
    .map((file) => files.getPath(file))
    .filter((file) => !files.written.has(file) && !extendedFiles.includes(file));
  return {
    dataset,
    manifest: files.getPath(MANIFEST_FILE),
    written: [...files.written],
    extended: extendedFiles,
    kept: unchangedFiles,
    warnings,
  };
}
