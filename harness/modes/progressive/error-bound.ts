import { max } from 'simple-statistics';
import { type Batch, getColumnVector } from '../../common/batch.ts';
import { compareValues, getDecimalScale } from '../../common/values.ts';
import type { AggregateNode, PlanNode, SortNode } from '../../plan/nodes.ts';
import { getColumn } from '../../plan/walk.ts';
import type { Estimator } from './estimator.ts';
import { encodeGroupKeys, findPossibleGroups, MAX_GROUP_COUNT } from './group-domain.ts';
import { type IntervalCalculator, type Intervals, RISK } from './intervals.ts';
import type { Interval } from './jackknife.ts';
import { limitRows } from './plan-builders.ts';
import type { ProgressivePlan } from './progressive-plan.ts';
import type { Cutoff, Decision } from './row-conditions.ts';
import type { TableSummaries } from './table-summaries.ts';

/** Cells whose error is under `maxRelativeWidth` of the largest share at most `riskFraction` of the risk. */
const NARROW_CELLS = { maxRelativeWidth: 0.75, riskFraction: 0.2 };

/**
 * Bounds the error of a whole snapshot: with probability 1 - RISK it has the exact answer's rows, in their order,
 * and all its estimates are within the bound at once. The risk is divided by Bonferroni's inequality.
 */
export class ErrorBound {
  readonly #progressivePlan: ProgressivePlan;
  readonly #estimator: Estimator;
  readonly #summaries: TableSummaries;
  readonly #decisions: readonly Decision[];
  /** The risk of one decision in one snapshot. */
  readonly #decisionRisk: number;
  /** By frontier, and then by whether predicates were applied. */
  readonly #possibleGroups = new Map<string, readonly string[] | undefined>();
  readonly #completeFrontiers = new Set<number>();

  /** A decision is tested again in each of up to `snapshotCount` snapshots, and each test can err. */
  constructor(
    progressivePlan: ProgressivePlan,
    estimator: Estimator,
    summaries: TableSummaries,
    snapshotCount: number,
  ) {
    this.#progressivePlan = progressivePlan;
    this.#estimator = estimator;
    this.#summaries = summaries;
    this.#decisions = progressivePlan.conditions.filter((condition) => 'rows' in condition);
    this.#decisionRisk = RISK / 2 / this.#decisions.length / snapshotCount;
  }

  /** The bound for the estimator's latest `answer`, relative to the exact values; null if there is none. */
  async computeRelativeError(answer: Batch, calculator: IntervalCalculator): Promise<number | null> {
    const { conditions } = this.#progressivePlan;
    if (conditions.some(({ kind }) => kind === 'unverifiable')) return null;
    const risk = this.#decisions.length > 0 ? RISK / 2 : RISK;
    const relativeError = computeSimultaneousError(
      answer,
      [...this.#progressivePlan.answer.estimates.keys()],
      calculator,
      risk,
    );
    if (!Number.isFinite(relativeError)) return null;
    for (const condition of conditions) {
      if (condition.kind === 'groups' && !(await this.#hasSeenAllGroups(condition.frontier))) return null;
    }
    for (const decision of this.#decisions) if (!(await this.#verifyDecision(decision))) return null;
    return relativeError;
  }

  async #hasSeenAllGroups(frontier: number): Promise<boolean> {
    const { node } = this.#progressivePlan.frontiers[frontier].aggregate as { node: AggregateNode };
    if (node.groupBy.length === 0 || this.#completeFrontiers.has(frontier)) return true;
    let seenGroups: ReadonlySet<string> | undefined;
    for (const appliesPredicates of [false, true]) {
      const key = `${frontier} ${appliesPredicates}`;
      if (!this.#possibleGroups.has(key))
        this.#possibleGroups.set(key, await findPossibleGroups(node, this.#summaries, appliesPredicates));
      const possibleGroups = this.#possibleGroups.get(key);
      if (!possibleGroups) continue;
      seenGroups ??= new Set(encodeGroupKeys(await this.#estimator.fetchGroupKeys(frontier)));
      if (possibleGroups.every((group) => seenGroups?.has(group))) {
        this.#completeFrontiers.add(frontier);
        return true;
      }
    }
    return false;
  }

  async #verifyDecision(decision: Decision): Promise<boolean> {
    const { kind, rows, cutoff } = decision;
    if (kind === 'filter') {
      const evaluated = await this.#evaluateRows(decision, limitRows(rows.plan, MAX_GROUP_COUNT + 1));
      const hasKnownSigns = [...rows.estimates.keys()].every((name) =>
        evaluated?.intervals.get(name)?.every(excludesZero),
      );
      return hasKnownSigns && (!cutoff || this.#excludesUnseenGroups(cutoff, cutoff.threshold));
    }
    const sort = rows.plan as SortNode;
    const { limit = MAX_GROUP_COUNT } = sort;
    let threshold: number | undefined;
    // The first rows alone usually show that the order is unknown, and cost far less than all.
    for (const rowLimit of new Set([Math.min(limit, MAX_GROUP_COUNT - 1) + 1, MAX_GROUP_COUNT + 1])) {
      const evaluated = await this.#evaluateRows(decision, { ...sort, limit: rowLimit });
      if (!evaluated || !hasKnownOrder(sort, rows.estimates, evaluated)) return false;
      threshold = evaluated.intervals.get(sort.keys[0].column)?.[limit - 1]?.[0];
      if (evaluated.batch.rowCount < rowLimit) break;
    }
    return !cutoff || this.#excludesUnseenGroups(cutoff, threshold);
  }

  /** Returns undefined if `plan` has more than MAX_GROUP_COUNT rows. Half the risk is left for unseen groups. */
  async #evaluateRows({ rows }: Decision, plan: PlanNode): Promise<EvaluatedRows | undefined> {
    const batch = await this.#estimator.fetchRows(plan);
    if (batch.rowCount > MAX_GROUP_COUNT) return undefined;
    const calculator = await this.#estimator.createIntervalCalculator(batch, rows, true);
    const cellCount = batch.rowCount * rows.estimates.size;
    return { batch, intervals: calculator.computeIntervals(this.#decisionRisk / 2 / cellCount) };
  }

  async #excludesUnseenGroups({ frontier, call }: Cutoff, threshold = 0): Promise<boolean> {
    const maxResult = await this.#estimator.computeMaxUnseenResult(frontier, call, this.#decisionRisk / 2);
    return maxResult < threshold || this.#hasSeenAllGroups(frontier);
  }
}

interface EvaluatedRows {
  readonly batch: Batch;
  readonly intervals: Intervals;
}

/**
 * The relative error that all estimated cells meet together with probability 1 - `risk`; infinite if there is no
 * such cell, or one has no interval or may be 0. The widest intervals decide the result, so they get most of the risk.
 */
function computeSimultaneousError(
  answer: Batch,
  columnNames: readonly string[],
  calculator: IntervalCalculator,
  risk: number,
): number {
  const computeCellErrors = (cellRisk: number): number[] => {
    const intervals = calculator.computeIntervals(cellRisk);
    return columnNames.flatMap((name) => {
      const unit = 10 ** getDecimalScale(getColumn(answer, name).type);
      return Array.from(getColumnVector(answer, name), (cell, rowIndex) => {
        const interval = intervals.get(name)?.[rowIndex];
        if (!excludesZero(interval)) return Number.POSITIVE_INFINITY;
        return Math.max(...interval.map((end) => Math.abs(Number(cell) / unit / end - 1)));
      });
    });
  };
  const cellCount = answer.rowCount * columnNames.length;
  if (cellCount === 0) return Number.POSITIVE_INFINITY;
  const narrowRisk = (risk * NARROW_CELLS.riskFraction) / cellCount;
  const strictErrors = computeCellErrors(narrowRisk);
  const maxError = max(strictErrors);
  if (!Number.isFinite(maxError)) return maxError;
  const isNarrow = strictErrors.map((error) => error < maxError * NARROW_CELLS.maxRelativeWidth);
  const narrowCount = isNarrow.filter(Boolean).length;
  const wideErrors = computeCellErrors((risk - narrowCount * narrowRisk) / (cellCount - narrowCount));
  return max(wideErrors.map((error, index) => (isNarrow[index] ? strictErrors[index] : error)));
}

function excludesZero(interval: Interval | null | undefined): interval is Interval {
  return Boolean(interval && (interval[0] > 0 || interval[1] < 0));
}

/** Whether each row within the limit certainly precedes the next, and the last of them all that follow. */
function hasKnownOrder(
  { keys, limit = Number.POSITIVE_INFINITY }: SortNode,
  estimates: ReadonlyMap<string, unknown>,
  { batch, intervals }: EvaluatedRows,
): boolean {
  const precedesRow = (firstIndex: number, secondIndex: number): boolean => {
    for (const { column, descending } of keys) {
      if (estimates.has(column)) {
        const rowIndexes = descending ? [secondIndex, firstIndex] : [firstIndex, secondIndex];
        const [lower, upper] = rowIndexes.map((rowIndex) => intervals.get(column)?.[rowIndex]);
        return Boolean(lower && upper && lower[1] < upper[0]);
      }
      const cells = getColumnVector(batch, column);
      if (compareValues(cells[firstIndex], cells[secondIndex]) !== 0) break;
    }
    return true;
  };
  for (let rowIndex = 1; rowIndex < batch.rowCount; rowIndex++) {
    if (!precedesRow(Math.min(rowIndex, limit) - 1, rowIndex)) return false;
  }
  return true;
}
