import { type Command, Option } from 'commander';
import { parseRules, type RewriteOptions } from '../modes/rewriting/rules.ts';

export interface RewriteFlags {
  readonly rewrite?: boolean;
  readonly rules?: string[];
  readonly forceRewrite?: boolean;
}

export function addRewriteOptions(command: Command): Command {
  return command
    .addOption(
      new Option('--no-rewrite', 'run each query alone, sharing no work').conflicts([
        'rules',
        'forceRewrite',
      ]),
    )
    .option('--rules <list>', 'the rewriting rules to allow (default: CGMRR,CGRR,CMORR,BRR)', (list) =>
      list.split(','),
    )
    .option('--force-rewrite', 'rewrite wherever a rule fits, whatever the estimated cost');
}

/** Throws if `rules` names an unknown rule. */
export function getRewriteOptions({ rewrite = true, rules, forceRewrite }: RewriteFlags): RewriteOptions {
  return { rules: rewrite ? [...parseRules(rules)] : [], force: forceRewrite };
}
