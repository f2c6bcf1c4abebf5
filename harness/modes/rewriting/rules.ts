import { createUnknownNameError } from '../../common/errors.ts';

export const RULES = ['CGMRR', 'CGRR', 'CMORR', 'BRR'] as const;

export type Rule = (typeof RULES)[number];

export interface RewriteOptions {
  /** The allowed rules, case-insensitive. The default is all rules; an empty list disables rewriting. */
  readonly rules?: readonly string[];
  /** Rewrites wherever a rule fits, whatever the estimated cost. */
  readonly force?: boolean;
}

export function parseRules(names: readonly string[] = RULES): Set<Rule> {
  return new Set(
    names.map((name) => {
      const rule = RULES.find((candidate) => candidate === name.trim().toUpperCase());
      if (!rule) throw createUnknownNameError('rule', name, RULES);
      return rule;
    }),
  );
}
