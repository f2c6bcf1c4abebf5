import { join } from 'node:path';
import { execa } from 'execa';
import type { Dataset } from '../../../../catalog/dataset.ts';
import { compileSql } from '../../../../codegen/sql/compile.ts';
import type { SqlDialect } from '../../../../codegen/sql/dialect.ts';
import type { Batch } from '../../../../common/batch.ts';
import { resolvePackagePath } from '../../../../common/paths.ts';
import { getDuckdbTypeName } from '../../../../common/sql-text.ts';
import { DOUBLE, getDecimalScale, type ValueType } from '../../../../common/values.ts';
import { withSession } from '../../../../duckdb/session.ts';
import { DUCKDB_ON_FILES } from '../../../../engines/duckdb/dialect.ts';
import { ENGINES } from '../../../../engines/registry.ts';
import { collectResult } from '../../../../engines/results.ts';
import { resolveServerSettings } from '../../../../engines/server/connect.ts';
import type { ServerDefinition } from '../../../../engines/server/server.ts';
import { formatParquetScan } from '../../../../ingest/readers/scan-sql.ts';
import type { PlanNode } from '../../../../plan/nodes.ts';
import { rewritePlan } from '../../../../plan/walk.ts';
import { ExpectedAnswer } from '../../../measure/answers/expected-answer.ts';
import type { StudyContext } from '../../study.ts';
import { checkAnswer, type QueryCase } from '../runs.ts';

/** A peer system's run of one query. `samplesMs` is set only if `status` is 'ok'. */
export interface PeerRun {
  readonly status: 'ok' | 'unsupported' | 'differs' | 'timeout';
  readonly samplesMs?: readonly number[];
  readonly peakBytes?: number;
}

export interface Peer {
  readonly version: string;
  run(queryCase: QueryCase, expected: Batch, repetitions: number): Promise<PeerRun>;
  close?(): Promise<void>;
}

/** Each factory returns the peer, or the reason why it is unavailable. It may write to `dataset.folder`. */
export const PEER_FACTORIES = { polars: openPolars, postgres: openPostgres };

const convertDecimalType = (type: ValueType): ValueType => (type.kind === 'decimal' ? DOUBLE : type);

const POLARS_DIALECT: SqlDialect = {
  ...DUCKDB_ON_FILES,
  materialized: '',
  typeName: (type) => getDuckdbTypeName(convertDecimalType(type)),
};

/** Undefined if `python3` cannot import Polars. */
export async function findPolarsVersion(): Promise<string | undefined> {
  const probe = await execa('python3', ['-c', 'import polars; print(polars.__version__)'], {
    reject: false,
    cwd: resolvePackagePath('harness'),
  });
  return probe.failed ? undefined : probe.stdout;
}

async function openPolars(
  { resources, signal, run }: StudyContext,
  dataset: Dataset,
): Promise<Peer | string> {
  const version = await findPolarsVersion();
  if (version === undefined) return 'python3 cannot import polars';
  const output = join(dataset.folder, 'polars-answer.parquet');
  const tables = [...dataset.tables.values()].map(({ storedName, file }) => [storedName, file]);
  return {
    version,
    async run({ plan }, expected, repetitions): Promise<PeerRun> {
      const result = await execa(
        'python3',
        [resolvePackagePath('harness', 'bench', 'studies', 'progressive', 'peers', 'polars-query.py')],
        {
          input: JSON.stringify({
            sql: compileSql(isolateSorts(plan), dataset, POLARS_DIALECT),
            tables,
            output,
            repetitions,
          }),
          env: { POLARS_MAX_THREADS: String(resources.threads) },
          timeout: run.info.manifest.protocol.timeoutMs * repetitions,
          cancelSignal: signal,
          reject: false,
        },
      );
      signal?.throwIfAborted();
      if (result.failed) return { status: result.timedOut ? 'timeout' : 'unsupported' };
      const expectedDoubles = convertDecimalsToDoubles(expected);
      const cells = expectedDoubles.schema.map(({ type }, index) => `c${index}::${getDuckdbTypeName(type)}`);
      const answer = await withSession((session) =>
        session.fetch(`SELECT ${cells.join(', ')} FROM ${formatParquetScan([output])}`),
      );
      if (
        new ExpectedAnswer(expectedDoubles, false).compare({ ...answer, schema: expectedDoubles.schema }) ===
        'wrong'
      )
        return { status: 'differs' };
      const { times, peakBytes } = JSON.parse(result.stdout);
      return { status: 'ok', samplesMs: times, peakBytes };
    },
  };
}

/**
 * Polars takes `t.c1` in ORDER BY for the output column c1. So a sort reads a subquery whose columns are the
 * output's, and shares no SELECT with a projection.
 */
function isolateSorts(plan: PlanNode): PlanNode {
  const wrapInSubquery = (input: PlanNode): PlanNode => ({
    kind: 'union',
    inputs: [input],
    schema: input.schema,
  });
  return rewritePlan(plan, (node) =>
    node.kind === 'sort' || (node.kind === 'project' && node.input.kind === 'sort')
      ? { ...node, input: wrapInSubquery(node.input) }
      : node,
  );
}

function convertDecimalsToDoubles({ schema, rowCount, vectors }: Batch): Batch {
  return {
    rowCount,
    schema: schema.map(({ name, type }) => ({ name, type: convertDecimalType(type) })),
    vectors: schema.map(({ type }, index) =>
      type.kind === 'decimal'
        ? Array.from(vectors[index], (cell) =>
            cell === null ? null : Number(cell) / 10 ** getDecimalScale(type),
          )
        : vectors[index],
    ),
  };
}

async function openPostgres(
  { resources, signal, run }: StudyContext,
  dataset: Dataset,
): Promise<Peer | string> {
  const { engines, protocol } = run.info.manifest;
  const settings = engines.settings?.postgres;
  const { address } = await resolveServerSettings(ENGINES.postgres.server as ServerDefinition, settings);
  if (!address) return 'HIFUN_POSTGRES_ADDRESS names no server';
  const engine = await ENGINES.postgres.open(dataset, { resources, settings });
  return {
    version: engine.version,
    async run(queryCase, expected, repetitions): Promise<PeerRun> {
      const samplesMs: number[] = [];
      while (samplesMs.length < repetitions) {
        const timeout = AbortSignal.timeout(protocol.timeoutMs);
        const startMs = performance.now();
        try {
          const { batch } = await collectResult(engine, queryCase.plan, {
            inputs: new Map(),
            signal: signal ? AbortSignal.any([signal, timeout]) : timeout,
          });
          samplesMs.push(performance.now() - startMs);
          checkAnswer(queryCase, expected, batch, 'PostgreSQL');
        } catch (error) {
          if (error === timeout.reason) return { status: 'timeout' };
          throw error;
        }
      }
      return { status: 'ok', samplesMs };
    },
    close: () => engine.close(),
  };
}
