import { geometricMean, max, median, min, sum } from 'simple-statistics';
import type { TopLevelSpec } from 'vega-lite';
import type { RunRecord } from '../../measure/record.ts';
import { createLogAxis, DESCRIPTION_ENCODING, PANEL_FACET } from '../../report/charts.ts';
import { formatNumber } from '../../report/format.ts';
import type { Section, TableColumn } from '../../report/section.ts';
import { formatTimeRatio } from '../scoring/ties.ts';
import { computeBootstrapEstimate } from '../statistics/bootstrap.ts';
import { addIntervalColumns, createEstimateCells, createHeadline } from '../statistics/estimate-format.ts';
import type { FederationData, FederationSample, FederationSettings } from './data.ts';
import { DEFAULT_SYSTEM, PEER_INSTALL_HINT, PEER_SYSTEM } from './system-names.ts';

type SeriesSummary = Record<'query' | 'shape' | 'system', string> &
  Record<
    | 'delay_ms'
    | 'answer_rows'
    | 'first_ms'
    | 'last_ms'
    | 'cold_ms'
    | 'requests'
    | 'cold_requests'
    | 'rows_shipped'
    | 'stopped',
    number
  >;

const METRIC_COLUMNS: readonly TableColumn[] = [
  { name: 'system', title: 'System' },
  { name: 'delay_ms', title: 'Delay (ms)', format: 'exact' },
  { name: 'first_ms', title: 'First (ms)', format: 'ms' },
  { name: 'last_ms', title: 'Last (ms)', format: 'ms', atLeast: 'stopped' },
  { name: 'cold_ms', title: 'Cold (ms)', format: 'ms', atLeast: 'stopped' },
  { name: 'requests', title: 'Requests', format: 'integer' },
  { name: 'cold_requests', title: 'Cold requests', format: 'integer' },
  { name: 'rows_shipped', title: 'Rows shipped', format: 'integer' },
  { name: 'stopped', format: 'integer', csvOnly: true },
];

export function presentFederation(
  data: FederationData,
  run: RunRecord,
  { delaysMs }: FederationSettings,
): Section {
  const rows = data.series.map(summarizeSeries);
  const systems = [...new Set(rows.map(({ system }) => system))];
  const selectRows = (system: string, delayMs: number): SeriesSummary[] =>
    rows.filter((row) => row.system === system && row.delay_ms === delayMs);
  const summary = delaysMs.flatMap((delay_ms) =>
    systems.map((system) => {
      const getColumnValues = (name: keyof SeriesSummary): number[] =>
        selectRows(system, delay_ms).map((row) => Number(row[name]));
      const times = (['first_ms', 'last_ms', 'cold_ms'] as const).map((name) => [
        name,
        geometricMean(getColumnValues(name)),
      ]);
      const counts = (['requests', 'cold_requests', 'rows_shipped', 'stopped'] as const).map((name) => [
        name,
        sum(getColumnValues(name)),
      ]);
      return { system, delay_ms, ...Object.fromEntries([...times, ...counts]) };
    }),
  );
  const comparisons = (data.peerVersion ? delaysMs : []).map((delayMs) => {
    const [hifunRows, peerRows] = [DEFAULT_SYSTEM, PEER_SYSTEM].map((system) => selectRows(system, delayMs));
    const computeRatios = (name: 'last_ms' | 'cold_ms'): number[][] =>
      hifunRows.map((row, index) => [peerRows[index][name] / row[name]]);
    const [warm, cold] = (['last_ms', 'cold_ms'] as const).map((name) =>
      computeBootstrapEstimate(computeRatios(name), geometricMean, run.info.manifest.seed),
    );
    const [requests, peerRequests] = [hifunRows, peerRows].map((systemRows) =>
      sum(systemRows.map((row) => row.requests)),
    );
    const moreRequestsCount = hifunRows.filter(
      (row, index) => row.requests > peerRows[index].requests,
    ).length;
    // A stopped hifun run is a lower bound on its time, so the true speedup may be lower.
    const mayBe = hifunRows.some(({ stopped }) => stopped) ? ('lower' as const) : undefined;
    return {
      delayMs,
      warm,
      cold,
      requests,
      peerRequests,
      more: moreRequestsCount,
      mayBe,
      each: computeRatios('last_ms').flat(),
    };
  });
  return {
    title: 'Federated SPARQL',
    findings: data.peerVersion
      ? comparisons.map(
          ({ delayMs, warm, requests, peerRequests, more: moreRequestsCount, each: queryRatios }) =>
            `With ${delayMs} ms of added delay, the speed-up over Comunica on ${queryRatios.length} federated queries is ${formatTimeRatio(warm, run.info.manifest.protocol.tieShare)}, with ${requests} requests against ${peerRequests}; ${moreRequestsCount} of the queries took more requests.`,
        )
      : [
          `Comunica was not measured. To compare with it, ${PEER_INSTALL_HINT}; then run this again with --fresh.`,
        ],
    notes: [
      `${formatNumber(data.triples, 'integer')} synthetic triples lie in three Oxigraph stores, which one other process serves on loopback, one query at a time. The delay is a wait before each request is served. No query names a source, and every answer was compared with that of one store that holds all the data.`,
      `"${DEFAULT_SYSTEM}" orders joins by dynamic programming and chooses algorithms by cost. "greedy" changes the first, and "bind", "symmetric" and "hash" force an algorithm wherever it can run.${data.peerVersion ? ` Comunica ${data.peerVersion} runs in the same process with its default settings, and is told that its sources are SPARQL endpoints.` : ''}`,
      'Times run from the query text to the first and the last row. Warm figures are medians of runs in which each system keeps what it caches; a cold run starts with empty caches and includes the probes. The stores count requests and rows.',
    ],
    figures: [
      {
        name: 'federation-times',
        caption: 'Warm time to the last row.',
        wide: true,
        spec: createDotChart(rows, 'last_ms', 'Time to the last row (ms)'),
      },
      {
        name: 'federation-requests',
        caption: 'Requests in a warm run.',
        wide: true,
        spec: createDotChart(rows, 'requests', 'Requests'),
      },
    ],
    tables: [
      {
        name: 'federation',
        caption: 'Each system over all queries: geometric means of the times, and totals of the counts.',
        columns: METRIC_COLUMNS,
        rows: summary,
      },
      ...(comparisons.length === 0
        ? []
        : [
            {
              name: 'federation-speedup',
              caption:
                "Comunica's time to the last row over ours, as a geometric mean with its 95% interval over queries.",
              columns: addIntervalColumns(
                [
                  { name: 'delay_ms', title: 'Delay (ms)', format: 'exact' },
                  { name: 'warm', title: 'Warm', format: 'ratio' },
                  { name: 'cold', title: 'Cold', format: 'ratio' },
                  { name: 'least', title: 'Least, warm', format: 'ratio' },
                  { name: 'most', title: 'Most, warm', format: 'ratio' },
                ],
                ['warm', 'cold'],
              ),
              rows: comparisons.map(({ delayMs, warm, cold, each: queryRatios }) => ({
                delay_ms: delayMs,
                ...createEstimateCells('warm', warm),
                ...createEstimateCells('cold', cold),
                least: min(queryRatios),
                most: max(queryRatios),
              })),
            },
          ]),
      {
        name: 'federation-queries',
        caption: 'Each query on each system.',
        columns: [
          { name: 'query', title: 'Query' },
          { name: 'shape', csvOnly: true },
          { name: 'answer_rows', title: 'Rows', format: 'integer' },
          ...METRIC_COLUMNS,
        ],
        rows,
      },
    ],
    headlines: comparisons.flatMap(({ delayMs, warm, requests, peerRequests, mayBe }) => [
      { ...createHeadline(`federation.speedup.delay${delayMs}`, warm, 'ratio'), mayBe },
      { name: `federation.requestRatio.delay${delayMs}`, value: requests / peerRequests, format: 'ratio' },
    ]),
  };
}

function summarizeSeries({
  query,
  shape,
  system,
  delayMs,
  answerRows,
  samples,
}: FederationData['series'][number]): SeriesSummary {
  const stopped = samples.filter((sample) => sample.stopped);
  const includedSamples = stopped.length > 0 ? stopped : samples.filter(({ phase }) => phase === 'measured');
  const getMedian = (name: keyof FederationSample): number =>
    median(includedSamples.map((sample) => Number(sample[name])));
  return {
    query,
    shape,
    system,
    delay_ms: delayMs,
    answer_rows: answerRows,
    first_ms: getMedian('firstMs'),
    last_ms: getMedian('ms'),
    cold_ms: samples[0].ms,
    requests: getMedian('requests'),
    cold_requests: samples[0].requests,
    rows_shipped: getMedian('rows'),
    stopped: stopped.length,
  };
}

function createDotChart(
  rows: readonly SeriesSummary[],
  metric: 'last_ms' | 'requests',
  title: string,
): TopLevelSpec {
  const values = rows
    .filter((row) => row[metric] > 0)
    .map(({ query, system, delay_ms, [metric]: value }) => ({
      query,
      system,
      value,
      panel: `${delay_ms} ms of delay`,
      order: delay_ms,
      description: `${query}; ${system}; ${title}: ${formatNumber(value, 'number')}`,
    }));
  const bySystem = {
    field: 'system',
    type: 'nominal',
    title: null,
    scale: { domain: [...new Set(rows.map(({ system }) => system))] },
  };
  return {
    data: { values },
    facet: PANEL_FACET,
    columns: 2,
    spec: {
      width: 230,
      height: { step: 15 },
      mark: { type: 'point', size: 40, strokeWidth: 1.3, opacity: 0.9 },
      encoding: {
        x: {
          field: 'value',
          type: 'quantitative',
          title,
          scale: { type: 'log', nice: false, padding: 8 },
          axis: createLogAxis(values.map(({ value }) => value)),
        },
        y: { field: 'query', type: 'nominal', sort: null, title: null, axis: { grid: true } },
        color: bySystem,
        shape: bySystem,
        ...DESCRIPTION_ENCODING,
      },
    },
  } as TopLevelSpec;
}
