import pg from 'pg';
import type { Dataset } from '../../catalog/dataset.ts';
import type { Batch } from '../../common/batch.ts';
import { HifunError } from '../../common/errors.ts';
import { computeCacheKey } from '../../common/hash.ts';
import { estimateBatchBytes } from '../../common/memory-budget.ts';
import { estimateRows } from '../../optimizer/cardinality/rows.ts';
import type { PlanNode } from '../../plan/nodes.ts';
import type { Engine, EngineOptions, RunContext } from '../engine.ts';
import { connectToServer, type ServerHandle } from '../server/connect.ts';
import type { ServerDefinition } from '../server/server.ts';
import { parseTextRows } from '../server/text-cells.ts';
import { createClientConfig, formatSessionOptions, ignoreIdleErrors, withClient } from './connection.ts';
import { convertQueryError, isDataError } from './errors.ts';
import { getSchemaName, loadDataset } from './load.ts';
import { buildStatement, type Statement } from './statement.ts';
import { streamRows } from './stream.ts';

/** A connection keeps the plans of its statements, so it is replaced after this many. */
const MAX_CONNECTION_USES = 20_000;
/** A stream that its reader has paused keeps its connection, and must not block other calls. */
const MAX_CONNECTIONS = 64;
/** From this many estimated rows, an early first batch is worth the cost of wide arithmetic. */
const MIN_WIDE_STREAM_ROWS = 100_000;

export function openPostgres(
  server: ServerDefinition,
  dataset: Dataset,
  options: EngineOptions,
): Promise<Engine> {
  const { resources } = options;
  return connectToServer(server, dataset, options, async (serverHandle) => {
    const [{ server_version }] = (
      await withClient(serverHandle, (client) => client.query('SHOW server_version'))
    ).rows;
    const pool = new pg.Pool({
      ...createClientConfig(serverHandle, formatSessionOptions(getSchemaName(dataset), resources)),
      idleTimeoutMillis: 0,
      max: MAX_CONNECTIONS,
      maxUses: MAX_CONNECTION_USES,
    });
    ignoreIdleErrors(pool.on('connect', ignoreIdleErrors));
    try {
      const client = await pool.connect();
      try {
        const indexMs = await loadDataset(client, dataset, resources);
        return new PostgresEngine(dataset, serverHandle, pool, server_version, indexMs);
      } finally {
        client.release();
      }
    } catch (error) {
      await pool.end();
      throw error;
    }
  });
}

class PostgresEngine implements Engine {
  readonly version: string;
  readonly indexMs: number;
  readonly #dataset: Dataset;
  readonly #server: ServerHandle;
  readonly #pool: pg.Pool;

  constructor(dataset: Dataset, server: ServerHandle, pool: pg.Pool, version: string, indexMs: number) {
    this.version = version;
    this.indexMs = indexMs;
    this.#dataset = dataset;
    this.#server = server;
    this.#pool = pool;
  }

  async *execute(plan: PlanNode, context: RunContext): AsyncGenerator<Batch> {
    try {
      const statement = buildStatement(plan, this.#dataset, context);
      context.onMetrics?.({ handOverMs: statement.handOverMs });
      const buildWideStatement = (): Statement => buildStatement(plan, this.#dataset, context, true);
      // The retry after an overflow would repeat rows, so a stream needs a statement that is never retried.
      if (!context.prefersSingleBatch) {
        const wideStatement = buildWideStatement();
        if (
          wideStatement.text === statement.text ||
          estimateRows(plan, this.#dataset) >= MIN_WIDE_STREAM_ROWS
        )
          return yield* this.#streamBatches(plan, wideStatement, context);
      }
      const batches = await this.#bufferBatches(plan, statement, context).catch((error: unknown) => {
        if (!(error instanceof pg.DatabaseError && isDataError(error))) throw error;
        return this.#streamBatches(plan, buildWideStatement(), context);
      });
      yield* batches;
    } catch (error) {
      throw context.signal?.aborted ? context.signal.reason : await this.#wrapEngineError(error);
    }
  }

  async #bufferBatches(plan: PlanNode, statement: Statement, context: RunContext): Promise<Batch[]> {
    const batches: Batch[] = [];
    let totalBytes = 0;
    for await (const batch of this.#streamBatches(plan, statement, context)) {
      totalBytes += estimateBatchBytes(batch);
      context.memoryBudget?.assertAvailable('the result of postgres', totalBytes);
      batches.push(batch);
    }
    return batches;
  }

  async *#streamBatches(
    plan: PlanNode,
    { text, values }: Statement,
    { signal }: RunContext,
  ): AsyncGenerator<Batch> {
    // A prepared plan depends on the lengths of its array parameters, so one that reads an exchange is not cached.
    const name = values.some(Array.isArray) ? undefined : computeCacheKey(text);
    for await (const rows of streamRows(this.#pool, { text, values, name }, signal, (client) =>
      this.#cancel(client),
    ))
      yield parseTextRows(plan.schema, rows);
  }

  async close(): Promise<void> {
    await this.#pool.end().finally(() => this.#server.release());
  }

  #cancel(busyClient: pg.PoolClient): Promise<unknown> {
    const { processID } = busyClient as pg.PoolClient & { processID: number };
    return withClient(this.#server, (client) => client.query('SELECT pg_cancel_backend($1)', [processID]));
  }

  async #wrapEngineError(error: unknown): Promise<unknown> {
    if (error instanceof HifunError) return error;
    if (!(error instanceof pg.DatabaseError) || error.severity !== 'ERROR')
      return this.#server.wrapConnectionError(error);
    return convertQueryError(error);
  }
}
