import { median } from 'simple-statistics';
import type { RunRecord } from '../../measure/record.ts';
import { formatConjunctionList, formatNumber } from '../../report/format.ts';
import { createParityChart } from '../../report/parity-chart.ts';
import type { Figure, Headline, NumberFormat, Section, Table } from '../../report/section.ts';
import { QUERY_COLUMNS } from '../common-sections/answers.ts';
import { findOraclePlan, getStandaloneEngines } from '../scoring/outcomes.ts';
import { formatTimeRatio } from '../scoring/ties.ts';
import {
  addIntervalColumns,
  createEstimateCells,
  createHeadline,
  formatEstimate,
} from '../statistics/estimate-format.ts';
import {
  type Comparison,
  compareRelationalQueries,
  compareTraversalQueries,
  selectBestPerQuery,
} from './comparisons.ts';
import {
  type AdjacencyBuildTiming,
  type HoldoutScope,
  hasTraversal,
  SCOPE_NAMES,
  type SpeedData,
} from './data.ts';
import {
  computeBytesPerEdge,
  computeEdgesPerSecond,
  computeGoals,
  type Goal,
  getAllowedMs,
} from './goals.ts';

interface ScopedComparison extends Comparison {
  readonly scope: HoldoutScope;
}

export function createSpeedSection(
  data: SpeedData,
  run: RunRecord,
  { strategy }: { strategy: string },
): Section {
  const title = 'Speed';
  const goals = computeGoals(data, run, strategy);
  if (goals.length === 0) return { title, notes: ['The run has too few templates to hold any out.'] };
  const comparisons = data.scopes.flatMap((scopeData) =>
    [
      ...selectBestPerQuery(compareTraversalQueries(scopeData, run)),
      ...compareRelationalQueries(scopeData, run),
    ].map((comparison): ScopedComparison => ({ ...comparison, scope: scopeData.scope })),
  );
  const tieShare = run.info.manifest.protocol.tieShare;
  const losses = comparisons
    .filter(
      (comparison) =>
        comparison.routedMs > Math.max(getAllowedMs(comparison), comparison.baselineMs * (1 + tieShare)),
    )
    .sort((left, right) => right.routedMs - right.baselineMs - (left.routedMs - left.baselineMs));
  const baselinesText = formatConjunctionList(
    getStandaloneEngines(run.info.manifest.engines).map((engine) => `${engine} alone`),
  );
  const tables = [
    createGoalTable(goals),
    createBuildTable(data.builds),
    createQueryTable(
      'speed-losses',
      `Where routing loses, worst first: ${losses.length} of ${comparisons.length} cases are more than ${formatNumber(tieShare, 'percent')} ` +
        'slower than the best engine alone, and also more than 5% plus 0.2 ms.',
      losses,
    ),
    createQueryTable('speed-queries', 'Every query, routed and on the best engine alone.', comparisons),
  ];
  return {
    title,
    findings: createSpeedFindings(goals, strategy, baselinesText, tieShare),
    notes: [
      `The rivals are ${baselinesText}, less the time for features, which they would not compute. "Per query" takes the faster ` +
        'rival for each query, and "per workload" one rival for each dataset. Where a rival cannot run a fragment, the SQL engine ' +
        'runs it. For an unseen dataset the model is trained on the others, without the shapes under test. A query without a ' +
        'traversal is run again, in turns: routed from the parsed query, and as the same statement already prepared in DuckDB.',
    ],
    figures: comparisons.length > 0 ? [createParityFigure(comparisons, strategy)] : [],
    tables: tables.filter(({ name, rows }) => rows.length > 0 || name === 'speed-losses'),
    headlines: goals.map(createGoalHeadline),
  };
}

function createGoalHeadline(goal: Goal): Headline {
  const { name, format, hasLowerBounds, atLeast } = goal;
  const worseDirection = atLeast === undefined ? 'higher' : 'lower';
  return {
    ...createHeadline(`speed.${name}`, goal, format),
    mayBe: hasLowerBounds ? worseDirection : undefined,
  };
}

function isGoalMet({ value, atLeast, atMost, hasLowerBounds }: Goal): boolean | null {
  if (atLeast === undefined && atMost === undefined) return null;
  return !hasLowerBounds && value >= (atLeast ?? value) && value <= (atMost ?? value);
}

function createSpeedFindings(
  goals: readonly Goal[],
  strategy: string,
  baselinesText: string,
  tieShare: number,
): string[] {
  const findGoal = (name: string): Goal | undefined => goals.find((goal) => goal.name === name);
  const [geometric, total] = ['geometric', 'total'].map((kind) => findGoal(`templates.${kind}_per_query`));
  const [unseen, unseenTotal] = ['geometric', 'total'].map((kind) => findGoal(`dataset.${kind}_per_query`));
  const formatRatio = (goal: Goal): string =>
    goal.hasLowerBounds ? `at most ${formatEstimate(goal, 'ratio')}` : formatTimeRatio(goal, tieShare);
  const verdicts = goals.map(isGoalMet).filter((met) => met !== null);
  const sentences = [
    geometric &&
      total &&
      `On queries with a traversal from held-out templates, ${strategy} has ${formatRatio(geometric)} ` +
        `the speed of the best of ${baselinesText} in geometric mean, and ${formatRatio(total)} in total time.`,
    unseen &&
      unseenTotal &&
      `On a dataset that it never saw, it has ${formatRatio(unseen)} and ${formatRatio(unseenTotal)}.`,
    `It meets ${verdicts.filter(Boolean).length} of the ${verdicts.length} speed targets.`,
  ];
  return [sentences.filter(Boolean).join(' ')];
}

function createGoalTable(goals: readonly Goal[]): Table {
  const getRowFormat = (row: Table['rows'][number]): NumberFormat => row.format as NumberFormat;
  return {
    name: 'speed',
    caption:
      'Each figure beside its target, with 95% intervals. The target for regret is 3%, or half that of the baseline if that is less, ' +
      'but never under 1%. * marks a figure that includes a plan which was stopped or failed: it may be worse, and meets no target.',
    columns: addIntervalColumns(
      [
        { name: 'measure', title: 'Measure' },
        { name: 'scope', title: 'Tested on' },
        { name: 'value', title: 'Measured', format: getRowFormat, mark: 'has_lower_bounds' },
        { name: 'at_least', title: 'At least', format: getRowFormat },
        { name: 'at_most', title: 'At most', format: getRowFormat },
        { name: 'met', title: 'Met' },
        { name: 'has_lower_bounds', csvOnly: true },
        { name: 'headline', csvOnly: true },
      ],
      ['value'],
    ),
    rows: goals.map((goal) => ({
      measure: goal.title,
      scope: goal.scope && SCOPE_NAMES[goal.scope],
      ...createEstimateCells('value', goal),
      format: goal.format,
      at_least: goal.atLeast,
      at_most: goal.atMost,
      met: isGoalMet(goal),
      has_lower_bounds: goal.hasLowerBounds ?? false,
      headline: `speed.${goal.name}`,
    })),
  };
}

function createBuildTable(builds: readonly AdjacencyBuildTiming[]): Table {
  return {
    name: 'adjacency-build',
    caption:
      "Building one label's adjacency from an empty cache: the median time, and its arrays without the key map.",
    columns: [
      { name: 'scale', title: 'Scale', format: 'exact' },
      { name: 'edges', title: 'Edges', format: 'integer' },
      { name: 'directions', title: 'Directions', format: 'integer' },
      { name: 'build_ms', title: 'Time (ms)', format: 'ms' },
      { name: 'edges_per_second', title: 'Edges a second', format: 'integer' },
      { name: 'bytes', title: 'Bytes', format: 'integer' },
      { name: 'bytes_per_edge', title: 'An edge and direction', format: 'number' },
    ],
    rows: builds.map(({ samplesMs, ...build }) => ({
      ...build,
      build_ms: median([...samplesMs]),
      edges_per_second: computeEdgesPerSecond({ ...build, samplesMs }),
      bytes_per_edge: computeBytesPerEdge({ ...build, samplesMs }),
    })),
  };
}

function createQueryTable(name: string, caption: string, comparisons: readonly ScopedComparison[]): Table {
  return {
    name,
    caption,
    columns: [
      ...QUERY_COLUMNS,
      { name: 'scope', title: 'Tested on' },
      { name: 'has_traversal', csvOnly: true },
      { name: 'chosen', title: 'Chosen' },
      { name: 'fallbacks', title: 'Fallbacks', format: 'integer' },
      { name: 'routed_ms', title: 'Routed (ms)', format: 'ms', atLeast: 'lower_bound' },
      { name: 'rival', title: 'Best alone' },
      { name: 'rival_ms', title: 'Alone (ms)', format: 'ms' },
      { name: 'oracle_ms', title: 'Oracle (ms)', format: 'ms' },
      { name: 'lower_bound', csvOnly: true },
    ],
    rows: comparisons.map(
      ({ observation, scope, chosen, fallbacks, routedMs, baseline, baselineMs, lowerBound }) => ({
        dataset: observation.dataset,
        template: observation.template,
        query_id: observation.queryId,
        scope: SCOPE_NAMES[scope],
        has_traversal: hasTraversal(observation),
        chosen,
        fallbacks,
        routed_ms: routedMs,
        rival: baseline,
        rival_ms: baselineMs,
        oracle_ms: findOraclePlan(observation).ms,
        lower_bound: lowerBound,
      }),
    ),
  };
}

function createParityFigure(comparisons: readonly ScopedComparison[], strategy: string): Figure {
  const points = comparisons
    .filter(({ scope }) => scope === comparisons[0].scope)
    .map(({ observation, routedMs, baselineMs }) => ({
      name: `${observation.dataset}: ${observation.queryId}`,
      series: hasTraversal(observation) ? 'With a traversal' : 'Relational',
      x: baselineMs,
      y: routedMs,
    }));
  return {
    name: 'speed',
    caption: `Each held-out query, routed by ${strategy} and on the best engine alone. Below the line, routing wins.`,
    spec: createParityChart({ points, xTitle: 'Best engine alone (ms)', yTitle: 'Routed (ms)' }),
  };
}
