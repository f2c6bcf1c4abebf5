import { quantile } from 'simple-statistics';
import { computeTiming } from '../../bench/measure/observe.ts';
import { getMeasuredTimes } from '../../bench/measure/protocol.ts';
import type { Protocol } from '../../bench/measure/protocol-settings.ts';
import type { Series } from '../../bench/measure/samples.ts';
import type { RaceEntry, RaceResult, TimingSpread } from '../messages.ts';

/** Close medians are a tie only if each interquartile range is within this fraction of its median. */
const MAX_TIE_SPREAD = 0.25;
/** A plan with one measured run has no spread, and wins only by this factor. */
const MIN_SINGLE_RUN_RATIO = 2;

/** The overall verdict is the first of these that results from the comparison with any alternative. */
const VERDICT_PRECEDENCE = ['wrong', 'undecided', 'noisy', 'tie', 'right'] as const;

export interface MeasuredPlan extends Pick<RaceEntry, 'steps' | 'role'> {
  readonly series: Series;
}

/** `fragments` are the ids of all the query's fragments. */
export function evaluateRace(
  measuredPlans: readonly MeasuredPlan[],
  fragments: readonly string[],
  protocol: Protocol,
): RaceResult {
  const getSortTimeMs = ({ series }: MeasuredPlan): number =>
    series.samples.length > 0 ? computeTiming(series).ms : Number.MAX_VALUE;
  const sortedPlans = measuredPlans.toSorted((left, right) => getSortTimeMs(left) - getSortTimeMs(right));
  const agreement = computeAgreement(measuredPlans, fragments);
  const lanes = sortedPlans.map(({ steps, role, series }): RaceEntry => {
    const { status, check, reason, samples } = series;
    const timing = samples.length > 0 ? computeTiming(series) : undefined;
    return {
      steps,
      role,
      status,
      check,
      reason,
      timing,
      measuredRuns: getMeasuredTimes(series).length,
      spread: computeSpread(series),
    };
  });
  const undecided = { lanes, agreement, verdict: 'undecided', ratioIsBound: false } as const;
  const chosen = lanes.find(({ role }) => role === 'chosen') as RaceEntry;
  const alternatives = lanes.filter(isTimed).filter(({ role }) => role === 'alternative');
  // Timings are compared only if no answer is wrong.
  if (agreement === 'wrong' || !isTimed(chosen)) return undecided;
  if (alternatives.length === 0) return { ...undecided, verdict: 'unopposed' };
  const verdicts = alternatives.map((alternative) => compareEntries(chosen, alternative, protocol.tieShare));
  const verdict = VERDICT_PRECEDENCE.find((candidate) => verdicts.includes(candidate)) ?? 'undecided';
  if (verdict === 'undecided') return undecided;
  const compared = alternatives[verdicts.indexOf(verdict)];
  return {
    lanes,
    agreement,
    verdict,
    comparedLaneIndex: lanes.indexOf(compared),
    ratio: chosen.timing.ms / compared.timing.ms,
    ratioIsBound: chosen.timing.lowerBound || compared.timing.lowerBound,
  };
}

type TimedEntry = RaceEntry & Required<Pick<RaceEntry, 'timing'>>;

function isTimed(entry: RaceEntry): entry is TimedEntry {
  return entry.timing !== undefined;
}

function computeSpread(series: Series): TimingSpread | undefined {
  const times = getMeasuredTimes(series);
  if (series.status !== 'ok' || times.length < 2) return undefined;
  const [min, lowerQuartile, upperQuartile, max] = [0, 0.25, 0.75, 1].map((fraction) =>
    quantile(times, fraction),
  );
  return { min, lowerQuartile, upperQuartile, max };
}

/** A winner needs medians that differ by more than `tieFraction`, and interquartile ranges that do not overlap. */
function compareEntries(
  chosen: TimedEntry,
  alternative: TimedEntry,
  tieFraction: number,
): (typeof VERDICT_PRECEDENCE)[number] {
  const [faster, slower] =
    chosen.timing.ms <= alternative.timing.ms ? [chosen, alternative] : [alternative, chosen];
  if (faster.timing.lowerBound) return 'undecided';
  if (slower.timing.ms <= faster.timing.ms * (1 + tieFraction)) {
    if (slower.timing.lowerBound) return 'undecided';
    return isStable(faster) && isStable(slower) ? 'tie' : 'noisy';
  }
  const hasOverlap =
    (faster.spread?.upperQuartile ?? faster.timing.ms) >= (slower.spread?.lowerQuartile ?? slower.timing.ms);
  if (hasOverlap || (!faster.spread && slower.timing.ms < MIN_SINGLE_RUN_RATIO * faster.timing.ms))
    return 'noisy';
  return faster === chosen ? 'right' : 'wrong';
}

function isStable({ spread, timing }: TimedEntry): boolean {
  return !spread || spread.upperQuartile - spread.lowerQuartile <= MAX_TIE_SPREAD * timing.ms;
}

/** Returns 'unconfirmed' unless every fragment was executed entirely by each of at least two engines. */
function computeAgreement(
  measuredPlans: readonly MeasuredPlan[],
  fragments: readonly string[],
): RaceResult['agreement'] {
  const checkedPlans = measuredPlans.filter(({ series }) => series.check);
  const verdicts = checkedPlans.map(({ series }) => series.check?.verdict);
  if (verdicts.includes('wrong')) return 'wrong';
  const isCrossChecked = (id: string): boolean => {
    const soleEngines = checkedPlans.flatMap(({ steps }) => {
      const fragmentSteps = steps.filter(
        (step) => step.fragments.length === 0 || step.fragments.includes(id),
      );
      const engines = new Set(fragmentSteps.map(({ engine }) => engine));
      return engines.size === 1 ? [...engines] : [];
    });
    return new Set(soleEngines).size > 1;
  };
  if (!fragments.every(isCrossChecked)) return 'unconfirmed';
  return verdicts.includes('tolerance') ? 'tolerance' : 'exact';
}
