import neo4j, { type Driver, type Neo4jError, type Record as Neo4jRecord, type Session } from 'neo4j-driver';
import type { Value } from '../../common/values.ts';
import { runCancellable } from '../server/cancel.ts';
import type { Endpoint } from '../server/connect.ts';

/** The server sends this many rows for each request, and waits for the next. */
const BATCH_ROWS = 10_000;
const TERMINATE_STATEMENT = `SHOW TRANSACTIONS YIELD transactionId AS id, metaData WHERE metaData.hifun = $tag
  TERMINATE TRANSACTIONS id YIELD message RETURN message`;

type Row = Record<string, Value>;

/** A pool of connections to one database. Integers come as bigints. */
export class Connection {
  readonly #driver: Driver;
  readonly #database: string;

  constructor({ address, password }: Pick<Endpoint, 'address' | 'password'>, database: string) {
    const url = new URL(address);
    const user = decodeURIComponent(url.username) || 'neo4j';
    url.username = '';
    this.#database = database;
    this.#driver = neo4j.driver(url.href, password ? neo4j.auth.basic(user, password) : undefined, {
      useBigInt: true,
      fetchSize: -1,
      telemetryDisabled: true,
      notificationFilter: { minimumSeverityLevel: 'OFF' },
    });
  }

  async withSession<Result>(work: (session: Session) => PromiseLike<Result>): Promise<Result> {
    const session = this.#driver.session({ database: this.#database, disableAutoCommitRetries: true });
    try {
      return await work(session);
    } finally {
      await session.close();
    }
  }

  /** Yields the rows of `text` in non-empty batches, as the caller reads them. On abort the server stops the statement. */
  async *streamRecords(
    text: string,
    parameters: object,
    signal?: AbortSignal,
  ): AsyncGenerator<Neo4jRecord[]> {
    const session = this.#driver.session({
      database: this.#database,
      disableAutoCommitRetries: true,
      fetchSize: BATCH_ROWS,
    });
    const tag = crypto.randomUUID();
    const iterator = session.run(text, parameters, { metadata: { hifun: tag } })[Symbol.asyncIterator]();
    const readBatch = async (): Promise<Neo4jRecord[]> => {
      const records: Neo4jRecord[] = [];
      while (records.length < BATCH_ROWS) {
        const step = await iterator.next();
        if (step.done) break;
        records.push(step.value);
      }
      return records;
    };
    try {
      for (let rowCount = BATCH_ROWS; rowCount === BATCH_ROWS; ) {
        const records = await runCancellable(signal, readBatch, () =>
          this.queryRows(TERMINATE_STATEMENT, { tag }),
        );
        rowCount = records.length;
        if (rowCount > 0) yield records;
      }
    } finally {
      await session.close();
    }
  }

  async queryRows(text: string, parameters?: object): Promise<Row[]> {
    const { records } = await this.withSession((session) => session.run<Row>(text, parameters));
    return records.map((record) => record.toObject());
  }

  /** Runs a statement that another process may run concurrently. The driver retries after a deadlock. */
  async createIfAbsent(text: string): Promise<void> {
    await this.withSession((session) => session.executeWrite((transaction) => transaction.run(text))).catch(
      (error: Neo4jError) => {
        if (!error.code?.endsWith('EquivalentSchemaRuleAlreadyExists')) throw error;
      },
    );
  }

  /** The first cell of the first row. */
  async queryValue(text: string, parameters?: object): Promise<Value | undefined> {
    return Object.values((await this.queryRows(text, parameters))[0] ?? {})[0];
  }

  close(): Promise<void> {
    return this.#driver.close();
  }
}
