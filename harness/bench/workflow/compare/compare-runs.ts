import type { Observation } from '../../../router/observation.ts';
import { loadComparableRuns } from '../../kit/comparable-runs.ts';
import { withKit } from '../../kit/open-kit.ts';
import { compareChecksums } from '../../measure/answers/checksum.ts';
import { type MeasuredQuery, type RunInfo, type RunRecord, readRun } from '../../measure/record.ts';
import type { Checksum } from '../../measure/samples.ts';
import { computeRatios, type Ratio } from './ratios.ts';

export interface Difference {
  readonly setting: string;
  readonly before?: string;
  readonly after?: string;
}

export interface Comparison {
  readonly setup: readonly Difference[];
  /** The names of datasets whose fingerprint differs between the runs. */
  readonly changedData: readonly string[];
  /** The number of queries with the same dataset name, id and text in both runs. `unmatched` counts the rest. */
  readonly matched: number;
  readonly unmatched: number;
  /** Covers the matched queries on unchanged data. `wrong` lists those whose answers differ. */
  readonly answers: { readonly exact: number; readonly tolerance: number; readonly wrong: readonly string[] };
  /** Covers the fragments whose label is not a tie in either run. */
  readonly labels: { readonly agreeing: number; readonly total: number };
  readonly ratios: readonly Ratio[];
}

/** Compares two runs, each a run directory or a kit. */
export function compareRuns(before: string, after: string): Promise<Comparison> {
  return withKit(before, (left) =>
    withKit(after, async (right) =>
      compareRecords(await readRun(left.runDirectory), await readRun(right.runDirectory)),
    ),
  );
}

export async function compareRecords(first: RunRecord, second: RunRecord): Promise<Comparison> {
  const [before, after] = await loadComparableRuns(first, second);
  const [left, right] = [before, after].map(
    ({ queries }) => new Map(queries.map((query) => [getQualifiedQueryId(query), query.text])),
  );
  const matches = new Set([...left.keys()].filter((name) => left.get(name) === right.get(name)));
  const fingerprints = new Map(before.info.datasets.map(({ name, fingerprint }) => [name, fingerprint]));
  const changedData = after.info.datasets
    .filter(({ name, fingerprint }) => (fingerprints.get(name) ?? fingerprint) !== fingerprint)
    .map(({ name }) => name);
  const pairByQuery = <Item extends MeasuredQuery | Observation>(
    beforeItems: readonly Item[],
    afterItems: readonly Item[],
  ): [Item, Item][] => {
    const byName = new Map(afterItems.map((item) => [getQualifiedQueryId(item), item]));
    const matchedItems = beforeItems.filter(
      (item) => matches.has(getQualifiedQueryId(item)) && byName.has(getQualifiedQueryId(item)),
    );
    return matchedItems.map((item) => [item, byName.get(getQualifiedQueryId(item)) as Item]);
  };
  const observations = pairByQuery(before.observations, after.observations);
  return {
    setup: findSetupDifferences(before.info, after.info),
    changedData,
    matched: matches.size,
    unmatched: new Set([...left.keys(), ...right.keys()]).size - matches.size,
    answers: compareAnswers(
      pairByQuery(before.queries, after.queries).filter(([{ dataset }]) => !changedData.includes(dataset)),
    ),
    labels: compareLabels(observations),
    ratios: computeRatios(observations, before, after),
  };
}

/** Unique, because a dataset name cannot contain a slash. */
function getQualifiedQueryId({ dataset, queryId }: Pick<Observation, 'dataset' | 'queryId'>): string {
  return `${dataset}/${queryId}`;
}

function compareAnswers(pairs: readonly [MeasuredQuery, MeasuredQuery][]): Comparison['answers'] {
  const answers = { exact: 0, tolerance: 0, wrong: [] as string[] };
  for (const [before, after] of pairs) {
    if (!before.judge || !after.judge) continue;
    const checksums = [before.judge.checksum, after.judge.checksum] as const;
    const verdict = compareChecksums(...checksums);
    if (verdict === 'wrong' && mayDifferByRounding(...checksums)) continue;
    if (verdict === 'wrong') answers.wrong.push(getQualifiedQueryId(before));
    else answers[verdict]++;
  }
  return answers;
}

/** Without the data, a redacted kit's sums of doubles stay encrypted, and no tolerance can be applied. */
function mayDifferByRounding(left: Checksum, right: Checksum): boolean {
  const hasEncryptedSums = ({ columns, doubleSums }: Checksum): boolean =>
    doubleSums.length === 0 && columns.some(({ type }) => type === 'double');
  return left.exactSha256 === right.exactSha256 && [left, right].every(hasEncryptedSums);
}

function compareLabels(pairs: readonly [Observation, Observation][]): Comparison['labels'] {
  const decisiveLabels = pairs
    .flatMap(([before, after]) =>
      before.fragments.map(({ label }, index) => [label, after.fragments[index]?.label]),
    )
    .filter((labels) => labels.every((label) => label === 'SQL' || label === 'GRAPH'));
  return {
    agreeing: decisiveLabels.filter(([before, after]) => before === after).length,
    total: decisiveLabels.length,
  };
}

function findSetupDifferences(before: RunInfo, after: RunInfo): Difference[] {
  const [left, right] = [before, after].map(({ manifest, versions, images, hardware, datasets, profile }) => {
    const data = datasets.map(({ name, fingerprint }) => ({ name, fingerprint }));
    return new Map(flattenSettings({ profile, ...manifest, data, versions, images, hardware }, []));
  });
  return [...new Set([...left.keys(), ...right.keys()])]
    .filter((setting) => left.get(setting) !== right.get(setting))
    .map((setting) => ({ setting, before: left.get(setting), after: right.get(setting) }));
}

/** Array items with a `name` are keyed by it instead of by index, so that an insertion changes no other path. */
function flattenSettings(value: unknown, path: readonly string[]): [string, string][] {
  if (value === undefined) return [];
  const isScalar = (item: unknown): boolean => typeof item !== 'object' || item === null;
  if (isScalar(value) || (Array.isArray(value) && value.every(isScalar)))
    return [[path.join('.'), String(value)]];
  return Object.entries(value as object).flatMap(([key, item]) =>
    flattenSettings(item, [...path, (Array.isArray(value) && item.name) || key]),
  );
}
