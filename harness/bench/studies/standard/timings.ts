import { geometricMean, sumSimple } from 'simple-statistics';
import { groupBy } from '../../../common/group-by.ts';
import type { Timing } from '../../../router/observation.ts';
import {
  computeTiming,
  createObservation,
  findWholePlan,
  hasOnlyFailedPlans,
  hasWrongAnswer,
  isUnconfirmed,
} from '../../measure/observe.ts';
import type { MeasuredQuery, RunRecord } from '../../measure/record.ts';
import type { Series } from '../../measure/samples.ts';

/** The slowdown against the SQL engine that a routed query is allowed: a factor, and a fixed time. */
export const ALLOWANCE = { factor: 1.2, ms: 0.3 };

/** The times of one query, for one parameter set or in geometric mean over several. */
export interface QueryTimings {
  readonly routed: Timing;
  readonly coldMs: number;
  readonly indexMs: number;
  /** The engines that answered the routed query. */
  readonly engines: string;
  /** By engine, for those that run the whole query: our generated statement, and the engine's own text. */
  readonly generated: Readonly<Record<string, Timing | undefined>>;
  readonly native: Readonly<Record<string, Timing | undefined>>;
  /** The faster of the two on the SQL engine. */
  readonly sqlBaseline: Timing;
  /** The fastest on the SQL engine or on any engine that is not routed over. */
  readonly bestBaseline: Timing;
  /** The routed time over that which `ALLOWANCE` permits. For several parameter sets, the worst. */
  readonly allowance: number;
  /** The time of the fastest plan over the routed engines, or of the routed query if that is faster. */
  readonly oracleMs: number;
}

export interface TemplateTimings extends QueryTimings {
  readonly dataset: string;
  readonly template: string;
  readonly parameterSetCount: number;
}

function getTiming(series: Series | undefined): Timing | undefined {
  return series?.samples.length ? computeTiming(series) : undefined;
}

function selectFastest(timings: readonly (Timing | undefined)[]): Timing | undefined {
  return timings.filter((timing) => timing !== undefined).sort((left, right) => left.ms - right.ms)[0];
}

/** Undefined if the answer was not confirmed, or if the routed query or the SQL engine failed. */
function computeQueryTimings(
  query: MeasuredQuery,
  { info: { manifest } }: RunRecord,
): QueryTimings | undefined {
  const { sql, graph } = manifest.engines;
  const { routeOver = [] } = manifest.protocol;
  const [generated, native] = [
    (engine: string) => findWholePlan(query.plans, engine),
    (engine: string) => query.native?.[engine],
  ].map((getSeries) =>
    Object.fromEntries([sql, ...graph].map((engine) => [engine, getTiming(getSeries(engine))])),
  );
  const routed = getTiming(query.routed);
  const sqlBaseline = selectFastest([generated[sql], native[sql]]);
  if (!query.routed || !routed || !sqlBaseline) return undefined;
  if (hasWrongAnswer(query) || isUnconfirmed(query) || hasOnlyFailedPlans(query)) return undefined;
  const otherBaselines = graph
    .filter((engine) => !routeOver.includes(engine))
    .flatMap((engine) => [generated[engine], native[engine]]);
  // The fastest plan is chosen on half of its runs and scored on the rest, so that noise does not favor it.
  const [fastestPlan] = createObservation(query.dataset, query, manifest)
    .plans.filter(
      ({ assignments, lowerBound }) =>
        !lowerBound && assignments.some(({ engines }) => engines.every((name) => routeOver.includes(name))),
    )
    .sort((left, right) => left.selectionMs - right.selectionMs);
  const { samples, indexMs } = query.routed;
  const parts = samples.at(-1)?.parts ?? [];
  const formatParts = (list: typeof parts): string =>
    list.map(({ engine, fragments }) => `${engine} ${fragments}`).join();
  const choseFastest = fastestPlan && formatParts(fastestPlan.parts) === formatParts(parts);
  return {
    routed,
    coldMs: samples[0].ms,
    indexMs,
    engines: [...new Set(parts.map(({ engine }) => engine))].sort().join('+'),
    generated,
    native,
    sqlBaseline,
    bestBaseline: selectFastest([sqlBaseline, ...otherBaselines]) as Timing,
    allowance: routed.ms / (ALLOWANCE.factor * sqlBaseline.ms + ALLOWANCE.ms),
    oracleMs: choseFastest ? routed.ms : Math.min(routed.ms, fastestPlan?.ms ?? Infinity),
  };
}

function averageTimings(timings: readonly (Timing | undefined)[]): Timing | undefined {
  const knownTimings = timings.filter((timing) => timing !== undefined);
  if (knownTimings.length < timings.length) return undefined;
  return {
    ms: geometricMean(knownTimings.map(({ ms }) => ms)),
    lowerBound: knownTimings.some(({ lowerBound }) => lowerBound),
  };
}

/** One entry for each query text that has timings for all its parameter sets, and the names of the others. */
export function computeTemplateTimings(run: RunRecord): { templates: TemplateTimings[]; omitted: string[] } {
  const templates: TemplateTimings[] = [];
  const omitted: string[] = [];
  for (const queries of groupBy(run.queries, ({ dataset, template }) => `${dataset}\0${template}`).values()) {
    const [{ dataset, template }] = queries;
    const sets = queries.flatMap((query) => computeQueryTimings(query, run) ?? []);
    if (sets.length < queries.length) {
      omitted.push(template);
      continue;
    }
    const average = (select: (timings: QueryTimings) => Timing): Timing =>
      averageTimings(sets.map(select)) as Timing;
    const averageByEngine = (key: 'generated' | 'native'): QueryTimings['native'] =>
      Object.fromEntries(
        Object.keys(sets[0][key]).map((engine) => [
          engine,
          averageTimings(sets.map((set) => set[key][engine])),
        ]),
      );
    templates.push({
      dataset,
      template,
      parameterSetCount: sets.length,
      routed: average(({ routed }) => routed),
      coldMs: Math.max(...sets.map(({ coldMs }) => coldMs)),
      indexMs: sumSimple(sets.map(({ indexMs }) => indexMs)),
      engines: [...new Set(sets.map(({ engines }) => engines))].join(', '),
      generated: averageByEngine('generated'),
      native: averageByEngine('native'),
      sqlBaseline: average(({ sqlBaseline }) => sqlBaseline),
      bestBaseline: average(({ bestBaseline }) => bestBaseline),
      allowance: Math.max(...sets.map(({ allowance }) => allowance)),
      oracleMs: geometricMean(sets.map(({ oracleMs }) => oracleMs)),
    });
  }
  return { templates, omitted };
}
