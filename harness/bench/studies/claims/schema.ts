import type { FromSchema } from 'json-schema-to-ts';
import { suggestName } from '../../../common/errors.ts';
import { METRICS, ORACLE } from '../scoring/outcomes.ts';

/** One item of a manifest's `claims`. */
export const CLAIM_SCHEMA = {
  type: 'object',
  additionalProperties: false,
  properties: {
    title: { description: 'The claim in words. By default it is spelled out.', type: 'string' },
    metric: { description: 'A column of the strategies table.', type: 'string', enum: Object.keys(METRICS) },
    strategy: { description: 'The strategy whose metric the claim is about.', type: 'string' },
    headline: {
      description: 'In place of a metric and a strategy, a number of any study, by its name in macros.tex.',
      type: 'string',
    },
    below: { description: 'Its metric is less than that of this strategy.', type: 'string' },
    above: { description: 'Its metric is more than that of this strategy.', type: 'string' },
    times: {
      description: "With below or above, a factor on the other strategy's metric.",
      type: 'number',
      exclusiveMinimum: 0,
    },
    atLeast: { type: 'number' },
    atMost: { description: 'A share is a fraction: 0.03 for 3%.', type: 'number' },
  },
} as const;

export type Claim = FromSchema<typeof CLAIM_SCHEMA>;

interface ManifestNames {
  readonly strategies: readonly string[];
  readonly studies: readonly string[];
}

/** The index of the first claim that is invalid for the manifest's strategies and studies, with the reason. */
export function findInvalidClaim(
  claims: readonly Claim[],
  names: ManifestNames,
): { index: number; reason: string } | undefined {
  const reasons = claims.map((claim) => getClaimError(claim, names));
  const index = reasons.findIndex(Boolean);
  return index < 0 ? undefined : { index, reason: reasons[index] as string };
}

function getClaimError(claim: Claim, { strategies, studies }: ManifestNames): string | undefined {
  const { metric, strategy, headline, below, above, times, atLeast, atMost } = claim;
  if ([below, above, atLeast, atMost].filter((bound) => bound !== undefined).length !== 1) {
    return 'a claim needs exactly one of below, above, atLeast and atMost';
  }
  const baseline = below ?? above;
  if (times !== undefined && baseline === undefined) return '"times" requires below or above';
  if (headline !== undefined) {
    const hasOnlyHeadline = [metric, strategy, baseline].every((part) => part === undefined);
    return hasOnlyHeadline ? undefined : 'a claim about a headline takes only atLeast or atMost';
  }
  if (metric === undefined || strategy === undefined)
    return 'a claim needs a metric and a strategy, or a headline';
  if (!studies.includes('baselines')) return 'a claim about a strategy needs the study "baselines"';
  if (baseline === strategy) return `the claim compares "${strategy}" with itself`;
  const knownNames = [...strategies, ORACLE];
  const unknownStrategy = [strategy, baseline].find(
    (name) => name !== undefined && !knownNames.includes(name),
  );
  if (unknownStrategy === undefined) return undefined;
  return `the claim names "${unknownStrategy}", which is not among the manifest's strategies. ${suggestName(unknownStrategy, knownNames) ?? ''}`.trim();
}
