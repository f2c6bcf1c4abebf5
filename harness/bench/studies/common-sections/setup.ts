import { median, sum } from 'simple-statistics';
import { formatCountWithNoun } from '../../../common/format-count.ts';
import { getMeasuredTimes } from '../../measure/protocol.ts';
import type { MeasuredQuery, RunRecord } from '../../measure/record.ts';
import { formatNumber } from '../../report/format.ts';
import type { Row, Section, Table } from '../../report/section.ts';

const MEBIBYTE = 2 ** 20;
/** If a larger fraction of the queries is noisy, the findings include a warning. */
const MAX_NOISY_FRACTION = 0.1;

/** Datasets, load costs and machine details. The last section of every report. */
export function createSetupSection(run: RunRecord): Section {
  const { datasets } = run.info;
  const tables = [
    createDatasetTable(run),
    createSkippedTable(run),
    createLoadTable(run),
    createMachineTable(run),
  ];
  return {
    title: 'Data and machine',
    findings: createNoiseFindings(run.queries),
    notes: [
      ...datasets.map(({ name, provenance }) => `${name}: ${provenance}`),
      ...createNoiseNotes(run.queries),
    ],
    tables: tables.filter(({ rows }) => rows.length > 0),
  };
}

export function getPeakMemoryMib(queries: readonly MeasuredQuery[]): number | null {
  const peakBytes = queries.reduce((maxBytes, { peakMemoryBytes }) => Math.max(maxBytes, peakMemoryBytes), 0);
  return queries.length > 0 ? peakBytes / MEBIBYTE : null;
}

function createNoiseFindings(queries: readonly MeasuredQuery[]): string[] {
  const noisyCount = queries.filter((query) => query.noisy).length;
  if (noisyCount <= MAX_NOISY_FRACTION * queries.length) return [];
  return [
    `The machine was noisy while ${noisyCount} of ${formatCountWithNoun(queries.length, 'query', 'queries')} were measured. ` +
      'Before you quote a time, measure again on a quiet one, with --fresh.',
  ];
}

function createNoiseNotes(queries: readonly MeasuredQuery[]): string[] {
  if (queries.length === 0) return [];
  const remeasuredCount = queries.filter(({ remeasured }) => remeasured).length;
  const noisyCount = queries.filter((query) => query.noisy).length;
  return [
    `Noise: a calibration query was repeated through the run. Of ${formatCountWithNoun(queries.length, 'query', 'queries')}, ${remeasuredCount} ` +
      `had to be measured again, and for ${noisyCount} the machine was noisy during the samples that are used.`,
  ];
}

function createDatasetTable({ info, queries }: RunRecord): Table {
  return {
    name: 'datasets',
    caption:
      'The datasets. Peak memory is that of the worker process, which holds the router and every embedded engine.',
    columns: [
      { name: 'dataset', title: 'Dataset' },
      { name: 'scale', title: 'Scale', format: 'exact' },
      { name: 'rows', title: 'Table rows', format: 'integer' },
      { name: 'edges', title: 'Edges', format: 'integer' },
      { name: 'templates', title: 'Templates', format: 'integer' },
      { name: 'queries', title: 'Queries', format: 'integer' },
      { name: 'peak_memory_mib', title: 'Peak memory (MiB)', format: 'integer' },
      { name: 'fingerprint', title: 'Data hash', printedLength: 12 },
      { name: 'provenance', csvOnly: true },
    ],
    rows: info.datasets.map(({ name, scale, tableRows, graphEdges, fingerprint, provenance }) => {
      const datasetQueries = queries.filter(({ dataset }) => dataset === name);
      return {
        dataset: name,
        scale,
        rows: sum(Object.values(tableRows)),
        edges: sum(Object.values(graphEdges)),
        templates: new Set(datasetQueries.map(({ template }) => template)).size,
        queries: datasetQueries.length,
        peak_memory_mib: getPeakMemoryMib(datasetQueries),
        fingerprint,
        provenance,
      };
    }),
  };
}

function createSkippedTable({ info }: RunRecord): Table {
  return {
    name: 'skipped-templates',
    caption: 'Templates that gave no query on a dataset.',
    columns: [
      { name: 'dataset', title: 'Dataset' },
      { name: 'template', title: 'Template' },
      { name: 'reason', title: 'Reason' },
    ],
    rows: info.datasets.flatMap(({ name, skipped }) =>
      skipped.map((skippedTemplate) => ({ dataset: name, ...skippedTemplate })),
    ),
  };
}

function createLoadTable({ info, queries }: RunRecord): Table {
  const rows = info.datasets.flatMap(({ name, loads }) => {
    const datasetQueries = queries.filter(({ dataset }) => dataset === name);
    return loads.map(({ engine, loadMs, cached, indexMs, memoryBytes }) => ({
      dataset: name,
      engine,
      load_ms: loadMs,
      cached,
      index_ms: indexMs,
      memory_mib: memoryBytes / MEBIBYTE,
      ...createLatencyCells(datasetQueries, engine),
    }));
  });
  return {
    name: 'loading',
    caption:
      "Each engine's costs beside its warm times. Load includes the indexes, or only opens the store if that was cached. " +
      'Memory is what opening added. Cold is the first run of a query. The medians are over the queries that the engine ran whole.',
    columns: [
      { name: 'dataset', title: 'Dataset' },
      { name: 'engine', title: 'Engine' },
      { name: 'load_ms', title: 'Load (ms)', format: 'ms' },
      { name: 'cached', title: 'Cached' },
      { name: 'index_ms', title: 'Indexes (ms)', format: 'ms' },
      { name: 'memory_mib', title: 'Memory (MiB)', format: 'integer' },
      { name: 'queries', title: 'Queries', format: 'integer' },
      { name: 'cold_median_ms', title: 'Cold median (ms)', format: 'ms' },
      { name: 'cold_max_ms', title: 'Cold maximum (ms)', format: 'ms' },
      { name: 'warm_median_ms', title: 'Warm median (ms)', format: 'ms' },
    ],
    rows,
  };
}

function createLatencyCells(queries: readonly MeasuredQuery[], engine: string): Row {
  const singleEnginePlans = queries
    .flatMap(({ plans }) => plans)
    .filter(({ status, fallback }) => status === 'ok' && !fallback)
    .filter(({ samples }) => samples.at(-1)?.parts?.every((part) => part.engine === engine));
  if (singleEnginePlans.length === 0) return { queries: 0 };
  const coldMs = singleEnginePlans.map(({ samples }) => samples[0].ms);
  return {
    queries: singleEnginePlans.length,
    cold_median_ms: median(coldMs),
    cold_max_ms: Math.max(...coldMs),
    warm_median_ms: median(singleEnginePlans.map((series) => median(getMeasuredTimes(series)))),
  };
}

function createMachineTable({ info }: RunRecord): Table {
  const { hardware, versions, images, manifest, measuredAt } = info;
  const { resources, protocol, engines } = manifest;
  const formatMebibytes = (bytes: number): string => `${formatNumber(bytes / MEBIBYTE, 'integer')} MiB`;
  const items = [
    ['Measured at', measuredAt],
    ['Processor', `${hardware.cpu} (${hardware.arch}), ${formatCountWithNoun(hardware.cores, 'core')}`],
    ['Memory', formatMebibytes(hardware.memoryBytes)],
    ['System', hardware.os],
    ['Engines', `SQL: ${engines.sql}; graph: ${engines.graph.join(', ')}`],
    [
      'Each engine has',
      `${formatCountWithNoun(resources.threads, 'thread')}, ${formatMebibytes(resources.memoryBytes)}`,
    ],
    [
      'Runs',
      `${formatCountWithNoun(protocol.warmUps, 'warm-up')}, then at least ${protocol.repetitions} but for clear losers`,
    ],
    ['Timeout', `${formatNumber(protocol.timeoutMs, 'number')} ms`],
    ['Seed', String(manifest.seed)],
    ...Object.entries(versions).map(([name, version]) => [`Version of ${name}`, version]),
    ...Object.entries(images).map(([name, digest]) => [`Image ${name}`, digest]),
  ];
  return {
    name: 'machine',
    caption: 'The machine, the versions and the protocol.',
    columns: [
      { name: 'item', title: 'Item' },
      { name: 'value', title: 'Value' },
    ],
    rows: items.map(([item, value]) => ({ item, value })),
  };
}
