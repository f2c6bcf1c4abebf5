import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { type MeasuredQuery, RUN_FILES, type RunRecord } from '../measure/record.ts';
import { omitLocalSettings } from '../workflow/manifest/local-settings.ts';
import { isRedacted, readEncryptedData } from './encrypted-data.ts';
import { loadPrivateData } from './kit-data.ts';
import { Redaction } from './redaction.ts';

export interface ComparableRun extends RunRecord {
  /** `text` is the query as JSON, or its digest. */
  readonly queries: readonly (MeasuredQuery & { readonly text: string })[];
}

/** If exactly one run is redacted, redacts the other too, and uses its data key to decrypt the first's `doubleSums`. */
export async function loadComparableRuns(...records: [RunRecord, RunRecord]): Promise<ComparableRun[]> {
  const runs = await Promise.all(records.map(attachQueryTexts));
  const [unredactedRun, ...others] = runs.filter((run) => !isRedacted(run));
  if (!unredactedRun || others.length > 0) return runs;
  // The run may be untrusted, so its `url` must not start a download.
  const { settings: manifest } = omitLocalSettings(unredactedRun.info.manifest);
  const privateData = await loadPrivateData(
    { ...unredactedRun, info: { ...unredactedRun.info, manifest } },
    [],
  );
  const redaction = new Redaction(privateData, manifest.datasets);
  return Promise.all(
    runs.map((run) =>
      run === unredactedRun ? redactRun(run, redaction) : restoreDoubleSums(run, redaction),
    ),
  );
}

/** A run's query files have a query on each line, in the order of its samples. */
async function attachQueryTexts(record: RunRecord): Promise<ComparableRun> {
  const queries: ComparableRun['queries'][number][] = [];
  for (const { name } of record.info.datasets) {
    const lines = (await readFile(join(record.folder, RUN_FILES.queries(name)), 'utf8')).split('\n').slice(1);
    for (const [index, query] of record.queries.filter(({ dataset }) => dataset === name).entries())
      queries.push({ ...query, text: lines[index].replace(/,$/, '') });
  }
  return { ...record, queries };
}

function redactRun(run: ComparableRun, redaction: Redaction): ComparableRun {
  return {
    ...run,
    queries: run.queries.map((query) => ({
      ...redaction.redactMeasurement(query.dataset, query),
      text: redaction.redactQueryText(query.dataset, query.text),
    })),
    observations: run.observations.map((observation) =>
      redaction.redactMeasurement(observation.dataset, observation),
    ),
    collected: redaction.redactQueryNames(run.collected),
  };
}

async function restoreDoubleSums(run: ComparableRun, redaction: Redaction): Promise<ComparableRun> {
  const decrypted = new Map(
    await Promise.all(
      run.info.datasets.map(
        async ({ name }) => [name, await readEncryptedData(run, name, redaction.getDataKey(name))] as const,
      ),
    ),
  );
  const queries = run.queries.map((query) => {
    const { judge } = query;
    const doubleSums = decrypted.get(query.dataset)?.doubleSums[query.queryId];
    return judge && doubleSums
      ? { ...query, judge: { ...judge, checksum: { ...judge.checksum, doubleSums } } }
      : query;
  });
  return { ...run, queries };
}
