import { existsSync, readdirSync } from 'node:fs';
import { basename, dirname, join, parse, resolve } from 'node:path';
import type { Document } from '../../../common/document.ts';
import { createUnknownNameError, InputError, type Place, suggestName } from '../../../common/errors.ts';
import { resolvePackagePath } from '../../../common/paths.ts';
import { DESCRIPTOR_FILE } from '../../../ingest/open-dataset.ts';
import {
  findParameterFiles,
  getQueryName,
  isStatementFile,
  listQueryFiles,
  type ParameterFiles,
} from '../../workload/query-files.ts';
import { isFile } from './read-manifest.ts';
import type { DeclaredDataset, DeclaredManifest } from './schema.ts';

/** An entry with its name, and with absolute paths. */
export type LocatedDataset = Omit<DeclaredDataset, 'parameterFiles'> &
  Required<Pick<DeclaredDataset, 'name' | 'source' | 'templates' | 'queries'>> & {
    readonly parameterFiles?: ParameterFiles;
  };

const TEMPLATES_FILE = 'templates.yaml';
const QUERIES_DIRECTORY = 'queries';
export const NATIVE_FILE = 'native.yaml';

/** `sources` are the values of --dataset: `NAME=PATH`, or a path for the one dataset that lacks a source. */
export function locateDatasets(
  { content: { datasets }, getLocation }: Document<DeclaredManifest>,
  baseDirectory: string,
  sources: readonly string[],
): LocatedDataset[] {
  const sourceOverrides = parseSourceOverrides(datasets, sources);
  return datasets.map((entry, index) => {
    const getEntryLocation = (...path: (string | number)[]): Place =>
      getLocation(['datasets', index, ...path]);
    const name = getDatasetName(entry);
    const override = sourceOverrides.get(name);
    if (override === undefined && entry.source === undefined) {
      const suggestion = `Give it with --dataset ${name}=PATH.`;
      throw new InputError('no_source', `the dataset "${name}" has no source`, {
        place: getEntryLocation(),
        suggestion,
      });
    }
    const source =
      override === undefined
        ? resolveInputPath(
            entry.source as string,
            baseDirectory,
            [DESCRIPTOR_FILE],
            getEntryLocation('source'),
          )
        : resolveInputPath(override, '.', [DESCRIPTOR_FILE], { within: '--dataset' });
    const locateFiles = (
      files: readonly string[],
      shippedFiles: readonly string[],
      ...path: string[]
    ): string[] =>
      files.map((file, position) =>
        resolveInputPath(file, baseDirectory, shippedFiles, getEntryLocation(...path, position)),
      );
    const adjacentTemplatesFile = join(isFile(source) ? dirname(source) : source, TEMPLATES_FILE);
    const defaultTemplates = entry.queries ? [] : [adjacentTemplatesFile].filter(isFile);
    const templates = locateFiles(entry.templates ?? defaultTemplates, [TEMPLATES_FILE], 'templates');
    const queries = locateFiles(entry.queries ?? [], [QUERIES_DIRECTORY, TEMPLATES_FILE], 'queries').flatMap(
      listQueryFiles,
    );
    const { parameterFiles: declaredFiles = [], ...otherKeys } = entry;
    const parameterFiles = Array.isArray(declaredFiles)
      ? findParameterFiles(queries, locateFiles(declaredFiles, [], 'parameterFiles'))
      : Object.fromEntries(
          Object.entries(declaredFiles).map(([query, files]) => [
            query,
            locateFiles(files, [], 'parameterFiles', query),
          ]),
        );
    const queryNames = queries.filter(isStatementFile).map(getQueryName);
    const unknownName = Object.keys(parameterFiles).find((query) => !queryNames.includes(query));
    if (unknownName !== undefined)
      throw createUnknownNameError(
        'query',
        unknownName,
        queryNames,
        getEntryLocation('parameterFiles', unknownName),
      );
    return {
      ...otherKeys,
      name,
      source,
      templates,
      queries,
      ...(queryNames.length > 0 && { parameterFiles }),
      ...(entry.native && { native: locateFiles(entry.native, [NATIVE_FILE], 'native') }),
    };
  });
}

/** The path that `sources`, the values of --dataset, give for each dataset name. */
export function parseSourceOverrides(
  datasets: readonly DeclaredDataset[],
  sources: readonly string[],
): Map<string, string> {
  const names = datasets.map(getDatasetName);
  const candidates = datasets.length === 1 ? datasets : datasets.filter(({ source }) => source === undefined);
  return new Map(
    sources.map((source) => {
      if (!existsSync(source)) {
        // A name may hold an equals sign too.
        const name = names.find((candidate) => source.startsWith(`${candidate}=`));
        if (name) return [name, source.slice(name.length + 1)];
        const [, unmatchedName] = /^([^=/\\]+)=./s.exec(source) ?? [];
        if (unmatchedName)
          throw createUnknownNameError('dataset', unmatchedName, names, { within: '--dataset' });
      }
      if (candidates.length === 1) return [getDatasetName(candidates[0]), source];
      const reason = `--dataset must say which of ${names.join(', ')} it means, as in NAME=PATH`;
      throw new InputError('invalid', reason);
    }),
  );
}

export function getDatasetName({ name, source = 'dataset' }: DeclaredDataset): string {
  if (name !== undefined) return name;
  if (parse(source).name === 'dataset' && parse(source).dir) return basename(dirname(source));
  return basename(source).replace(/\.(ya?ml|json)$/i, '');
}

/** Resolves `pathOrName` against `baseDirectory`, or else to the first of `shippedFiles` of the shipped dataset with that name. */
function resolveInputPath(
  pathOrName: string,
  baseDirectory: string,
  shippedFiles: readonly string[],
  location: Place,
): string {
  const findShippedFile = (name: string): string | undefined =>
    shippedFiles.map((file) => resolvePackagePath('datasets', name, file)).find(existsSync);
  const existingPath = [resolve(baseDirectory, pathOrName)].find(existsSync) ?? findShippedFile(pathOrName);
  if (existingPath) return existingPath;
  const shippedNames = readdirSync(resolvePackagePath('datasets')).filter(findShippedFile);
  const suggestion = /[./\\]/.test(pathOrName) ? undefined : suggestName(pathOrName, shippedNames);
  throw new InputError('unreadable', `"${pathOrName}" is not a file, directory or shipped dataset`, {
    place: location,
    suggestion,
  });
}
