import { basename, dirname, parse, resolve } from 'node:path';
import { ensureCachedDirectory } from '../../common/cached-directory.ts';
import { getCodeDigest } from '../../common/code-digest.ts';
import { type Document, readText } from '../../common/document.ts';
import { createUnknownNameError, InputError } from '../../common/errors.ts';
import { computeCacheKey } from '../../common/hash.ts';
import { resolveCachePath, resolvePackagePath } from '../../common/paths.ts';
import type { DatasetDefinition, Layout } from '../dataset-definition.ts';
import type { Descriptor } from '../descriptor.ts';
import type { FileFingerprints } from '../file-fingerprints.ts';
import { resolveGeneratorParameters } from '../generators/parameters.ts';
import { GENERATORS } from '../generators/registry.ts';
import type { OpenOptions } from '../opened-dataset.ts';
import { createDescriptorLayout } from './descriptor-layout.ts';
import { isDirectory, listFiles } from './find-files.ts';
import { detectLdbcLayout } from './ldbc.ts';
import { readDescriptor } from './read-descriptor.ts';
import { detectTpchLayout } from './tpch.ts';

const LAYOUTS = { ldbc: detectLdbcLayout, tpch: detectTpchLayout };
const EMPTY_LAYOUT = { tables: [], graphs: new Map(), absent: new Map() };

/**
 * Loads the definition of the descriptor or directory `source`. Adds every path it depends on to `fileFingerprints`.
 */
export async function loadDatasetDefinition(
  source: string,
  fileFingerprints: FileFingerprints,
  options: OpenOptions,
): Promise<DatasetDefinition> {
  const document = isDirectory(source) ? undefined : await readDescriptor(source, fileFingerprints);
  if (
    !document?.content.generator &&
    Object.values(options.parameters ?? {}).some((value) => value !== undefined)
  ) {
    throw new InputError('invalid', 'only a generated dataset takes a scale or a seed', {
      place: { file: source },
    });
  }
  if (!document)
    return {
      ...detectDirectoryLayout(source, fileFingerprints),
      source,
      getLocation: () => ({ file: source }),
    };
  return createDatasetDefinition(source, document, options, fileFingerprints);
}

/** Creates the definition that `document` describes, resolving paths as if it were the file `source`. */
export async function createDatasetDefinition(
  source: string,
  document: Document<Descriptor>,
  options: OpenOptions,
  fileFingerprints?: FileFingerprints,
): Promise<DatasetDefinition> {
  const { content, getLocation } = document;
  if (!content.generator && !content.tables && !content.layout && !content.extends) {
    throw new InputError('invalid', 'a descriptor needs `tables`, a `layout`, `extends` or a `generator`', {
      place: getLocation([]),
    });
  }
  const generated = await ensureGeneratedData(document, options);
  const stem = parse(source).name;
  const name = content.name ?? (stem === 'dataset' ? basename(dirname(source)) : stem);
  const provenance = [generated?.provenance, content.provenance].filter(Boolean).join(' ');
  const directory = generated?.directory ?? dirname(source);
  const sourceFingerprints = generated ? undefined : fileFingerprints;
  const layoutDirectory = resolve(directory, content.extends ?? '');
  if (!isDirectory(layoutDirectory))
    throw new InputError('unreadable', `"${content.extends}" is not a directory`, {
      place: getLocation(['extends']),
    });
  const builtInLayout =
    content.layout || content.extends || !content.tables
      ? detectDirectoryLayout(layoutDirectory, sourceFingerprints, content.layout)
      : undefined;
  const baseLayout: Layout = {
    ...(builtInLayout ?? EMPTY_LAYOUT),
    name,
    provenance: provenance || builtInLayout?.provenance || `The files that ${basename(source)} describes.`,
  };
  const layout = await createDescriptorLayout(document, baseLayout, directory, sourceFingerprints);
  const viewScripts = await readViewScripts(document, dirname(source), fileFingerprints);
  return {
    ...layout,
    ...(viewScripts.length > 0 && { viewScripts }),
    source,
    generator: generated?.generator,
    getLocation,
  };
}

/** A name without an extension selects the shipped views for one of LDBC's SQL workloads. */
async function readViewScripts(
  { content }: Document<Descriptor>,
  directory: string,
  fileFingerprints?: FileFingerprints,
): Promise<{ file: string; text: string }[]> {
  const files = [content.views ?? []]
    .flat()
    .map((path) =>
      /^\w+$/.test(path)
        ? resolvePackagePath('datasets', 'ldbc', 'views', `${path}.sql`)
        : resolve(directory, path),
    );
  for (const file of files) fileFingerprints?.add(file);
  return Promise.all(files.map(async (file) => ({ file, text: await readText(file) })));
}

function detectDirectoryLayout(
  directory: string,
  fileFingerprints?: FileFingerprints,
  name?: Descriptor['layout'],
): Layout {
  const files = listFiles(directory, fileFingerprints);
  const layout = name
    ? LAYOUTS[name](directory, files)
    : (detectLdbcLayout(directory, files) ?? detectTpchLayout(directory, files));
  if (!layout && name)
    throw new InputError('no_data', `the directory has no files of the layout "${name}"`, {
      place: { file: directory },
    });
  if (!layout) {
    throw new InputError(
      'unknown_dataset',
      'the directory has no dataset.yaml, and no LDBC SNB or TPC-H files',
      {
        place: { file: directory },
        suggestion: 'Run `hifun init` on it to write a descriptor.',
      },
    );
  }
  for (const file of files) fileFingerprints?.add(file);
  return layout;
}

async function ensureGeneratedData(
  { content, getLocation }: Document<Descriptor>,
  options: OpenOptions,
): Promise<(Pick<DatasetDefinition, 'generator' | 'provenance'> & { directory: string }) | undefined> {
  if (!content.generator) return undefined;
  const { name, ...descriptorParameters } = content.generator;
  if (!Object.hasOwn(GENERATORS, name)) {
    throw createUnknownNameError(
      'generator',
      name,
      Object.keys(GENERATORS),
      getLocation(['generator', 'name']),
    );
  }
  const generator = await GENERATORS[name]();
  const parameters = resolveGeneratorParameters(
    name,
    generator,
    [descriptorParameters, options.parameters],
    getLocation(['generator']),
  );
  const identity = { name, version: generator.version, parameters };
  const key = computeCacheKey([
    identity,
    getCodeDigest(import.meta.url, `../generators/${name}`),
    process.env.HIFUN_IMAGES,
  ]);
  const directory = await ensureCachedDirectory(
    resolveCachePath('generated', `${name}-${key}`),
    (temporaryDirectory) => {
      options.onProgress?.(`${content.name ?? name}: generating at scale ${parameters.scale}`);
      return generator.generate(temporaryDirectory, parameters, options);
    },
  );
  return { directory, generator: identity, provenance: generator.getProvenance(parameters, directory) };
}
