import type { Assignment, EngineChoice, FeatureName, QueryProfile } from '../../profile.ts';

export interface CostedPlan {
  readonly assignment: Assignment;
  readonly predictedMs: number;
}

/** Returns the candidate plans of a query, each with its predicted time. */
export type PlanEstimator = (profile: QueryProfile, engines: EngineChoice) => readonly CostedPlan[];

/** One plan for one query, as the online learner sees it. */
export interface PlanPoint {
  readonly assignment: Assignment;
  /** The assignment as one string. */
  readonly plan: string;
  /** The shapes of the query's fragments. */
  readonly shape: string;
  /** Log-scale size vector. Queries of one shape with close vectors take about the same time. */
  readonly size: readonly number[];
  /** The natural logarithm of the milliseconds that the model trained offline predicts. */
  readonly prior: number;
  /** Feature vector: the prior, the exchange count, and the work of each engine. */
  readonly row: readonly number[];
}

/** A plan that ran. */
export interface Trial extends PlanPoint {
  readonly logMs: number;
  /** `logMs` includes a fallback, so it informs this plan's estimate but is excluded from model training. */
  readonly isDeclined?: boolean;
}

const TRAVERSAL_WORK: readonly FeatureName[] = [
  'max_hops',
  'start_count_log',
  'reached_log',
  'edge_count_log',
];
const RELATIONAL_WORK: readonly FeatureName[] = [
  'ast_depth',
  'scanned_rows_log',
  'joined_rows_log',
  'grouped_rows_log',
];
const WORK_WIDTH = TRAVERSAL_WORK.length + RELATIONAL_WORK.length;
const LEADING_COLUMNS = 2;

/** Times are clamped to this minimum: smaller values are timer noise, and 0 has no logarithm. */
const MIN_MS = 0.001;

export function toLogMs(ms: number): number {
  return Math.log(Math.max(ms, MIN_MS));
}

export function createPlanPoints(
  profile: QueryProfile,
  plans: readonly CostedPlan[],
  { sql, graph }: EngineChoice,
): PlanPoint[] {
  const shape = profile.map((fragment) => fragment.shape).join('|');
  const size: number[] = [];
  for (const { features } of profile) {
    if (features.has_traversal)
      size.push(features.start_count_log, features.reached_log, Math.log(1 + features.max_hops));
    else size.push(features.output_cardinality_log / 2);
  }
  return plans.map(({ assignment, predictedMs }) => {
    const row = new Array<number>(LEADING_COLUMNS + WORK_WIDTH * (1 + graph.length)).fill(0);
    row[0] = toLogMs(predictedMs);
    profile.forEach(({ features, inputs }, index) => {
      const engine = assignment[index];
      for (const input of inputs) if (assignment[input] !== engine) row[1]++;
      let columnIndex = LEADING_COLUMNS + WORK_WIDTH * (engine === sql ? 0 : 1 + graph.indexOf(engine));
      if (!features.has_traversal) columnIndex += TRAVERSAL_WORK.length;
      for (const name of features.has_traversal ? TRAVERSAL_WORK : RELATIONAL_WORK) {
        row[columnIndex] = Math.max(row[columnIndex++], 1 + features[name]);
      }
    });
    return { assignment, plan: assignment.join(), shape, size, prior: row[0], row };
  });
}

/** 1 for queries of one shape and size, and near 0 for sizes that differ a hundredfold. */
export function computeSimilarity(left: PlanPoint, right: PlanPoint): number {
  let distance = 0;
  for (let index = 0; index < left.size.length; index++)
    distance += (left.size[index] - right.size[index]) ** 2;
  return 1 / (1 + 2 * Math.sqrt(distance)) ** 2;
}

/** The latest `limit` trials of each shape, which bounds the work of a decision. */
export function groupLatestByShape<Item extends PlanPoint>(
  trials: readonly Item[],
  limit: number,
): Map<string, Item[]> {
  const byShape = new Map<string, Item[]>();
  for (const trial of trials.toReversed()) {
    const shapeTrials = byShape.get(trial.shape) ?? [];
    if (shapeTrials.length < limit) shapeTrials.push(trial);
    byShape.set(trial.shape, shapeTrials);
  }
  return byShape;
}
