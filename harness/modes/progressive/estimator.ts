import { linearRegression, sumSimple } from 'simple-statistics';
import { type Batch, getColumnVector } from '../../common/batch.ts';
import { groupBy } from '../../common/group-by.ts';
import type { PlanNode } from '../../plan/nodes.ts';
import type { Scaling } from './aggregate-table.ts';
import type { ContributionBound, ContributionBounds } from './contribution-bounds.ts';
import type { TracedPlan } from './formulas.ts';
import { findCalls, IntervalCalculator, RISK } from './intervals.ts';
import { computeMaxMissedUnits, createSample, MIN_SUPPORT, type Sample } from './jackknife.ts';
import type { Partitions } from './partitions.ts';
import type { Frontier, ProgressivePlan } from './progressive-plan.ts';
import { ReplicateTable } from './replicates.ts';
import { computeSmallGroupWeights, type SupportBucket } from './small-groups.ts';
import { compileProgressiveSql, type StatementRunner } from './statements.ts';

/**
 * Baselines for studies. `plain` divides sums and distinct counts by the fraction read. `growth` is Wake's rule, which
 * fits the mean group size as a power of that fraction. Neither gives intervals.
 */
export type ScalingRule = 'plain' | 'growth';

const MAX_LISTED_IDS = 500;

type Aggregate = NonNullable<Frontier['aggregate']>;

/** Computes the estimated answer and its intervals from the frontiers' state tables. */
export class Estimator {
  readonly #progressivePlan: ProgressivePlan;
  readonly #partitions: Partitions;
  readonly #session: StatementRunner;
  readonly #bounds: ContributionBounds;
  /** By slot, each frontier's estimates as of the latest answer. */
  readonly #relations = new Map<string, string>();
  /** For each frontier, ln(fraction read) and ln(mean group size) at each snapshot. */
  readonly #growthPoints: number[][][];
  /** By frontier, the histogram of group support as of the latest answer, where one is needed. */
  readonly #supportHistograms: (SupportBucket[] | undefined)[] = [];
  /** The number of partitions in the latest answer. */
  #readPartitionCount = 0;

  constructor(
    progressivePlan: ProgressivePlan,
    partitions: Partitions,
    session: StatementRunner,
    bounds: ContributionBounds,
  ) {
    this.#bounds = bounds;
    this.#progressivePlan = progressivePlan;
    this.#partitions = partitions;
    this.#session = session;
    this.#growthPoints = progressivePlan.frontiers.map(() => []);
  }

  get #progress(): number {
    return this.#partitions.partitioning.fractions[this.#readPartitionCount - 1];
  }

  /** The state tables must hold `readPartitionCount` partitions. The result includes the carried columns. */
  async estimateAnswer(readPartitionCount: number, rule?: ScalingRule): Promise<Batch> {
    this.#readPartitionCount = readPartitionCount;
    for (const [index, { slot, aggregate }] of this.#progressivePlan.frontiers.entries()) {
      if (!aggregate) continue;
      const { node, table } = aggregate;
      if (this.#progress < 1 && (node.groupBy.length + table.distinctColumns.length > 0 || rule === 'growth'))
        this.#supportHistograms[index] = await this.#session.records<SupportBucket>(
          table.supportHistogramSql,
        );
      this.#relations.set(
        slot,
        table.createMergeSql(this.#progress < 1 ? this.#computeScaling(index, rule) : undefined),
      );
    }
    return this.fetchRows(this.#progressivePlan.answer.plan);
  }

  /** Evaluates `plan` over the estimates of the latest answer. */
  async fetchRows(plan: PlanNode): Promise<Batch> {
    const batch = await this.#session.fetch(
      compileProgressiveSql(plan, this.#partitions.partitioning.dataset, this.#relations),
    );
    return { ...batch, schema: plan.schema };
  }

  async fetchGroupKeys(frontier: number): Promise<Batch> {
    const { node, table } = this.#getAggregate(frontier);
    return {
      ...(await this.#session.fetch(table.groupKeysSql)),
      schema: node.schema.slice(0, node.groupBy.length),
    };
  }

  /** The final number of groups or distinct values in the state tables, extrapolated from the latest answer. */
  get expectedStateRows(): number {
    const newRowCounts = this.#progressivePlan.frontiers.flatMap(({ aggregate }, index) =>
      (this.#supportHistograms[index] ?? []).map(({ support, groups, rows }) => {
        if (aggregate?.table.distinctColumns.length) return rows;
        return support === 1 ? groups : 0;
      }),
    );
    return sumSimple(newRowCounts) / this.#progress;
  }

  /**
   * The risk of each displayed interval. Where rows are chosen by their estimates it is Benjamini and Yekutieli's
   * level, at which 95% of the intervals of the chosen rows still cover.
   */
  getDisplayRisk({ rowCount }: Batch): number {
    const { estimates, isSelected } = this.#progressivePlan.answer;
    const groupCounts = (isSelected ? [...estimates.values()].flatMap(findCalls) : []).map(({ frontier }) =>
      sumSimple((this.#supportHistograms[frontier] ?? []).map(({ groups }) => groups)),
    );
    return (RISK * rowCount) / Math.max(rowCount, ...groupCounts);
  }

  /**
   * `batch` holds rows of `traced`, from the latest answer's estimates. A group that has been seen in few replicates
   * has an interval that is little more than its worst case, and gets one only with `includesSmallGroups`.
   */
  async createIntervalCalculator(
    batch: Batch,
    { estimates }: TracedPlan,
    includesSmallGroups = false,
  ): Promise<IntervalCalculator> {
    const minSupport = includesSmallGroups ? 0 : MIN_SUPPORT;
    const calls = batch.rowCount > 0 ? [...estimates.values()].flatMap(findCalls) : [];
    const loadedFrontiers = new Map<
      number,
      { replicates: ReplicateTable; bounds: (ContributionBound | undefined)[] }
    >();
    for (const [frontier, frontierCalls] of groupBy(calls, (call) => call.frontier)) {
      if (this.#supportHistograms[frontier]?.every(({ support }) => support < minSupport)) continue;
      const ids = new Set(
        frontierCalls.flatMap(({ idColumn }) =>
          Array.from(getColumnVector(batch, idColumn), (id) => Number(id)),
        ),
      );
      const sql = this.#getAggregate(frontier).table.createReplicatesSql(
        minSupport,
        ids.size <= MAX_LISTED_IDS ? [...ids] : undefined,
      );
      const replicates = new ReplicateTable(await this.#session.fetch(sql), this.#getSample(frontier));
      const bounds: (ContributionBound | undefined)[] = [];
      for (const { call } of frontierCalls)
        bounds[call] = await this.#bounds.getBound(this.#progressivePlan.frontiers[frontier], call);
      loadedFrontiers.set(frontier, { replicates, bounds });
    }
    return new IntervalCalculator(batch, estimates, this.#progress, ({ frontier, call }, groupId) => {
      const { replicates, bounds } = loadedFrontiers.get(frontier) ?? {};
      const bound = bounds?.[call];
      const replicated =
        bound &&
        replicates?.getReplicates(groupId, call, this.#getAggregate(frontier).node.calls[call], bound);
      return replicated && replicated.support >= minSupport ? replicated : undefined;
    });
  }

  /** With probability 1 - `risk`, no group that the latest answer lacks has a larger result for the call. */
  async computeMaxUnseenResult(frontier: number, call: number, risk: number): Promise<number> {
    const bound = await this.#bounds.getBound(this.#progressivePlan.frontiers[frontier], call);
    if (!bound) return Number.POSITIVE_INFINITY;
    const maxValue = Math.max(0, bound.range[1]);
    if (this.#getAggregate(frontier).node.calls[call].func === 'avg') return maxValue;
    // Any of the groups could be missed, and there is at most one for each aggregated value.
    const sourceRowCount = sumSimple(
      [...this.#progressivePlan.sources.values()].map(({ table }) => table.rowCount),
    );
    const maxGroupCount = sourceRowCount * bound.maxValueCount;
    return computeMaxMissedUnits(this.#progress, risk / maxGroupCount) * bound.maxValueCount * maxValue;
  }

  #getAggregate(frontier: number): Aggregate {
    return this.#progressivePlan.frontiers[frontier].aggregate as Aggregate;
  }

  #getSample(frontier: number): Sample {
    const { leadSlot, aggregate } = this.#progressivePlan.frontiers[frontier];
    const copy = this.#partitions.getCopy(leadSlot);
    return createSample(
      copy.countRowsByReplicate(this.#readPartitionCount),
      copy.sampledRows,
      this.#progress,
      aggregate?.hasHotUnits,
    );
  }

  #computeScaling(frontier: number, rule?: ScalingRule): Scaling {
    const { weight } = this.#getSample(frontier);
    const supportHistogram = this.#supportHistograms[frontier] ?? [];
    if (rule === 'plain') return { weight, isPlain: true };
    if (rule === undefined) {
      const isGrouped = this.#progressivePlan.frontiers[frontier].aggregate?.node.groupBy.length;
      return { weight, smallWeights: isGrouped ? computeSmallGroupWeights(supportHistogram, weight) : [] };
    }
    const [groups, rows] = (['groups', 'rows'] as const).map((field) =>
      sumSimple(supportHistogram.map((bucket) => bucket[field])),
    );
    const points = this.#growthPoints[frontier];
    if (groups > 0) points.push([Math.log(this.#progress), Math.log(rows / groups)]);
    return { weight: weight ** (points.length > 1 ? linearRegression(points).m : 1) };
  }
}
