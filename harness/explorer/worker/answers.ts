import { median, sum } from 'simple-statistics';
import { getMeasuredTimes, timeBenchmarkCases } from '../../bench/measure/protocol.ts';
import { DEFAULT_PROTOCOL } from '../../bench/measure/protocol-settings.ts';
import type { Dataset } from '../../catalog/dataset.ts';
import type { Batch } from '../../common/batch.ts';
import { formatDisplayValue } from '../../common/display-text.ts';
import { createSeededRandom } from '../../common/random.ts';
import type { Resources } from '../../common/resources.ts';
import { type JsonValue, toJsonValue } from '../../common/value-text.ts';
import { formatTypeName, isNested, type Value, type ValueType } from '../../common/values.ts';
import type { ParsedQuery } from '../../frontend/parsed-query.ts';
import { progressiveAnswers } from '../../modes/progressive/progressive.ts';
import type { Client } from '../../router/client.ts';
import type { Answer, Router } from '../../router/router.ts';
import type { RowsView } from '../messages.ts';
import type { JobChannel } from './job.ts';

/** Truncation limits for the rows sent to the page. The total row count is always sent. */
const DISPLAY_LIMITS = { rows: 1000, rowsOfSnapshot: 200, characters: 500 };
/** A query is repeated to measure its warm time only if its first run, excluding index builds, was below this. */
const REPEAT_BELOW_MS = 300;

export async function explainAndRun(client: Client, query: ParsedQuery, channel: JobChannel): Promise<void> {
  const { emit, signal } = channel;
  const { router } = client;
  const explanation = await client.explain(query);
  await emit({ explanation });
  const engines = [...new Set(explanation.stages.map(({ engine }) => engine))];
  await startEngines(router, engines, channel);
  const getTotalIndexMs = async (): Promise<number> =>
    sum((await Promise.all(engines.map((name) => router.engine(name)))).map((engine) => engine.indexMs ?? 0));
  const earlierIndexMs = await getTotalIndexMs();
  await emit({ status: 'Running' });
  const runQuery = (): Promise<Answer> => client.answer(query, { signal });
  const { batch, elapsedMs, parts, fallback } = await runQuery();
  await emit({ answer: { ...createRowsView(batch, DISPLAY_LIMITS.rows), elapsedMs, parts, fallback } });
  if (elapsedMs - ((await getTotalIndexMs()) - earlierIndexMs) >= REPEAT_BELOW_MS) return;
  const protocol = { ...DEFAULT_PROTOCOL, warmUps: 1 };
  const [series] = await timeBenchmarkCases(
    [{ group: query.id, run: runQuery }],
    protocol,
    createSeededRandom(1, query.id),
  );
  if (series.status === 'ok') await emit({ warmMs: median(getMeasuredTimes(series)) });
}

/** Call before timing, so that query times exclude data loading. */
export async function startEngines(
  router: Router,
  engines: readonly string[],
  { emit, signal }: JobChannel,
): Promise<void> {
  for (const engine of new Set(engines)) {
    if (router.registry.getEngine(engine).server) await emit('server');
    await emit({ status: `Starting ${engine}` });
    await router.engine(engine);
    signal.throwIfAborted();
  }
}

export async function answerProgressively(
  dataset: Dataset,
  query: ParsedQuery,
  { emit, signal }: JobChannel,
  resources?: Resources,
): Promise<void> {
  await emit({ status: 'Estimating' });
  const onProgress = (message: string): void => void emit({ status: message });
  for await (const snapshot of progressiveAnswers(dataset, query, { signal, resources, onProgress })) {
    const { progress, estimated, relativeError, elapsedMs, note } = snapshot;
    const intervals = snapshot.intervals.slice(0, DISPLAY_LIMITS.rowsOfSnapshot);
    const rows = createRowsView(snapshot.batch, DISPLAY_LIMITS.rowsOfSnapshot);
    await emit({ snapshot: { ...rows, intervals, progress, estimated, relativeError, elapsedMs, note } });
  }
}

function createRowsView(batch: Batch, limit: number): RowsView {
  const rows = Array.from({ length: Math.min(batch.rowCount, limit) }, (_, rowIndex) =>
    batch.schema.map(({ type }, columnIndex) => formatCell(batch.vectors[columnIndex][rowIndex], type)),
  );
  const columns = batch.schema.map(({ name, type }) => ({ name, type: formatTypeName(type) }));
  return { columns, rows, rowCount: batch.rowCount };
}

function formatCell(value: Value, type: ValueType): JsonValue {
  // As a JSON number, the decimal 1.10 would lose its scale.
  const isText = value !== null && (type.kind === 'decimal' || isNested(type));
  const cell = isText ? formatDisplayValue(value, type) : toJsonValue(value, type);
  const { characters } = DISPLAY_LIMITS;
  return typeof cell === 'string' && cell.length > characters ? `${cell.slice(0, characters)}…` : cell;
}
