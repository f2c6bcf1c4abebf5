import { suggestName } from '../../../common/errors.ts';
import { formatCountWithNoun } from '../../../common/format-count.ts';
import type { Manifest } from '../../measure/manifest.ts';
import type { RunInfo, RunRecord } from '../../measure/record.ts';
import { formatConjunctionList, formatNumber } from '../../report/format.ts';
import type { Headline, NumberFormat, Section } from '../../report/section.ts';
import type { BaselineData } from '../baselines/study.ts';
import { describeFrozenLearning } from '../scoring/frozen-learning.ts';
import {
  computePairedEstimate,
  estimateMetric,
  getUnboundedDirection,
  METRIC_FORMATS,
  METRICS,
  type Metric,
} from '../scoring/outcomes.ts';
import { computeStrategyScores, type StrategyScore } from '../scoring/strategy-scores.ts';
import { compareTotalTimes } from '../scoring/ties.ts';
import { createReportSections } from '../sections.ts';
import type { Estimate } from '../statistics/bootstrap.ts';
import { addIntervalColumns, createEstimateCells } from '../statistics/estimate-format.ts';
import type { Claim } from './schema.ts';

export { CLAIM_SCHEMA, type Claim, findInvalidClaim } from './schema.ts';

const VERDICTS = ['holds', 'fails', 'undecided'] as const;

const TIME_METRICS: readonly Metric[] = ['total_ms', 'regret', 'speedup'];

export type Verdict = (typeof VERDICTS)[number];

/** For a comparison of two strategies the estimate is of their difference. It is NaN if there is none. */
export interface ClaimResult extends Estimate {
  readonly claim: string;
  readonly verdict: Verdict;
  readonly format: NumberFormat;
  /** Why it is undecided. */
  readonly reason?: string;
}

/** The estimate that a claim tests. With stopped plans the true value is unbounded in the flagged direction. */
interface ClaimEstimate extends Estimate {
  readonly format: NumberFormat;
  readonly mayBeHigher?: boolean;
  readonly mayBeLower?: boolean;
  /** The claim compares the speed of two strategies whose total times tie. */
  readonly isTie?: boolean;
}

/** Evaluates the manifest's claims in order. Pass `sections` to avoid rebuilding them for headline claims. */
export async function evaluateClaims(run: RunRecord, sections?: readonly Section[]): Promise<ClaimResult[]> {
  const claims: readonly Claim[] = run.info.manifest.claims;
  const reportSections =
    sections ?? (claims.some((claim) => claim.headline) ? await createReportSections(run) : []);
  const headlines = reportSections.flatMap((section) => section.headlines ?? []);
  const baselines = run.collected.baselines as BaselineData | undefined;
  const scores = baselines && claims.length > 0 ? computeStrategyScores(run, baselines.heldOut) : [];
  return claims.map((claim) => {
    const claimEstimate = claim.headline
      ? estimateHeadlineClaim(claim.headline, headlines)
      : estimateStrategyClaim(claim, scores, run.info.manifest);
    if (typeof claimEstimate === 'string') {
      const emptyEstimate = {
        value: Number.NaN,
        low: Number.NaN,
        high: Number.NaN,
        format: 'number',
      } as const;
      return {
        claim: formatClaim(claim, 'number'),
        ...emptyEstimate,
        verdict: 'undecided',
        reason: claimEstimate,
      };
    }
    const { value, low, high, format } = claimEstimate;
    return {
      claim: formatClaim(claim, format),
      value,
      low,
      high,
      format,
      ...computeVerdict(claim, claimEstimate),
    };
  });
}

function estimateHeadlineClaim(name: string, headlines: readonly Headline[]): ClaimEstimate | string {
  const matchingHeadline = headlines.find((headline) => headline.name === name);
  const knownNames = headlines.map((headline) => headline.name);
  if (!matchingHeadline)
    return `The report has no such number. ${suggestName(name, knownNames) ?? ''}`.trim();
  const [low, high] = matchingHeadline.interval ?? [matchingHeadline.value, matchingHeadline.value];
  return {
    ...matchingHeadline,
    low,
    high,
    mayBeHigher: matchingHeadline.mayBe === 'higher',
    mayBeLower: matchingHeadline.mayBe === 'lower',
  };
}

function estimateStrategyClaim(
  claim: Claim,
  scores: readonly StrategyScore[],
  { seed, protocol }: Manifest,
): ClaimEstimate | string {
  const metric = claim.metric as Metric;
  const names = [claim.strategy, claim.below ?? claim.above].filter((name) => name !== undefined);
  const [subject, baseline] = names.map((name) => scores.find(({ strategy }) => strategy === name));
  if (!subject || (names.length > 1 && !baseline))
    return 'The run has too few templates to score the strategy.';
  const computeMetric = METRICS[metric];
  const estimate = baseline
    ? computePairedEstimate(
        [subject.templates, baseline.templates],
        (left, right) => computeMetric(left) - (claim.times ?? 1) * computeMetric(right),
        seed,
      )
    : estimateMetric(subject.templates, metric, seed);
  const [subjectDirection, baselineDirection] = [subject, baseline].map(
    (score) => score && getUnboundedDirection(metric, score.total),
  );
  const mayBeHigher = subjectDirection === 'higher' || baselineDirection === 'lower';
  const mayBeLower = subjectDirection === 'lower' || baselineDirection === 'higher';
  const comparesTotalTimes =
    baseline !== undefined && (claim.times ?? 1) === 1 && TIME_METRICS.includes(metric);
  const isTie =
    comparesTotalTimes &&
    !mayBeHigher &&
    !mayBeLower &&
    compareTotalTimes([subject, baseline], seed, protocol.tieShare).isTie;
  return { ...estimate, format: METRIC_FORMATS[metric], mayBeHigher, mayBeLower, isTie };
}

/** A claim holds if its whole interval satisfies the bound, and fails if no part of it does. */
function computeVerdict(claim: Claim, claimEstimate: ClaimEstimate): Pick<ClaimResult, 'verdict' | 'reason'> {
  const { below, atLeast, atMost } = claim;
  const { low, high, mayBeHigher, mayBeLower } = claimEstimate;
  if (Number.isNaN(low))
    return { verdict: 'undecided', reason: 'The run has too little data for an interval.' };
  const satisfiesBound = (value: number): boolean => {
    if (atLeast !== undefined) return value >= atLeast;
    if (atMost !== undefined) return value <= atMost;
    return below ? value < 0 : value > 0;
  };
  if (satisfiesBound(low) !== satisfiesBound(high))
    return { verdict: 'undecided', reason: 'The interval holds the bound.' };
  if (claimEstimate.isTie) return { verdict: 'undecided', reason: 'The total times are a tie.' };
  if (satisfiesBound(mayBeLower ? -Infinity : low) !== satisfiesBound(mayBeHigher ? Infinity : high)) {
    return { verdict: 'undecided', reason: 'It rests on a plan that was stopped or failed.' };
  }
  return { verdict: satisfiesBound(low) ? 'holds' : 'fails' };
}

function formatClaim(claim: Claim, format: NumberFormat): string {
  const { title, metric, strategy, headline, below, above, times, atLeast, atMost } = claim;
  if (title) return title;
  const subject = headline ?? `${metric} of ${strategy}`;
  if (atLeast !== undefined) return `${subject} is at least ${formatNumber(atLeast, format)}`;
  if (atMost !== undefined) return `${subject} is at most ${formatNumber(atMost, format)}`;
  return `${subject} is ${below ? 'below' : 'above'} ${times ? `${times} times ` : ''}that of ${below ?? above}`;
}

export function createClaimsSection(results: readonly ClaimResult[], info: RunInfo): Section {
  const claims: readonly Claim[] = info.manifest.claims;
  const frozenLearning = describeFrozenLearning(
    claims.flatMap(({ strategy, below, above }) => [strategy, below, above]),
    info,
  );
  const counts = VERDICTS.map((verdict) => results.filter((result) => result.verdict === verdict).length);
  const [holdCount, failCount, undecidedCount] = counts;
  const summary = [
    formatCountWithNoun(holdCount, 'holds', 'hold'),
    formatCountWithNoun(failCount, 'fails', 'fail'),
    formatCountWithNoun(undecidedCount, 'is undecided', 'are undecided'),
  ];
  return {
    title: 'Claims',
    findings: [`Of the manifest's claims, ${formatConjunctionList(summary)}.`],
    tables: [
      {
        name: 'claims',
        caption:
          'A claim holds if its whole 95% interval supports it, fails if none of it does, and is undecided otherwise. ' +
          'For a comparison of two strategies, the estimate is their difference on the same templates, and a tie in ' +
          `total time leaves it undecided.${frozenLearning ? ` ${frozenLearning}` : ''}`,
        columns: addIntervalColumns(
          [
            { name: 'claim', title: 'Claim' },
            { name: 'verdict', title: 'Verdict' },
            { name: 'estimate', title: 'Estimate', format: (row) => row.format as NumberFormat },
            { name: 'reason', title: 'Why undecided' },
          ],
          ['estimate'],
        ),
        rows: results.map(({ value, low, high, ...rest }) => ({
          ...rest,
          ...createEstimateCells('estimate', { value, low, high }),
        })),
      },
    ],
  };
}
