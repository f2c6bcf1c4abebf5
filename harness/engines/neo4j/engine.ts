import { Neo4jError } from 'neo4j-driver';
import type { Dataset } from '../../catalog/dataset.ts';
import { CypherCompiler } from '../../codegen/cypher/compile.ts';
import type { Search } from '../../codegen/cypher/dialect.ts';
import { getStatementSchema, streamResult } from '../../codegen/cypher/run.ts';
import type { Statement } from '../../codegen/cypher/statement.ts';
import { defineCypherSupport } from '../../codegen/cypher/unsupported-reason.ts';
import type { Batch } from '../../common/batch.ts';
import { HifunError, UnsupportedError } from '../../common/errors.ts';
import { MemoryBudget, MemoryLimitError } from '../../common/memory-budget.ts';
import { toExact, type Value } from '../../common/values.ts';
import type { PlanNode } from '../../plan/nodes.ts';
import type { Engine, EngineOptions, RunContext } from '../engine.ts';
import { connectToServer, type ServerHandle } from '../server/connect.ts';
import type { ServerDefinition } from '../server/server.ts';
import { Connection } from './connection.ts';
import { printNeo4jStatement } from './constants.ts';
import { createNeo4jDialect } from './dialect.ts';
import { INTEGER_TOO_WIDE_REASON, neo4jFunctions } from './functions.ts';
import { prefixStoredNames } from './graph-rows.ts';
import { formatProjectionName, Indexes } from './indexes.ts';
import { loadDataset } from './load.ts';
import { mayUseGds, type Neo4jSettings } from './settings.ts';

const { getUnsupportedReason } = defineCypherSupport(neo4jFunctions);

interface EngineState {
  readonly dataset: Dataset;
  readonly memoryBytes: number;
  readonly server: ServerHandle;
  readonly connection: Connection;
  readonly indexes: Indexes;
  readonly version: string;
  readonly gdsVersion?: Value;
}

export function openNeo4j(
  definition: ServerDefinition,
  unprefixedDataset: Dataset,
  options: EngineOptions,
): Promise<Engine> {
  return connectToServer(definition, unprefixedDataset, options, async (server) => {
    const settings = server.settings as Neo4jSettings;
    const connection = new Connection(server, settings.database);
    try {
      const version = await connection.queryValue('CALL dbms.components() YIELD versions RETURN versions[0]');
      const gdsVersion = mayUseGds(settings) ? await getGdsVersion(connection, settings) : undefined;
      const dataset = prefixStoredNames(unprefixedDataset);
      await loadDataset(connection, dataset, options.resources);
      const indexes = new Indexes(connection, dataset, options.resources);
      await indexes.ensureDatasetIndexes();
      return new Neo4jEngine({
        dataset,
        memoryBytes: options.resources.memoryBytes,
        server,
        connection,
        indexes,
        version: String(version),
        gdsVersion,
      });
    } catch (error) {
      await connection.close();
      throw error;
    }
  });
}

function getGdsVersion(connection: Connection, { search }: Neo4jSettings): Promise<Value | undefined> {
  return connection.queryValue('RETURN gds.version()').catch((cause: unknown) => {
    if (search !== 'gds') return undefined;
    throw new HifunError('engine_failed', 'neo4j has no Graph Data Science, which `search: gds` needs', {
      cause,
    });
  });
}

class Neo4jEngine implements Engine {
  readonly version: string;
  readonly #state: EngineState;
  /** On a shared server, no other engine may find and drop this one's projections. */
  readonly #owner: string;

  constructor(state: EngineState) {
    this.version = state.gdsVersion ? `${state.version} with GDS ${state.gdsVersion}` : state.version;
    this.#state = state;
    this.#owner = state.server.isOwn ? '' : crypto.randomUUID();
  }

  get indexMs(): number {
    return this.#state.indexes.elapsedMs;
  }

  async *execute(plan: PlanNode, context: RunContext): AsyncGenerator<Batch> {
    const { dataset, indexes, connection, server, gdsVersion, memoryBytes } = this.#state;
    const { signal, memoryBudget = new MemoryBudget(memoryBytes) } = context;
    const unsupportedReason = getUnsupportedReason(plan, dataset);
    if (unsupportedReason) throw new UnsupportedError(`neo4j cannot run this: ${unsupportedReason}`);
    const projections: [string, Search][] = [];
    const counters = { statements: 0, gdsSearches: 0 };
    const getProjectionName = (search: Search): string => {
      const name = formatProjectionName(search, this.#owner);
      projections.push([name, search]);
      counters.gdsSearches++;
      return name;
    };
    const dialect = createNeo4jDialect({
      requestedForm: (server.settings as Neo4jSettings).search,
      getProjectionName: gdsVersion ? getProjectionName : undefined,
    });
    const compiler = new CypherCompiler(plan, { dataset, dialect }, { ...context, memoryBudget });
    let currentOperator = 'an index';
    async function* executeStatement(statement: Statement, operator: string): AsyncGenerator<Batch> {
      for (const [name, search] of projections.splice(0)) await indexes.ensureProjection(name, search);
      counters.statements++;
      currentOperator = operator;
      const schema = getStatementSchema(statement);
      const { text, parameters } = printNeo4jStatement(statement);
      for await (const records of connection.streamRecords(text, parameters, signal)) {
        const vectors = schema.map((_, index) => records.map((record) => decodeCell(record.get(index))));
        yield { schema, rowCount: records.length, vectors };
      }
    }
    try {
      signal?.throwIfAborted();
      // Index builds ignore `signal`, since a build left running would disturb the next measurement.
      await indexes.ensurePlanIndexes(plan);
      yield* streamResult(compiler, executeStatement, signal);
    } catch (error) {
      throw signal?.aborted ? signal.reason : await wrapEngineError(error, server, currentOperator);
    }
    context.onMetrics?.({ handOverMs: compiler.handOverMs, counters });
  }

  async close(): Promise<void> {
    const { indexes, connection, server } = this.#state;
    // Errors are ignored: projections do not survive a stopped server.
    if (!server.isOwn) await indexes.dropProjections().catch(() => {});
    await connection.close().finally(() => server.release());
  }
}

function decodeCell(cell: Value): Value {
  if (typeof cell === 'bigint') return toExact(cell);
  return Array.isArray(cell) ? cell.map(decodeCell) : cell;
}

/** `operator` names what the failed statement computed. */
export async function wrapEngineError(
  error: unknown,
  server: ServerHandle,
  operator: string,
): Promise<unknown> {
  if (!(error instanceof Neo4jError)) return error;
  const { code, message } = error;
  if (!code.startsWith('Neo.')) return server.wrapConnectionError(error);
  if (code.endsWith('ArithmeticError'))
    return new UnsupportedError(`neo4j cannot run this: ${INTEGER_TOO_WIDE_REASON}, or it raises an error`, {
      cause: error,
    });
  if (/Memory(Pool)?(OutOfMemory|Limit)/.test(code))
    return new MemoryLimitError(`neo4j needs more memory for ${operator}: ${message}`, { cause: error });
  return new HifunError('engine_failed', `neo4j: ${message}`, { cause: error });
}
