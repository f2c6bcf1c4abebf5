import { geometricMean, sumSimple } from 'simple-statistics';
import { formatCountWithNoun } from '../../../common/format-count.ts';
import { groupBy } from '../../../common/group-by.ts';
import type { Timing } from '../../../router/observation.ts';
import type { RunRecord } from '../../measure/record.ts';
import { formatConjunctionList, formatNumber } from '../../report/format.ts';
import type { Headline, Row, Section, Table, TableColumn } from '../../report/section.ts';
import { ALLOWANCE, computeTemplateTimings, type TemplateTimings } from './timings.ts';

type Estimate = Pick<Headline, 'value' | 'mayBe'>;

interface WorkloadSummary {
  readonly name: string;
  readonly templates: readonly TemplateTimings[];
  /** Undefined if no query has a native text that the SQL engine ran. */
  readonly nativeSpeedup?: Estimate;
  readonly sqlSpeedup: Estimate;
  readonly bestSpeedup: Estimate;
}

/** The geometric mean of baseline over routed time. A stopped routed run makes it an upper bound, whatever else stopped. */
function computeSpeedup(
  templates: readonly TemplateTimings[],
  getBaseline: (timings: TemplateTimings) => Timing | undefined,
): Estimate | undefined {
  const pairs = templates.flatMap((timings) => {
    const baseline = getBaseline(timings);
    return baseline ? [{ baseline, routed: timings.routed }] : [];
  });
  if (pairs.length === 0) return undefined;
  const value = geometricMean(pairs.map(({ baseline, routed }) => baseline.ms / routed.ms));
  if (pairs.some(({ routed }) => routed.lowerBound)) return { value, mayBe: 'lower' };
  return { value, mayBe: pairs.some(({ baseline }) => baseline.lowerBound) ? 'higher' : undefined };
}

function computeRegret(templates: readonly TemplateTimings[]): Estimate {
  const value =
    sumSimple(templates.map(({ routed }) => routed.ms)) /
      sumSimple(templates.map(({ oracleMs }) => oracleMs)) -
    1;
  return { value, mayBe: templates.some(({ routed }) => routed.lowerBound) ? 'higher' : undefined };
}

function formatSpeedup({ value, mayBe }: Estimate): string {
  return `${{ higher: 'at least ', lower: 'at most ', exact: '' }[mayBe ?? 'exact']}${formatNumber(value, 'ratio')}`;
}

export function createStandardSection(run: RunRecord, prefixes: readonly string[]): Section {
  const { engines, protocol } = run.info.manifest;
  const { sql } = engines;
  const baselineEngines = [sql, ...engines.graph.filter((engine) => !protocol.routeOver?.includes(engine))];
  const { templates, omitted } = computeTemplateTimings(run);
  const getWorkloadName = ({ dataset, template }: TemplateTimings): string => {
    const prefix = prefixes.find((candidate) => template.startsWith(candidate));
    const isScaled = run.info.datasets.some(({ name, family }) => name === dataset && family !== name);
    return prefix === undefined ? dataset : isScaled ? `${prefix} on ${dataset}` : prefix;
  };
  const workloads = [...groupBy(templates, getWorkloadName)].map(
    ([name, members]): WorkloadSummary => ({
      name,
      templates: members,
      nativeSpeedup: computeSpeedup(members, ({ native }) => native[sql]),
      sqlSpeedup: computeSpeedup(members, ({ sqlBaseline }) => sqlBaseline) as Estimate,
      bestSpeedup: computeSpeedup(members, ({ bestBaseline }) => bestBaseline) as Estimate,
    }),
  );
  const listSpeedups = (key: 'sqlSpeedup' | 'bestSpeedup'): string =>
    formatConjunctionList(workloads.map((workload) => `${formatSpeedup(workload[key])} on ${workload.name}`));
  const lossCount = templates.filter(({ allowance }) => allowance > 1).length;
  const withoutNative = workloads.filter(({ nativeSpeedup }) => !nativeSpeedup).map(({ name }) => name);
  const findings = [
    templates.length > 0 &&
      `In geometric mean, the speedup of routing over ${sql} alone is ${listSpeedups('sqlSpeedup')}.`,
    templates.length > 0 &&
      baselineEngines.length > 1 &&
      `Over the fastest of ${formatConjunctionList(baselineEngines)} on each query, it is ${listSpeedups('bestSpeedup')}.`,
    lossCount > 0 &&
      `${lossCount} of ${templates.length} queries took more than ${ALLOWANCE.factor} times the time of ${sql} plus ${ALLOWANCE.ms} ms.`,
    withoutNative.length > 0 &&
      `No native text ran on ${sql} for ${formatConjunctionList(withoutNative)}, so the baseline there is our generated statement.`,
    omitted.length > 0 &&
      `The figures omit ${formatCountWithNoun(omitted.length, 'query', 'queries')} that failed or had no confirmed answer: ${omitted.join(', ')}.`,
  ];
  return {
    title: 'Routing against each engine alone',
    findings: [findings.filter(Boolean).join(' ')],
    notes: [
      `Queries are routed over ${formatConjunctionList(protocol.routeOver ?? [])} by the shipped model. A time is the median of warm runs, in geometric mean over a query's parameter sets. ` +
        "An engine's baseline is the faster of its native text and our generated statement. Regret is the total routed time over that of the fastest measured plan of each query, minus one.",
    ],
    tables: [createSummaryTable(workloads, sql), createQueryTable(workloads, [sql, ...engines.graph])].filter(
      ({ rows }) => rows.length > 0,
    ),
    headlines: templates.length > 0 ? listHeadlines(workloads, templates) : [],
  };
}

function listHeadlines(
  workloads: readonly WorkloadSummary[],
  templates: readonly TemplateTimings[],
): Headline[] {
  return [
    ...workloads.flatMap(
      ({ name, templates: members, nativeSpeedup, sqlSpeedup, bestSpeedup }): Headline[] => [
        ...(nativeSpeedup
          ? [{ name: `standard.${name}.native_speedup`, ...nativeSpeedup, format: 'ratio' as const }]
          : []),
        { name: `standard.${name}.sql_speedup`, ...sqlSpeedup, format: 'ratio' },
        { name: `standard.${name}.best_speedup`, ...bestSpeedup, format: 'ratio' },
        { name: `standard.${name}.regret`, ...computeRegret(members), format: 'percent' },
      ],
    ),
    { name: 'standard.regret', ...computeRegret(templates), format: 'percent' },
    {
      name: 'standard.allowance',
      value: Math.max(...templates.map(({ allowance }) => allowance)),
      mayBe: templates.some(({ routed }) => routed.lowerBound) ? 'higher' : undefined,
      format: 'ratio',
    },
  ];
}

/** A column of numbers, and the column that marks its lower bounds. */
function createBoundedColumns(name: string, title: string, format: 'ms' | 'ratio'): TableColumn[] {
  return [
    { name, title, format, atLeast: `${name}_is_lower_bound` },
    { name: `${name}_is_lower_bound`, csvOnly: true },
  ];
}

function createTimingCells(name: string, timing: Timing | undefined): Row {
  return { [name]: timing?.ms, [`${name}_is_lower_bound`]: timing?.lowerBound };
}

function createSpeedupCells(name: string, speedup: Estimate | undefined): Row {
  return { [name]: speedup?.value, [`${name}_is_lower_bound`]: speedup && speedup.mayBe === 'higher' };
}

function createSummaryTable(workloads: readonly WorkloadSummary[], sql: string): Table {
  return {
    name: 'standard-summary',
    caption:
      'The speedup of routing by workload, in geometric mean. That over native texts covers the queries that have one.',
    columns: [
      { name: 'workload', title: 'Workload' },
      { name: 'queries', title: 'Queries', format: 'integer' },
      { name: 'native_queries', title: 'With a native text', format: 'integer' },
      ...createBoundedColumns('routed_ms', 'Routed, total (ms)', 'ms'),
      ...createBoundedColumns('native_speedup', `Over native ${sql}`, 'ratio'),
      ...createBoundedColumns('sql_speedup', `Over ${sql}`, 'ratio'),
      ...createBoundedColumns('best_speedup', 'Over the fastest baseline', 'ratio'),
      { name: 'regret', title: 'Regret', format: 'percent', atLeast: 'routed_ms_is_lower_bound' },
      { name: 'index_ms', title: 'Indexes (ms)', format: 'ms' },
    ],
    rows: workloads.map(({ name, templates, nativeSpeedup, sqlSpeedup, bestSpeedup }) => ({
      workload: name,
      queries: templates.length,
      native_queries: templates.filter(({ native }) => native[sql]).length,
      ...createTimingCells('routed_ms', {
        ms: sumSimple(templates.map(({ routed }) => routed.ms)),
        lowerBound: templates.some(({ routed }) => routed.lowerBound),
      }),
      ...createSpeedupCells('native_speedup', nativeSpeedup),
      ...createSpeedupCells('sql_speedup', sqlSpeedup),
      ...createSpeedupCells('best_speedup', bestSpeedup),
      regret: computeRegret(templates).value,
      index_ms: sumSimple(templates.map(({ indexMs }) => indexMs)),
    })),
  };
}

function createQueryTable(workloads: readonly WorkloadSummary[], engines: readonly string[]): Table {
  const templates = workloads.flatMap((workload) => workload.templates);
  const timingColumns = engines
    .flatMap((engine) => [
      { kind: 'generated' as const, engine, name: `${engine}_ms`, title: engine },
      { kind: 'native' as const, engine, name: `${engine}_native_ms`, title: `${engine}, native` },
    ])
    .filter(({ kind, engine }) => templates.some((timings) => timings[kind][engine]));
  return {
    name: 'standard-queries',
    caption:
      "Each query's time in ms. Cold is its slowest first routed run, which includes planning and the indexes that it was first to need. An engine's cell is empty if it does not run the whole query.",
    columns: [
      { name: 'dataset', csvOnly: true },
      { name: 'template', title: 'Query' },
      { name: 'parameter_sets', format: 'integer', csvOnly: true },
      { name: 'engines', title: 'Routed to' },
      ...createBoundedColumns('routed_ms', 'Routed', 'ms'),
      { name: 'cold_ms', title: 'Cold', format: 'ms' },
      { name: 'index_ms', title: 'Indexes', format: 'ms' },
      ...timingColumns.flatMap(({ name, title }) => createBoundedColumns(name, title, 'ms')),
      ...createBoundedColumns('sql_speedup', `Over ${engines[0]}`, 'ratio'),
      { name: 'oracle_ms', format: 'ms', csvOnly: true },
      { name: 'allowance', format: 'ratio', csvOnly: true },
    ],
    rows: templates.map((timings) => ({
      dataset: timings.dataset,
      template: timings.template,
      parameter_sets: timings.parameterSetCount,
      engines: timings.engines,
      ...createTimingCells('routed_ms', timings.routed),
      cold_ms: timings.coldMs,
      index_ms: timings.indexMs,
      ...Object.assign(
        {},
        ...timingColumns.map(({ kind, engine, name }) => createTimingCells(name, timings[kind][engine])),
      ),
      ...createSpeedupCells(
        'sql_speedup',
        computeSpeedup([timings], ({ sqlBaseline }) => sqlBaseline),
      ),
      oracle_ms: timings.oracleMs,
      allowance: timings.allowance,
    })),
  };
}
