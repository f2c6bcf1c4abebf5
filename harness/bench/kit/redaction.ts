import { mapStrings } from '../../common/map-leaves.ts';
import type { DatasetEntry } from '../measure/manifest.ts';
import type { QueryMeasurement } from '../measure/samples.ts';
import { REASON_KEY } from '../measure/scrub.ts';
import { listWorkloadFiles } from '../workload/query-files.ts';
import { computeKeyedDigest } from './data-key.ts';
import type { PrivateData } from './private-data.ts';

export const REDACTED = '(redacted)';

const HASH_KEY = /sha256$/i;
/** Keys of names that a user chose, and may have built from a cell. */
const QUERY_NAME_KEY = /^(queryId|query|template|id)$/;
const COLUMN_NAME_KEY = /^(name|differingColumns)$/;
const MIN_LITERAL_LENGTH = 3;
const NAME_DIGEST_LENGTH = 16;

/** Replaces a run's values from user datasets with digests that are keyed by each dataset's data key. */
export class Redaction {
  readonly #privateData: ReadonlyMap<string, PrivateData>;
  readonly #entries: readonly DatasetEntry[];
  readonly #literals: readonly { readonly literal: string; readonly dataKey: string }[];

  /** `privateData` is by dataset name, and `entries` are all datasets of the run. */
  constructor(privateData: ReadonlyMap<string, PrivateData>, entries: readonly DatasetEntry[]) {
    this.#privateData = privateData;
    this.#entries = entries;
    this.#literals = [...privateData.values()].flatMap(({ dataKey, literals }) =>
      Object.values(literals)
        .flat()
        .filter((literal) => literal.length >= MIN_LITERAL_LENGTH)
        .map((literal) => ({ literal: toSlug(literal), dataKey })),
    );
  }

  /** Undefined for a shipped dataset, unless it shares a query file that contains a user's cell values. */
  getDataKey(dataset: string): string | undefined {
    const files = this.#entries.filter(({ name }) => name === dataset).flatMap(listWorkloadFiles);
    const sharesFile = ({ literals }: PrivateData): boolean =>
      files.some((path) => Object.hasOwn(literals, path));
    return (this.#privateData.get(dataset) ?? [...this.#privateData.values()].find(sharesFile))?.dataKey;
  }

  /** A line of `queries/DATASET.json`, without its comma. */
  redactQueryText(dataset: string, text: string): string {
    const dataKey = this.getDataKey(dataset);
    return dataKey ? JSON.stringify({ digest: computeKeyedDigest(dataKey, text) }) : text;
  }

  /** Leaves `doubleSums` to the caller, as a digest cannot be compared within a tolerance. */
  redactMeasurement<Measurement extends Pick<QueryMeasurement, 'queryId'>>(
    dataset: string,
    measurement: Measurement,
  ): Measurement {
    const dataKey = this.getDataKey(dataset);
    if (!dataKey) return this.redactQueryNames(measurement);
    return mapStrings(measurement, (text, key) => {
      // Salted with `queryId`, so that equal answers to two queries get different digests.
      if (HASH_KEY.test(key)) return computeKeyedDigest(dataKey, `${measurement.queryId}\n${text}`);
      if (REASON_KEY.test(key)) return REDACTED;
      if (key === 'shape') return redactShape(dataKey, text);
      return QUERY_NAME_KEY.test(key) || COLUMN_NAME_KEY.test(key) ? this.#redactName(text) : text;
    });
  }

  redactQueryNames<Content>(content: Content): Content {
    return mapStrings(content, (text, key) => (QUERY_NAME_KEY.test(key) ? this.#redactName(text) : text));
  }

  #redactName(name: string): string {
    const slug = toSlug(name);
    const { dataKey } = this.#literals.find(({ literal }) => slug.includes(literal)) ?? {};
    return dataKey ? `redacted-${computeKeyedDigest(dataKey, name).slice(0, NAME_DIGEST_LENGTH)}` : name;
  }
}

/** Normalizes case and separators, so that the id `orders-of-ada-lovelace` matches the cell "Ada Lovelace". */
function toSlug(text: string): string {
  return text.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, '-');
}

/** The shape of a traversal fragment lists edge labels, which are cells if a `labelColumn` gives them. */
export function redactShape(dataKey: string, shape: string): string {
  if (!shape.includes('traversal ')) return shape;
  return `traversal ${computeKeyedDigest(dataKey, shape).slice(0, NAME_DIGEST_LENGTH)};`;
}
