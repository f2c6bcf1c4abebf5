import type { Dataset } from '../../catalog/dataset.ts';
import { compileSql, compileStatement, type SqlStatement } from '../../codegen/sql/compile.ts';
import type { SqlDialect } from '../../codegen/sql/dialect.ts';
import { withInlineInputs } from '../../codegen/sql/inline-inputs.ts';
import { getPlaceholderValues } from '../../codegen/sql/parameters.ts';
import type { Batch } from '../../common/batch.ts';
import { getErrorMessage, HifunError } from '../../common/errors.ts';
import { CELL_BYTES } from '../../common/memory-budget.ts';
import { quoteIdentifier } from '../../common/sql-text.ts';
import { formatTypeName, isNested, isSameType } from '../../common/values.ts';
import type { TypedValue } from '../../duckdb/bind.ts';
import { DuckDBSession } from '../../duckdb/session.ts';
import { estimateRows } from '../../optimizer/cardinality/rows.ts';
import type { InputNode, PlanNode } from '../../plan/nodes.ts';
import { listNodes } from '../../plan/walk.ts';
import type { Engine, EngineOptions, RunContext, RunResult } from '../engine.ts';
import { streamWholeResult } from '../results.ts';
import { Connection } from './connection.ts';
import { DUCKDB_ON_FILES, DUCKDB_ON_STORE, withWideNumbers } from './dialect.ts';
import { RAISED_ERROR_PATTERN } from './functions.ts';
import { createViews, hasStore, listReferencedNames, openStore, type Store } from './store.ts';

/** Up to this many scalar cells, inlining an exchange input as literals is cheaper than creating a temporary table. */
const MAX_INLINE_CELLS = 24;
/** From this many estimated rows, an early first batch is worth the cost of wide arithmetic. */
const MIN_WIDE_STREAM_ROWS = 100_000;
const SPOOL_TABLE = '_spooled_result';
/** A plan casts no text, so every conversion error is a value out of range. */
const OVERFLOW_PATTERN = /^(Out of Range|Conversion) Error|^Invalid Input Error: .*(overflow|out of range)/i;

export async function selectDialect(dataset: Dataset, { oneOff }: EngineOptions): Promise<SqlDialect> {
  return oneOff && !(await hasStore(dataset)) ? DUCKDB_ON_FILES : DUCKDB_ON_STORE;
}

export async function openDuckDB(dataset: Dataset, options: EngineOptions): Promise<Engine> {
  const dialect = await selectDialect(dataset, options);
  const { resources } = options;
  const store =
    dialect === DUCKDB_ON_STORE
      ? await openStore(dataset, resources)
      : { session: await DuckDBSession.open({ resources }), indexMs: 0 };
  return new DuckDBEngine(dataset, store, dialect);
}

interface Statement {
  readonly sql: string;
  readonly values: readonly TypedValue[];
  /** The temporary tables that it reads. */
  readonly tables: readonly string[];
  readonly handOverMs?: number;
}

class DuckDBEngine implements Engine {
  readonly version = DuckDBSession.version;
  readonly indexMs: number;
  readonly #dataset: Dataset;
  readonly #dialect: SqlDialect;
  /** The first owns the database. Overlapping calls get one each. */
  readonly #connections: Connection[];
  readonly #idleConnections: Connection[];
  readonly #compiledSql = new WeakMap<PlanNode, SqlStatement>();
  readonly #compiledWideSql = new WeakMap<PlanNode, SqlStatement>();
  readonly #widenedPlans = new WeakSet<PlanNode>();
  #views = Promise.resolve();

  constructor(dataset: Dataset, { session, indexMs }: Store, dialect: SqlDialect) {
    this.indexMs = indexMs;
    this.#dataset = dataset;
    this.#dialect = dialect;
    this.#connections = [new Connection(session)];
    this.#idleConnections = [...this.#connections];
  }

  execute(plan: PlanNode, context: RunContext): AsyncIterable<Batch> {
    return context.prefersSingleBatch && this.#fitsInBudget(plan, context)
      ? streamWholeResult(context, () => this.#fetchResult(plan, context))
      : this.#streamResult(plan, context);
  }

  /** DuckDB holds a fetched result outside its memory limit, so one that may exceed the budget must be streamed. */
  #fitsInBudget(plan: PlanNode, { memoryBudget }: RunContext): boolean {
    if (!memoryBudget) return true;
    return estimateRows(plan, this.#dataset) * plan.schema.length * CELL_BYTES <= memoryBudget.availableBytes;
  }

  async #fetchResult(plan: PlanNode, context: RunContext): Promise<RunResult> {
    const connection = this.#idleConnections.pop() ?? (await this.#connect());
    const { session } = connection;
    let statement: Statement | undefined;
    try {
      statement = await this.#buildStatement(plan, context, session, this.#widenedPlans.has(plan));
      const { sql, values, handOverMs } = statement;
      // A prepared plan depends on table statistics, so a statement that reads an exchange is not cached.
      const fetch = (): Promise<Batch> =>
        handOverMs === undefined ? connection.fetchPrepared(sql, values) : session.fetch(sql, values);
      return {
        batch: conformToPlanSchema(plan, await session.runInterruptibly(context.signal, fetch)),
        handOverMs,
      };
    } catch (error) {
      if (!this.#widenOnOverflow(error, plan)) throw wrapEngineError(error, context);
    } finally {
      if (statement?.tables.length) await dropTables(session, statement.tables);
      this.#idleConnections.push(connection);
    }
    return this.#fetchResult(plan, context);
  }

  async *#streamResult(plan: PlanNode, context: RunContext): AsyncGenerator<Batch> {
    // Closing a session of its own drops the stream's temporary tables.
    const session = await this.#connections[0].session.connect();
    let hasOutput = false;
    try {
      const mode = this.#selectStreamMode(plan);
      const isWide = mode === 'wide' || this.#widenedPlans.has(plan);
      const { sql, values, handOverMs } = await this.#buildStatement(plan, context, session, isWide);
      context.onMetrics?.({ handOverMs });
      if (mode === 'spooled')
        await session.runInterruptibly(context.signal, () =>
          session.run(`CREATE TEMP TABLE ${SPOOL_TABLE} AS ${sql}`, values),
        );
      const source = mode === 'spooled' ? `FROM ${SPOOL_TABLE}` : sql;
      for await (const batch of session.streamPipelined(
        source,
        context.signal,
        mode === 'spooled' ? [] : values,
      )) {
        hasOutput = true;
        yield conformToPlanSchema(plan, batch);
      }
      return;
    } catch (error) {
      if (hasOutput || !this.#widenOnOverflow(error, plan)) throw wrapEngineError(error, context);
    } finally {
      session.close();
    }
    yield* this.#streamResult(plan, context);
  }

  /**
   * The retry after an overflow would repeat rows once a batch is out, so a plan that may need it is either run `wide`
   * from the start, or `spooled` to a temporary table, which spills. Wide arithmetic is slower, and sums much slower.
   */
  #selectStreamMode(plan: PlanNode): 'direct' | 'wide' | 'spooled' {
    const [narrowSql, wideSql] = [this.#dialect, withWideNumbers(this.#dialect)].map((dialect) =>
      compileSql(plan, this.#dataset, dialect),
    );
    if (narrowSql === wideSql) return 'direct';
    const hasAggregate = listNodes(plan).some(({ kind }) => kind === 'aggregate');
    return hasAggregate || estimateRows(plan, this.#dataset) < MIN_WIDE_STREAM_ROWS ? 'spooled' : 'wide';
  }

  async close(): Promise<void> {
    for (const connection of this.#connections.splice(0).reverse()) connection.close();
  }

  async #connect(): Promise<Connection> {
    const connection = new Connection(await this.#connections[0].session.connect());
    this.#connections.push(connection);
    return connection;
  }

  /**
   * After a first error that DuckDB's faster 64-bit arithmetic or its evaluation order may have caused, marks `plan` for
   * a wide retry and returns true.
   */
  #widenOnOverflow(error: unknown, plan: PlanNode): boolean {
    const isRetryable = [OVERFLOW_PATTERN, RAISED_ERROR_PATTERN].some((pattern) =>
      pattern.test(getErrorMessage(error)),
    );
    if (this.#widenedPlans.has(plan) || !isRetryable) return false;
    this.#widenedPlans.add(plan);
    return true;
  }

  async #buildStatement(
    plan: PlanNode,
    { inputs, unoptimized, parameters }: RunContext,
    session: DuckDBSession,
    isWide: boolean,
  ): Promise<Statement> {
    if (this.#dialect === DUCKDB_ON_FILES) await this.#ensureViews(plan, session);
    const dialect = isWide ? withWideNumbers(this.#dialect) : this.#dialect;
    const bind = ({ text, placeholderKeys }: SqlStatement): Pick<Statement, 'sql' | 'values'> => ({
      sql: text,
      values: getPlaceholderValues(plan, placeholderKeys, parameters),
    });
    const inputNodes =
      inputs.size === 0 ? [] : listNodes(plan).filter((node): node is InputNode => node.kind === 'input');
    if (inputNodes.length === 0) {
      const cache = isWide ? this.#compiledWideSql : this.#compiledSql;
      const statement = cache.get(plan) ?? compileStatement(plan, this.#dataset, dialect, unoptimized);
      cache.set(plan, statement);
      return { ...bind(statement), tables: [] };
    }

    const startTime = performance.now();
    const inlineInputs = new Map<string, Batch>();
    const tables: string[] = [];
    for (const node of inputNodes) {
      const batch = inputs.get(node.slot) as Batch;
      const isScalar = !batch.schema.some(({ type }) => isNested(type));
      if (isScalar && batch.rowCount > 0 && batch.rowCount * batch.vectors.length <= MAX_INLINE_CELLS)
        inlineInputs.set(node.slot, batch);
      else {
        await session.storeBatch(
          `_${node.slot}`,
          batch,
          batch.schema.map((_, index) => `c${index}`),
        );
        tables.push(quoteIdentifier(`_${node.slot}`));
      }
    }
    const statement = compileStatement(
      plan,
      this.#dataset,
      withInlineInputs(dialect, inlineInputs),
      unoptimized,
    );
    return { ...bind(statement), tables, handOverMs: performance.now() - startTime };
  }

  #ensureViews(plan: PlanNode, session: DuckDBSession): Promise<void> {
    const names = listReferencedNames(plan, this.#dataset);
    // Two connections that define one view at once would conflict.
    const create = (): Promise<void> => createViews(session, this.#dataset, new Set(names));
    this.#views = this.#views.then(create, create);
    return this.#views;
  }
}

function dropTables(session: DuckDBSession, tables: readonly string[]): Promise<void> {
  return session.run(tables.map((table) => `DROP TABLE IF EXISTS ${table};`).join(''));
}

/**
 * Checks the result's types against the plan's. Values are decoded by the plan's types, so a mismatch would corrupt
 * them.
 */
function conformToPlanSchema({ schema }: PlanNode, { schema: actual, rowCount, vectors }: Batch): Batch {
  const mismatchIndex = schema.findIndex(({ type }, index) => !isSameType(type, actual[index].type));
  if (mismatchIndex < 0) return { schema, rowCount, vectors };
  const { name, type } = schema[mismatchIndex];
  throw new HifunError(
    'engine_failed',
    `duckdb gives "${name}" as ${formatTypeName(actual[mismatchIndex].type)}, not as ${formatTypeName(type)}`,
  );
}

export function wrapEngineError(error: unknown, { signal }: Pick<RunContext, 'signal'>): unknown {
  if (signal?.aborted || error instanceof HifunError) return error;
  const [message] = getErrorMessage(error).split('\n\nLINE');
  const raised = RAISED_ERROR_PATTERN.exec(message);
  if (raised) return new HifunError(raised[1], raised[2], { cause: error });
  if (OVERFLOW_PATTERN.test(message))
    return new HifunError('overflow', `a result is out of range (duckdb: ${message})`, { cause: error });
  if (message.startsWith('Out of Memory')) {
    const suggestion = 'Raise --memory, or resources.memoryMb in a manifest.';
    return new HifunError('out_of_memory', `duckdb: ${message.split('\n')[0]}`, { suggestion, cause: error });
  }
  return new HifunError('engine_failed', `duckdb: ${message}`, { cause: error });
}
