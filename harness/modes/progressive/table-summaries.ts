import { join } from 'node:path';
import { ensureCachedStore } from '../../catalog/cached-store.ts';
import type { Dataset } from '../../catalog/dataset.ts';
import type { Batch } from '../../common/batch.ts';
import { getCodeDigest } from '../../common/code-digest.ts';
import { getErrorMessage } from '../../common/errors.ts';
import { computeCacheKey } from '../../common/hash.ts';
import { quoteString } from '../../common/sql-text.ts';
import { DuckDBSession } from '../../duckdb/session.ts';
import { formatParquetScan } from '../../ingest/readers/scan-sql.ts';
import type { InputNode, PlanNode } from '../../plan/nodes.ts';
import { compileProgressiveSql, fetchPlanRows } from './statements.ts';

/** An input with one row and one column. */
export const SINGLE_ROW_SLOT = 'single_row';
const SUMMARY_FILE = 'rows.parquet';
const DATA_ERROR = /^(Conversion|Out of Range|Invalid Input) Error/;

/**
 * Exact summaries of whole tables that the catalog lacks, such as the distinct values of some columns or the row
 * count of the most frequent key. Each costs one scan and is cached. None depends on the seed or on a filter.
 */
export class TableSummaries {
  readonly dataset: Dataset;
  /** The time spent computing summaries that were not cached. */
  buildMs = 0;
  readonly #session: DuckDBSession;
  readonly #signal?: AbortSignal;
  /** By slot. */
  readonly #relations = new Map([[SINGLE_ROW_SLOT, '(SELECT 1 AS c0)']]);

  /** `session` must be outside any transaction, which a failed statement would abort. */
  constructor(dataset: Dataset, session: DuckDBSession, signal?: AbortSignal) {
    this.dataset = dataset;
    this.#session = session;
    this.#signal = signal;
  }

  /** Caches the rows of `plan`, which must read only tables, and returns an input node that `fetchRows` can read. */
  async materialize(plan: PlanNode): Promise<InputNode> {
    const sql = compileProgressiveSql(plan, this.dataset);
    const key = computeCacheKey([getCodeDigest(import.meta.url), DuckDBSession.version, sql]);
    const buildSummary = async (outputDirectory: string): Promise<void> => {
      const startMs = performance.now();
      const file = quoteString(join(outputDirectory, SUMMARY_FILE));
      await fetchPlanRows(this.#session, this.dataset, plan, `COPY (${sql}) TO ${file}`, this.#signal);
      this.buildMs += performance.now() - startMs;
    };
    const directory = await ensureCachedStore(
      this.dataset,
      join(this.dataset.folder, 'summaries', key),
      buildSummary,
      {
        signal: this.#signal,
      },
    );
    const slot = `summary_${key}`;
    this.#relations.set(slot, formatParquetScan([join(directory, SUMMARY_FILE)]));
    return { kind: 'input', slot, schema: plan.schema, estimatedRows: Number.POSITIVE_INFINITY };
  }

  /** `plan` may read tables, summaries and the materialized sides of the running query. */
  fetchRows(plan: PlanNode): Promise<Batch> {
    const sql = compileProgressiveSql(plan, this.dataset, this.#relations);
    return fetchPlanRows(this.#session, this.dataset, plan, sql, this.#signal);
  }
}

/**
 * Returns undefined for an overflow or a failed cast, and rethrows any other error. A summary evaluates expressions
 * on rows that the query's filters exclude, so such an error is not the query's.
 */
export function ignoreDataError(error: unknown): undefined {
  if (DATA_ERROR.test(getErrorMessage(error))) return undefined;
  throw error;
}
