import type { Assignment, QueryProfile } from '../../profile.ts';
import type { Alternative } from '../strategy.ts';
import type { EngineModel } from './engine-model.ts';
import { type FragmentGroup, findFusedTraversal, groupFragments } from './groups.ts';
import { computeFragmentWork, computeGroupWork, type FragmentWork } from './work.ts';

/** A group's cache key is a bitmask of its fragments, which must fit in a double. */
export const MAX_FRAGMENTS = 48;

interface Prediction {
  readonly ms: number;
  /** The value that is minimized: `ms`, times an uncertainty penalty for engines other than the SQL engine. */
  readonly cost: number;
}

/** Predictions for one query. Each statement is predicted once, however many assignments have it. */
export class PlanCosts {
  readonly #profile: QueryProfile;
  readonly #fragmentWork: readonly FragmentWork[];
  readonly #models: ReadonlyMap<string, EngineModel>;
  readonly #engines: readonly string[];
  readonly #caution: number;
  readonly #fusedTraversals: readonly (number | undefined)[];
  readonly #predictions = new Map<number, Prediction>();

  /** `engines` all have a model, and the SQL engine is first. */
  constructor(
    profile: QueryProfile,
    engines: readonly string[],
    models: ReadonlyMap<string, EngineModel>,
    caution: number,
  ) {
    this.#profile = profile;
    this.#fragmentWork = profile.map(computeFragmentWork);
    this.#fusedTraversals = profile.map((_, index) => findFusedTraversal(profile, index));
    this.#models = models;
    this.#engines = engines;
    this.#caution = caution;
  }

  /** The eligible engines of each fragment. */
  getEngineOptions(): string[][] {
    return this.#profile.map(({ support }, index) =>
      this.#engines.filter(
        (engine, engineIndex) =>
          engineIndex === 0 ||
          (this.#fusedTraversals[index] === undefined && (support[engine] ?? 'none') !== 'none'),
      ),
    );
  }

  /** Moves each fragment that only filters or projects a traversal to that traversal's engine. */
  normalizeAssignment(assignment: Assignment): Assignment {
    return assignment.map((engine, index) => {
      const requestedEngine = assignment[this.#fusedTraversals[index] ?? index];
      return this.#profile[index].support[requestedEngine] === 'none' ? engine : requestedEngine;
    });
  }

  /** The cheapest assignment to one engine that differs from `assignment`. For any other plan, it is the SQL engine. */
  findAlternative(assignment: Assignment): Alternative | undefined {
    const [sql, ...graph] = this.#engines;
    let alternative: Alternative | undefined;
    for (const engine of assignment.every((name) => name === sql) ? graph : [sql]) {
      if (this.#profile.some(({ support }) => support[engine] !== 'whole')) continue;
      const candidate = assignment.map(() => engine);
      const predictedMs = this.computeTotal(candidate, 'ms');
      if (predictedMs < (alternative?.predictedMs ?? Number.POSITIVE_INFINITY))
        alternative = { assignment: candidate, predictedMs };
    }
    return alternative;
  }

  computeTotal(assignment: Assignment, metric: keyof Prediction): number {
    let total = 0;
    for (const group of groupFragments(this.#profile, assignment)) total += this.#predict(group)[metric];
    return total;
  }

  getGroupWork(group: FragmentGroup): number[] {
    return computeGroupWork(this.#profile, this.#fragmentWork, group);
  }

  #predict(group: FragmentGroup): Prediction {
    const engineIndex = this.#engines.indexOf(group.engine);
    let key = engineIndex;
    for (const member of group.members) key += this.#engines.length * 2 ** member;
    let prediction = this.#predictions.get(key);
    if (!prediction) {
      const work = this.getGroupWork(group);
      const model = (this.#models.get(group.engine) as EngineModel).selectModel(work);
      const ms =
        engineIndex === 0 || model.isInTrainingRange(work) ? model.predictMs(work) : Number.POSITIVE_INFINITY;
      prediction = {
        ms,
        cost: engineIndex === 0 ? ms : ms * Math.exp(this.#caution * model.parameters.spread),
      };
      this.#predictions.set(key, prediction);
    }
    return prediction;
  }
}
