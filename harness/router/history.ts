import { mean, variance } from 'simple-statistics';
import type { Observation } from './observation.ts';
import type { FragmentProfile, QueryProfile } from './profile.ts';
import { sortShape } from './shape.ts';

/** Earlier times of fragments of one shape, each on the engine that was fastest for it. */
export interface ShapeHistory {
  readonly shape: string;
  readonly count: number;
  readonly meanMs: number;
  /** In ms squared. */
  readonly variance: number;
}

export type History = readonly ShapeHistory[];

interface Run {
  readonly observation: Observation;
  readonly ms: number;
}

export function computeHistory(observations: readonly Observation[]): History {
  return [...groupRunsByShape(observations)].map(([shape, runs]) => summarizeRuns(shape, runs));
}

/** Returns a function that sets a profile's two history features. They are 0 for a shape never seen. */
export function createHistoryFiller(history: History): (profile: QueryProfile) => QueryProfile {
  // Stored models and observations may list a shape's nodes in plan order.
  const byShape = new Map([
    ...history.map((entry) => [sortShape(entry.shape), entry] as const),
    ...history.map((entry) => [entry.shape, entry] as const),
  ]);
  return (profile) => profile.map((fragment) => fillHistoryFeatures(fragment, byShape.get(fragment.shape)));
}

/**
 * Fills each observation's history features from the others, leaving out its own template and all that share
 * its shape. A row thus cannot see its own label, and looks as it would in a test set.
 */
export function fillHeldOutHistory(observations: readonly Observation[]): Observation[] {
  const runs = groupRunsByShape(observations);
  // Cached per template, so that the work is not quadratic in the query count.
  const cache = new Map<string, ShapeHistory | undefined>();
  const getHeldOutHistory = (observation: Observation, shape: string): ShapeHistory | undefined => {
    const key = JSON.stringify([shape, observation.shape, observation.dataset, observation.template]);
    if (!cache.has(key)) {
      const isUnrelated = ({ observation: other }: Run): boolean =>
        other.shape !== observation.shape &&
        (other.template !== observation.template || other.dataset !== observation.dataset);
      const unrelatedRuns = runs.get(shape)?.filter(isUnrelated) ?? [];
      cache.set(key, unrelatedRuns.length > 0 ? summarizeRuns(shape, unrelatedRuns) : undefined);
    }
    return cache.get(key);
  };
  return observations.map((observation) => ({
    ...observation,
    profile: observation.profile.map((fragment) =>
      fillHistoryFeatures(fragment, getHeldOutHistory(observation, fragment.shape)),
    ),
  }));
}

function groupRunsByShape(observations: readonly Observation[]): Map<string, Run[]> {
  const byShape = new Map<string, Run[]>();
  for (const observation of observations) {
    observation.profile.forEach(({ shape }, index) => {
      const finishedTimings = Object.values(observation.fragments[index].timings).filter(
        (timing) => !timing.lowerBound,
      );
      if (finishedTimings.length === 0) return;
      const runs = byShape.get(shape) ?? [];
      runs.push({ observation, ms: Math.min(...finishedTimings.map(({ ms }) => ms)) });
      byShape.set(shape, runs);
    });
  }
  return byShape;
}

function summarizeRuns(shape: string, runs: readonly Run[]): ShapeHistory {
  const times = runs.map(({ ms }) => ms);
  return { shape, count: times.length, meanMs: mean(times), variance: variance(times) };
}

function fillHistoryFeatures(fragment: FragmentProfile, history: ShapeHistory | undefined): FragmentProfile {
  const hist_avg_runtime_ms = history?.meanMs ?? 0;
  const hist_runtime_variance = history?.variance ?? 0;
  const { features } = fragment;
  if (
    features.hist_avg_runtime_ms === hist_avg_runtime_ms &&
    features.hist_runtime_variance === hist_runtime_variance
  ) {
    return fragment;
  }
  return { ...fragment, features: { ...features, hist_avg_runtime_ms, hist_runtime_variance } };
}
