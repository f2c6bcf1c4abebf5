import { geometricMean, mean, sum } from 'simple-statistics';
import { groupBy } from '../../../common/group-by.ts';
import type { Observation, Timing } from '../../../router/observation.ts';
import type { RunRecord } from '../../measure/record.ts';
import { listEngineNames } from '../../measure/schedules.ts';
import type { BaselineData } from '../../studies/baselines/study.ts';
import { getTemplateKey } from '../../studies/cross-validation/splits.ts';
import { findSingleEnginePlan, getQueryKey } from '../../studies/scoring/outcomes.ts';
import { computeStrategyScores } from '../../studies/scoring/strategy-scores.ts';
import { computeBootstrapEstimate, type Estimate } from '../../studies/statistics/bootstrap.ts';

/** The second run's time divided by the first run's, over the queries common to both. */
export interface Ratio {
  /** A single engine, a strategy or the oracle. */
  readonly subject: string;
  /** Absent for all datasets together. */
  readonly dataset?: string;
  readonly queries: number;
  readonly total: Estimate;
  /** The geometric mean of the queries' ratios. */
  readonly typical: Estimate;
  /** Queries for which either time is only a lower bound. */
  readonly lowerBounds: number;
  /** Queries whose plan failed in the second run only. A plan that failed in either run is in no ratio. */
  readonly newFailures: number;
  /** The calibration query's time ratio, an estimate of machine drift. Absent if the calibration setups differ. */
  readonly drift?: number;
}

type PlanTiming = Timing & { readonly failed?: boolean };

type TimingLookup = (observation: Observation) => PlanTiming | undefined;

interface TimingPair {
  readonly observation: Observation;
  readonly before: PlanTiming;
  readonly after: PlanTiming;
}

/** Engines are also compared on each dataset. Intervals come from resampling templates. */
export function computeRatios(
  observationPairs: readonly [Observation, Observation][],
  before: RunRecord,
  after: RunRecord,
): Ratio[] {
  const { seed } = before.info.manifest;
  const getDrift = createDriftEstimator(before, after);
  const compareSubjects = (
    createLookups: (run: RunRecord) => Map<string, TimingLookup>,
    byDataset: boolean,
  ): Ratio[] => {
    const afterLookups = createLookups(after);
    return [...createLookups(before)].flatMap(([subject, getTiming]) => {
      const pairs = observationPairs
        .map(([beforeObservation, afterObservation]) => ({
          observation: beforeObservation,
          before: getTiming(beforeObservation),
          after: afterLookups.get(subject)?.(afterObservation),
        }))
        .filter((pair): pair is TimingPair => pair.before !== undefined && pair.after !== undefined);
      const datasets = [...groupBy(pairs, ({ observation }) => observation.dataset)];
      const reportedDatasets = byDataset && datasets.length > 1 ? datasets : [];
      return [
        ...(pairs.length > 0 ? [{ subject, ...computeRatio(pairs, seed), drift: getDrift(pairs) }] : []),
        ...reportedDatasets.map(([dataset, groupPairs]) => ({
          subject,
          dataset,
          ...computeRatio(groupPairs, seed),
          drift: getDrift(groupPairs),
        })),
      ];
    });
  };
  return [...compareSubjects(createEngineLookups, true), ...compareSubjects(createStrategyLookups, false)];
}

/** The ratios whose interval lies entirely above `1 + thresholdFraction`, after allowing for machine drift. */
export function findRegressions(
  ratios: readonly Ratio[],
  thresholdFraction: number,
): (Ratio & { estimate: Estimate })[] {
  return ratios.flatMap((ratio) => {
    const estimate = [ratio.total, ratio.typical].find(
      ({ low }) => low > (1 + thresholdFraction) * Math.max(1, ratio.drift ?? 1),
    );
    return estimate ? [{ ...ratio, estimate }] : [];
  });
}

/** The calibration is a DuckDB query, so it is the same work only on the same hardware, threads and DuckDB. */
function createDriftEstimator(
  before: RunRecord,
  after: RunRecord,
): (pairs: readonly TimingPair[]) => number | undefined {
  const [left, right] = [before, after].map(({ info, queries }) => ({
    setup: JSON.stringify([info.hardware, info.manifest.resources.threads, info.versions.duckdb]),
    calibrationMs: new Map(queries.map((query) => [getQueryKey(query), mean([...query.calibrationMs])])),
  }));
  const getCalibrationRatio = (key: string): number =>
    Number(right.calibrationMs.get(key)) / Number(left.calibrationMs.get(key));
  return (pairs) =>
    left.setup === right.setup
      ? geometricMean(pairs.map(({ observation }) => getCalibrationRatio(getQueryKey(observation))))
      : undefined;
}

/** A lookup returns undefined for a query in which a fragment fell back to the SQL engine. */
function createEngineLookups({ info }: RunRecord): Map<string, TimingLookup> {
  return new Map(
    listEngineNames(info.manifest.engines).map((engine) => [
      `${engine} alone`,
      (observation) => {
        const { plan, fallbacks } = findSingleEnginePlan(observation, engine);
        return fallbacks > 0 ? undefined : plan;
      },
    ]),
  );
}

function createStrategyLookups(run: RunRecord): Map<string, TimingLookup> {
  const { heldOut = [] } = (run.collected.baselines ?? {}) as Partial<BaselineData>;
  return new Map(
    computeStrategyScores(run, heldOut).map(({ strategy, outcomes }): [string, TimingLookup] => {
      const byQuery = groupBy(outcomes, ({ observation }) => getQueryKey(observation));
      const getTiming: TimingLookup = (observation) => {
        const repeats = byQuery.get(getQueryKey(observation));
        const lowerBound = repeats?.some(({ plan }) => plan.lowerBound) ?? false;
        const failed = repeats?.some(({ plan }) => plan.failed);
        return repeats && { ms: mean(repeats.map(({ totalMs }) => totalMs)), lowerBound, failed };
      };
      return [strategy, getTiming];
    }),
  );
}

function computeRatio(allPairs: readonly TimingPair[], seed: number): Omit<Ratio, 'subject' | 'dataset'> {
  const pairs = allPairs.filter(({ before, after }) => !before.failed && !after.failed);
  const templates = [...groupBy(pairs, ({ observation }) => getTemplateKey(observation)).values()].map(
    (groupPairs) => [
      {
        before: sum(groupPairs.map(({ before }) => before.ms)),
        after: sum(groupPairs.map(({ after }) => after.ms)),
        logs: sum(groupPairs.map(({ before, after }) => Math.log(after.ms / before.ms))),
        count: groupPairs.length,
      },
    ],
  );
  type Sums = (typeof templates)[0][0];
  const divideSums = (resample: readonly Sums[], numerator: keyof Sums, denominator: keyof Sums): number =>
    sum(resample.map((sums) => sums[numerator])) / sum(resample.map((sums) => sums[denominator]));
  return {
    queries: pairs.length,
    total: computeBootstrapEstimate(templates, (resample) => divideSums(resample, 'after', 'before'), seed),
    typical: computeBootstrapEstimate(
      templates,
      (resample) => Math.exp(divideSums(resample, 'logs', 'count')),
      seed,
    ),
    lowerBounds: pairs.filter(({ before, after }) => before.lowerBound || after.lowerBound).length,
    newFailures: allPairs.filter(({ before, after }) => after.failed && !before.failed).length,
  };
}
