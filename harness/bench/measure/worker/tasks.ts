import type { Batch } from '../../../common/batch.ts';
import { collectResult } from '../../../engines/results.ts';
import type { ParsedQuery } from '../../../frontend/parsed-query.ts';
import type { Limits } from '../../../router/execute.ts';
import type { Fallback, PartTiming } from '../../../router/observation.ts';
import type { IsolatedFragment, Router } from '../../../router/router.ts';
import type { Strategy } from '../../../router/strategies/strategy.ts';
import type { BenchmarkCase } from '../protocol.ts';
import type { Sample } from '../samples.ts';
import type { DistinctSchedule } from '../schedules.ts';
import { formatFragmentName, formatPlanName } from '../task-names.ts';

export interface TaskOutput extends Pick<Sample, 'parts' | 'counters' | 'switches'> {
  readonly batches: readonly Batch[];
}

/** One way to answer a query or a fragment of it. The name is unique in the query, and users may read it. */
export interface Task extends Pick<BenchmarkCase<TaskOutput>, 'pastCutOff' | 'mayDecline' | 'buildsIndexes'> {
  readonly name: string;
  /** A routed query's baselines are cut off and repeated by their own times, however fast the router is. */
  readonly isBaseline?: boolean;
  run(limits: Limits): Promise<TaskOutput>;
  /** Receives each answer, which then is not compared with those of the other tasks. */
  onAnswer?(batches: readonly Batch[]): void;
  /** The first run-time fallback of any of its runs so far, finished or not. */
  getFallback?(): Fallback | undefined;
}

export function createPlanTask(
  router: Router,
  query: ParsedQuery,
  { assignments, only }: DistinctSchedule,
): Task {
  const decision = { assignment: assignments[0].engines };
  return {
    ...createStrategyTask(router, query, { decide: () => decision }, formatPlanName(decision.assignment)),
    // A single-engine plan is a baseline and a cross-check, so the cut-off does not apply to it.
    pastCutOff: only ? undefined : 'stop',
  };
}

export function createStrategyTask(
  router: Router,
  query: ParsedQuery,
  strategy: Strategy,
  name: string,
): Task {
  let fallback: Fallback | undefined;
  const onFallback = (newFallback: Fallback): void => {
    fallback ??= newFallback;
  };
  return {
    name,
    getFallback: () => fallback,
    async run(limits: Limits): Promise<TaskOutput> {
      const answer = await router.run(query, strategy, { ...limits, onFallback });
      const { batch, parts, counters, switches } = answer;
      const hasCounters = Object.keys(counters).length > 0;
      return {
        batches: [batch],
        parts: parts.toSorted(compareStages),
        ...(hasCounters && { counters }),
        ...(switches && { switches }),
      };
    },
  };
}

export function createFragmentTask(
  router: Router,
  index: number,
  engine: string,
  fragment: IsolatedFragment,
): Task {
  return {
    name: formatFragmentName(index, engine),
    // A label needs the answers of both engines.
    pastCutOff: 'finish',
    mayDecline: true,
    async run(limits: Limits): Promise<TaskOutput> {
      const engineInstance = await router.engine(engine);
      const batches: Batch[] = [];
      for (const plan of fragment.plans) {
        batches.push(
          (await collectResult(engineInstance, plan, { ...limits, inputs: fragment.inputs })).batch,
        );
      }
      return { batches };
    },
  };
}

/** Stages that run together finish in any order. */
function compareStages(left: PartTiming, right: PartTiming): number {
  return `${left.fragments}${left.engine}` < `${right.fragments}${right.engine}` ? -1 : 1;
}
