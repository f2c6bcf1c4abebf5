import { formatCountWithNoun } from '../../../common/format-count.ts';
import { STRATEGIES } from '../../../router/strategies/registry.ts';
import type { RunRecord } from '../../measure/record.ts';
import { formatConjunctionList, formatNumber } from '../../report/format.ts';
import { getStandaloneEngines, ORACLE } from '../scoring/outcomes.ts';
import { compareTotalTimes, isTiedRatio, type TimeComparison } from '../scoring/ties.ts';
import { formatEstimate } from '../statistics/estimate-format.ts';
import { PRIMARY_BASELINE, type RankedStrategy } from './tables.ts';

const SIGNIFICANCE_LEVEL = 0.05;

/** A strategy compared with the leader, which has the fewest failed plans and then the lowest total time. */
interface ComparedStrategy extends RankedStrategy, TimeComparison {}

/** Sentences that name the fastest or tied strategies, with effect sizes, and compare learned ones with rules. */
export function createBaselineFindings(ranking: readonly RankedStrategy[], run: RunRecord): string[] {
  const { seed, protocol } = run.info.manifest;
  const [leader, ...others] = ranking
    .filter(({ strategy }) => strategy !== ORACLE)
    .toSorted(
      ({ total: left }, { total: right }) => left.failures - right.failures || left.totalMs - right.totalMs,
    );
  if (!leader) return [];
  const comparedStrategies = others.map((other): ComparedStrategy => {
    const { ratio, isTie } = compareTotalTimes([other, leader], seed, protocol.tieShare);
    // A lower bound on either side leaves the true difference unknown.
    return { ...other, ratio, isTie: isTie && leader.total.lowerBounds + other.total.lowerBounds === 0 };
  });
  return [
    [
      describeLeader(leader, comparedStrategies, run),
      describeUnfinished(leader, comparedStrategies, protocol.tieShare),
    ],
    [
      compareLearnedWithRules(leader, comparedStrategies, run),
      compareWithBaseline(leader, comparedStrategies),
    ],
    [describeFailures([leader, ...others])],
  ]
    .map((sentences) => sentences.filter(Boolean).join(' '))
    .filter(Boolean);
}

function describeLeader(
  leader: RankedStrategy,
  comparedStrategies: readonly ComparedStrategy[],
  { info }: RunRecord,
): string {
  const { engines, protocol } = info.manifest;
  const { singleMs, queries, lowerBounds } = leader.total;
  const bestSingleEngine = getStandaloneEngines(engines)[singleMs.indexOf(Math.min(...singleMs))];
  const scope = `${formatCountWithNoun(queries, 'held-out query', 'held-out queries')} from ${formatCountWithNoun(leader.templates.length, 'template')}`;
  const { speedup, regret } = leader.estimates;
  const isTie = lowerBounds === 0 && isTiedRatio(speedup, protocol.tieShare);
  const metricsText =
    `${lowerBounds > 0 ? 'at most ' : ''}${formatEstimate(speedup, 'ratio')} the speed of the best single engine, ` +
    `${bestSingleEngine}${isTie ? ' (a tie)' : ''}, ` +
    `with a regret of ${lowerBounds > 0 ? 'at least ' : ''}${formatEstimate(regret, 'percent')} against the oracle.`;
  const tiedStrategies = comparedStrategies.filter(({ isTie }) => isTie).map(({ strategy }) => strategy);
  if (tiedStrategies.length > 0) {
    return (
      `On this machine, ${formatConjunctionList([leader.strategy, ...tiedStrategies])} tie for the least total time over ${scope}: they differ by ` +
      `at most ${formatNumber(protocol.tieShare, 'percent')}, or by no more than noise. ${leader.strategy} has ${metricsText}`
    );
  }
  const hasFewerFailures = comparedStrategies.some(({ total }) => total.failures > leader.total.failures);
  const qualifier = hasFewerFailures ? ' among the strategies with the fewest failed plans' : '';
  return `On this machine, ${leader.strategy} had the least total time${qualifier} over ${scope}: ${metricsText}`;
}

function describeUnfinished(
  leader: RankedStrategy,
  comparedStrategies: readonly ComparedStrategy[],
  tieShare: number,
): string {
  const { lowerBounds } = leader.total;
  if (lowerBounds > 0) {
    return `Some plans that it chose were stopped or failed (${formatNumber(lowerBounds, 'number')}), so its time is a lower bound, and the run shows no winner.`;
  }
  const undecidedStrategies = comparedStrategies
    .filter(
      ({ total, ratio }) => total.failures === 0 && total.lowerBounds > 0 && isTiedRatio(ratio, tieShare),
    )
    .map(({ strategy }) => strategy);
  if (undecidedStrategies.length === 0) return '';
  return `It may tie with ${formatConjunctionList(undecidedStrategies)}, for which stopped plans leave only a lower bound.`;
}

function describeFailures(ranking: readonly RankedStrategy[]): string {
  const counts = ranking
    .filter(({ total }) => total.failures > 0)
    .map(({ strategy, total }) => `${strategy} (${formatNumber(total.failures, 'number')})`);
  if (counts.length === 0) return '';
  return `Some queries got no answer from ${formatConjunctionList(counts)}, because the chosen plan failed. A strategy ranks below every one with fewer failures.`;
}

/** The leader against the best rule if it is a model, and against the best model if it is a rule. */
function compareLearnedWithRules(
  leader: RankedStrategy,
  comparedStrategies: readonly ComparedStrategy[],
  { info }: RunRecord,
): string {
  const { tieShare } = info.manifest.protocol;
  const trainedPluginStrategies = (info.plugins ?? []).flatMap(({ strategies }) =>
    strategies.filter(({ isTrained }) => isTrained).map(({ name }) => name),
  );
  // The primary baseline is a rule with tuned thresholds.
  const isRule = ({ strategy }: RankedStrategy): boolean =>
    strategy === PRIMARY_BASELINE ||
    !(STRATEGIES[strategy]?.train || trainedPluginStrategies.includes(strategy));
  const otherKindStrategies = comparedStrategies.filter((other) => isRule(other) !== isRule(leader));
  const counterpart = otherKindStrategies.find(({ isTie }) => isTie) ?? otherKindStrategies[0];
  if (!counterpart) return '';
  const kind = isRule(leader) ? 'learned strategy' : 'simple rule';
  const comparisonText =
    `${counterpart === otherKindStrategies[0] ? 'the best' : 'a'} ${kind}, ${counterpart.strategy}, took ` +
    `${counterpart.total.lowerBounds > 0 ? 'at least ' : ''}${formatEstimate(counterpart.ratio, 'ratio')} as long`;
  if (counterpart.isTie)
    return `This run does not show that learning pays: ${comparisonText}, which is a tie.`;
  const isSignificant =
    leader.total.lowerBounds === 0 && !isTiedRatio(counterpart.ratio, tieShare) && counterpart.ratio.low > 1;
  if (isSignificant && isRule(leader)) return `A simple rule won: ${comparisonText}.`;
  // One engine alone is a rule too, whether or not the manifest lists it.
  const { speedup } = leader.estimates;
  return isSignificant && speedup.low > 1 && !isTiedRatio(speedup, tieShare)
    ? `Learning paid: ${comparisonText}.`
    : `This run does not show that learning pays: ${comparisonText}.`;
}

function compareWithBaseline(
  { strategy, against }: RankedStrategy,
  comparedStrategies: readonly ComparedStrategy[],
): string {
  if (!against) return '';
  const isTie = comparedStrategies.some((other) => other.strategy === PRIMARY_BASELINE && other.isTie);
  const verdict = against.probability < SIGNIFICANCE_LEVEL ? 'is significant' : 'is not significant';
  const pValueText = formatNumber(against.probability, 'probability').replace(
    /^(<?)/,
    (sign) => `${sign || '='} `,
  );
  return (
    `${strategy} has ${formatNumber(against.speedup.value, 'ratio')} the speed of the primary baseline, ${PRIMARY_BASELINE}` +
    `${isTie ? ', which is a tie' : ''}. The difference ${verdict} in a paired test (p ${pValueText}).`
  );
}
