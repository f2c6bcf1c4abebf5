import { randomUUID } from 'node:crypto';
import { stat } from 'node:fs/promises';
import type { Dataset } from '../../catalog/dataset.ts';
import { computeCacheKey } from '../../common/hash.ts';
import type { EngineOptions } from '../engine.ts';
import { connectToServer, type ServerHandle } from '../server/connect.ts';
import { listRelations, type Relation } from '../server/relations.ts';
import { SPARK } from './dialect.ts';
import { DriverClient, type Protocol, SparkError } from './driver-client.ts';
import { SPARK_SERVER } from './server.ts';
import type { SparkSettings } from './settings.ts';

/** The query language's meaning depends on these, so no manifest can change them. */
const SEMANTIC_PROPERTIES = {
  'spark.sql.ansi.enabled': true,
  'spark.sql.decimalOperations.allowPrecisionLoss': false,
  'spark.sql.session.timeZone': 'UTC',
  'spark.sql.parquet.datetimeRebaseModeInRead': 'CORRECTED',
  'spark.sql.parser.escapedStringLiterals': false,
  'spark.sql.variable.substitute': false,
};
const PERFORMANCE_PROPERTIES = {
  'spark.sql.adaptive.enabled': true,
  'spark.sql.autoBroadcastJoinThreshold': '32m',
  'spark.sql.execution.topKSortFallbackThreshold': 100_000,
  // Each adaptive step would print the whole plan for a web page that is switched off.
  'spark.sql.maxPlanStringLength': 1000,
  'spark.sql.ui.explainMode': 'simple',
};
const PARQUET_BYTES_PER_PARTITION = 16 * 2 ** 20;

const openApplications = new Map<
  string,
  { readonly application: Promise<Application>; referenceCount: number }
>();

/** A session in a Spark application, with a view of each of a dataset's files. `spark` and `graphframes` share it. */
export class Application {
  readonly session = randomUUID();
  version = '';
  graphFramesVersion = '';
  readonly #server: ServerHandle;
  readonly #driver: DriverClient;

  private constructor(server: ServerHandle) {
    this.#server = server;
    this.#driver = new DriverClient(server);
  }

  /** Returns the shared, reference-counted application. The last call of `release` closes it. */
  static async acquire(
    dataset: Dataset,
    options: EngineOptions,
  ): Promise<{ application: Application; release(): Promise<void> }> {
    const key = computeCacheKey([dataset.folder, options.resources, options.settings ?? {}]);
    const entry = openApplications.get(key) ?? {
      application: connectToServer(SPARK_SERVER, dataset, options, (server) =>
        new Application(server).#open(dataset),
      ),
      referenceCount: 0,
    };
    openApplications.set(key, entry);
    entry.referenceCount++;
    const application = await entry.application.catch((error: unknown) => {
      openApplications.delete(key);
      throw error;
    });
    const release = async (): Promise<void> => {
      if (--entry.referenceCount > 0) return;
      openApplications.delete(key);
      await application.#close();
    };
    return { application, release };
  }

  sendRequest<Name extends keyof Protocol>(name: Name, body: Protocol[Name][0]): Promise<Protocol[Name][1]> {
    return this.#driver.sendRequest(name, body).catch(async (error: unknown) => {
      throw error instanceof SparkError ? error : await this.#server.wrapConnectionError(error);
    });
  }

  async #open(dataset: Dataset): Promise<Application> {
    const { session } = this;
    const { version, graphFrames, master, cores } = await this.#driver.sendRequest('open', { session });
    const relations = listRelations(dataset);
    const sizes = await Promise.all(relations.map(async ({ file }) => (await stat(file)).size));
    const partitionsPerCore = Math.ceil(Math.max(1, ...sizes) / PARQUET_BYTES_PER_PARTITION / cores);
    const { conf } = this.#server.settings as SparkSettings;
    const userProperties = Object.entries(conf ?? {}).filter(([name]) => name.startsWith('spark.sql.'));
    const properties = {
      ...PERFORMANCE_PROPERTIES,
      'spark.sql.shuffle.partitions': cores * partitionsPerCore,
      ...Object.fromEntries(userProperties),
      ...SEMANTIC_PROPERTIES,
    };
    await this.#driver.sendRequest('prepare', {
      session,
      properties,
      statements: relations.map(buildCreateViewSql),
    });
    this.version = `${version} on ${master.startsWith('local') ? master : `a cluster with ${cores} cores`}`;
    this.graphFramesVersion = graphFrames;
    return this;
  }

  async #close(): Promise<void> {
    await this.#driver.sendRequest('close', { session: this.session }).catch(() => {});
    this.#driver.close();
    await this.#server.release();
  }
}

/** Declaring the column types avoids a schema inference job. The path is escaped, as Hadoop treats it as a glob. */
function buildCreateViewSql({ name, file, columns }: Relation): string {
  const columnDefinitions = columns.map((column) => {
    const isLabel = name.startsWith('_') && column.name === 'label';
    return `${SPARK.quote(column.name)} ${isLabel ? 'INT' : SPARK.typeName(column.type)}`;
  });
  const path = SPARK.string(`file://${file.replace(/[\\*?[\]{}]/g, '\\$&')}`);
  return `CREATE TEMPORARY VIEW ${SPARK.quote(name)} (${columnDefinitions.join(', ')}) USING parquet OPTIONS (path ${path})`;
}
