import { stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { glob } from 'tinyglobby';
import { findParameterFiles, isStatementFile, type ParameterFiles } from '../bench/workload/query-files.ts';
import { hasTemplates } from '../bench/workload/templates.ts';
import { expandWorkload } from '../bench/workload/workload.ts';
import type { Dataset } from '../catalog/dataset.ts';
import { getCodeDigest } from '../common/code-digest.ts';
import type { Document } from '../common/document.ts';
import { getErrorMessage } from '../common/errors.ts';
import { computeFileSha256 } from '../common/hash.ts';
import { resolvePackagePath } from '../common/paths.ts';
import { formatYaml } from '../common/yaml-text.ts';
import { formatParameterText } from '../frontend/parameters/values.ts';
import { getScriptLanguage, readQueryDocument, type ScriptQuery } from '../frontend/query.ts';
import { readMemo, writeMemo } from '../ingest/cache-entries.ts';
import type { OpenedDataset } from '../ingest/opened-dataset.ts';
import { assertNoExternalSources } from './editor-queries.ts';
import { type DatasetView, type SampleQuery, STATEMENT_LANGUAGES } from './messages.ts';
import { createStarterSamples } from './starter-samples.ts';

/** Enough for a small traversal, a multi-source traversal and a large traversal. */
const QUERIES_PER_TEMPLATE = 3;
/** A larger file is assumed to contain data, not queries. */
const MAX_FILE_BYTES = 1 << 20;
/** Relative to the shipped `ldbc` dataset. BI is left out, because its parameters take long to draw. */
const LDBC_QUERY_PATTERN = '../{snb-interactive,lsqb}/queries/*.cypher';

/** Reads the template and query files in the descriptor's directory and its queries/, and adds starter queries. */
export async function loadSampleQueries(
  dataset: OpenedDataset,
): Promise<Pick<DatasetView, 'samples' | 'notes'>> {
  const directory = await getSampleDirectory(dataset);
  const patterns = [
    '{,queries/}*.{yaml,yml,json,hifun,cypher,cql,sql}',
    ...(directory === resolvePackagePath('datasets', 'ldbc') ? [LDBC_QUERY_PATTERN] : []),
  ];
  const names = await glob(patterns, {
    cwd: directory,
    followSymbolicLinks: false,
    ignore: '**/*.params.sql',
  });
  const { compare } = new Intl.Collator('en', { numeric: true });
  const samples: SampleQuery[] = [];
  const notes: string[] = [];
  for (const name of names.sort(
    (left, right) => getSortRank(left) - getSortRank(right) || compare(left, right),
  )) {
    const file = join(directory, name);
    if (dataset.origin.files.includes(file) || (await stat(file)).size > MAX_FILE_BYTES) continue;
    const isStatement = isStatementFile(file);
    const group = isStatement ? (/^\.\.\/([^/]+)/.exec(name)?.[1] ?? 'statements') : name;
    try {
      samples.push(...(await loadCachedSamples(file, group, dataset)));
    } catch (error) {
      // A script beside the data often creates or loads it, and holds no query.
      if (!isStatement || name.includes('/'))
        notes.push(`No samples from ${name}: ${getErrorMessage(error)}`);
    }
  }
  return { samples: [...samples, ...createStarterSamples(dataset)], notes };
}

function getSortRank(name: string): number {
  return name.startsWith('templates') ? 0 : 1;
}

/** A directory without a descriptor contains TPC-H or LDBC files, and uses the shipped queries of that benchmark. */
async function getSampleDirectory({ tables, origin: { source } }: OpenedDataset): Promise<string> {
  if ((await stat(source)).isFile()) return dirname(source);
  return resolvePackagePath('datasets', tables.has('lineitem') ? 'tpch' : 'ldbc');
}

/** Cached, because sampling template parameters sorts whole columns, which takes seconds. */
async function loadCachedSamples(file: string, group: string, dataset: Dataset): Promise<SampleQuery[]> {
  const parameterFiles = findParameterFiles([file], []);
  const hashes = await Promise.all(
    [file, ...Object.values(parameterFiles).flat()].map((path) => computeFileSha256(path)),
  );
  const key = [
    'samples',
    getCodeDigest(import.meta.url),
    dataset.fingerprint,
    dataset.folder,
    file,
    group,
    hashes,
  ];
  const cachedSamples = readMemo<SampleQuery[]>(key);
  if (cachedSamples) return cachedSamples;
  const samples = await readSamples(file, group, dataset, parameterFiles);
  await writeMemo(key, samples);
  return samples;
}

async function readSamples(
  file: string,
  group: string,
  dataset: Dataset,
  parameterFiles: ParameterFiles,
): Promise<SampleQuery[]> {
  const document = await readQueryDocument(file);
  if (!hasTemplates(document) && !containsQueries(document)) return [];
  assertNoExternalSources(document);
  const options = {
    seed: 1,
    queriesPerTemplate: isStatementFile(file) ? 1 : QUERIES_PER_TEMPLATE,
    parameterFiles,
  };
  const { queries } = await expandWorkload([file], dataset, options);
  return queries.map(({ id, template, content }) => {
    const { description, operations } = content as Record<string, string | undefined>;
    const scriptLanguage = getScriptLanguage(content);
    if (!scriptLanguage)
      return { group, id, description, text: formatYaml({ query_id: id, description, operations }) };
    const { [scriptLanguage]: script = '', query_id: queryId, parameters = {} } = content as ScriptQuery;
    return {
      group,
      id: isStatementFile(file) ? template : id,
      queryId,
      description,
      // The editor normalizes line endings to LF, and identifies a sample by its text.
      text: script.replace(/\r\n?/g, '\n'),
      language: STATEMENT_LANGUAGES.find((language) => language === scriptLanguage),
      parameters: Object.fromEntries(
        Object.entries(parameters).map(([name, value]) => [name, formatParameterText(value)]),
      ),
    };
  });
}

function containsQueries({ content }: Document): boolean {
  return [content].flat().some((item) => 'operations' in Object(item) || getScriptLanguage(item));
}
