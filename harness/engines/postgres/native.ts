import pg from 'pg';
import type { Dataset } from '../../catalog/dataset.ts';
import type { Batch } from '../../common/batch.ts';
import { formatValue, parseValue } from '../../common/value-text.ts';
import {
  BOOLEAN,
  createListType,
  DATE,
  DOUBLE,
  INTEGER,
  STRING,
  TIMESTAMP,
  type Value,
  type ValueType,
} from '../../common/values.ts';
import type { EngineOptions } from '../engine.ts';
import type { NativeDatabase, NativeParameters, NativeSetup } from '../native.ts';
import { runCancellable } from '../server/cancel.ts';
import { connectToServer } from '../server/connect.ts';
import type { ServerDefinition } from '../server/server.ts';
import type { TextCell } from '../server/text-cells.ts';
import { createClientConfig, formatSessionOptions, ignoreIdleErrors, withClient } from './connection.ts';
import { getSchemaName, loadDataset } from './load.ts';

const { builtins } = pg.types;
const TYPES_BY_OID = new Map<number, ValueType>([
  [builtins.BOOL, BOOLEAN],
  [builtins.DATE, DATE],
  ...[builtins.INT2, builtins.INT4, builtins.INT8].map((oid) => [oid, INTEGER] as const),
  ...[builtins.FLOAT4, builtins.FLOAT8, builtins.NUMERIC].map((oid) => [oid, DOUBLE] as const),
  ...[builtins.TIMESTAMP, builtins.TIMESTAMPTZ].map((oid) => [oid, TIMESTAMP] as const),
]);
/** The type `text[]`, whose parser reads any array as nested lists of strings. */
const TEXT_ARRAY_OID: number = 1009;
const parseArray: (text: string) => Value[] = pg.types.getTypeParser(TEXT_ARRAY_OID);

/**
 * The set-up runs in a new schema, in a transaction that is never committed, so it leaves nothing on the server. The
 * dataset's schema follows it in the search path, whatever `setup.loadDataset` says: a server cannot read Parquet.
 */
export function openNativeDatabase(
  server: ServerDefinition,
  dataset: Dataset,
  setup: NativeSetup,
  options: EngineOptions,
): Promise<NativeDatabase> {
  return connectToServer(server, dataset, options, async (serverHandle) => {
    const schema = `hifun_native_${crypto.randomUUID().replaceAll('-', '')}`;
    const sessionOptions = formatSessionOptions(`${schema},${getSchemaName(dataset)}`, options.resources);
    const client = new pg.Client(createClientConfig(serverHandle, `${sessionOptions} -c TimeZone=UTC`));
    ignoreIdleErrors(client);
    await client.connect();
    let startTime: number;
    try {
      await loadDataset(client, dataset, options.resources);
      startTime = performance.now();
      for (const script of [`BEGIN; CREATE SCHEMA ${schema}`, ...setup.session, ...setup.scripts])
        await client.query(script);
      const { rows } = await client.query(
        'SELECT oid::regclass AS name FROM pg_class WHERE relnamespace = $1::regnamespace AND relkind IN ($2, $3)',
        [schema, 'r', 'm'],
      );
      await client.query([...rows.map(({ name }) => `ANALYZE ${name}`), 'SAVEPOINT ready'].join(';'));
    } catch (error) {
      await client.end();
      throw error;
    }
    const { processID } = client as pg.Client & { processID: number };
    const cancel = (): Promise<unknown> =>
      withClient(serverHandle, (other) => other.query('SELECT pg_cancel_backend($1)', [processID]));
    return {
      setupMs: performance.now() - startTime,
      async query(text, parameters, expectedSchema, { signal }): Promise<Batch> {
        try {
          const result = await runCancellable(
            signal,
            () => client.query<TextCell[]>({ ...numberParameters(text, parameters), rowMode: 'array' }),
            cancel,
          );
          return parseResult(
            result,
            expectedSchema.some(({ type }) => type.kind === 'list'),
          );
        } catch (error) {
          await client.query('ROLLBACK TO ready');
          throw error;
        }
      },
      close: () => client.end().finally(() => serverHandle.release()),
    };
  });
}

/** PostgreSQL's placeholders are numbers, so each `$name` becomes one. */
function numberParameters(text: string, parameters: NativeParameters): { text: string; values: unknown[] } {
  const values: unknown[] = [];
  const formatParameter = (value: Value, type: ValueType): unknown =>
    type.kind === 'list' && value !== null
      ? (value as readonly Value[]).map((item) => formatParameter(item, type.element))
      : value === null
        ? null
        : formatValue(value, type);
  const numberedText = text.replace(/'[^']*'|\$(\w+)/g, (match, name) => {
    const parameter = parameters.get(name);
    return parameter ? `$${values.push(formatParameter(parameter.value, parameter.type))}` : match;
  });
  return { text: numberedText, values };
}

function parseResult({ fields, rows }: pg.QueryArrayResult<TextCell[]>, mayHaveLists: boolean): Batch {
  const columns = fields.map(({ name, dataTypeID }, index) => {
    const cells = rows.map((row) => row[index]);
    const type = TYPES_BY_OID.get(dataTypeID) ?? STRING;
    const isText = dataTypeID === builtins.TEXT || dataTypeID === builtins.VARCHAR;
    const firstCell = cells.find((cell) => cell !== null) ?? '';
    const depth = mayHaveLists && !isText ? (/^\{*/.exec(firstCell)?.[0].length ?? 0) : 0;
    const parseCell = (text: string): Value =>
      depth > 0 ? parseArray(text) : type === BOOLEAN ? text === 't' : (parseValue(text, type) ?? null);
    return {
      name,
      type: Array.from({ length: depth }).reduce<ValueType>(createListType, type),
      vector: cells.map((cell) => (cell === null ? null : parseCell(cell))),
    };
  });
  return {
    schema: columns.map(({ name, type }) => ({ name, type })),
    rowCount: rows.length,
    vectors: columns.map(({ vector }) => vector),
  };
}
