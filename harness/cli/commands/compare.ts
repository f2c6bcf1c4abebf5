import { type Command, InvalidArgumentError } from 'commander';
import { HifunError, InputError } from '../../common/errors.ts';
import { formatCountWithNoun } from '../../common/format-count.ts';
import { formatItemList } from '../workflow-options.ts';

export function register(program: Command): void {
  program
    .command('compare')
    .description('compare two runs; exit with 1 if the second is slower or gives other answers')
    .argument('<before>', "a run's directory or a kit")
    .argument('<after>', 'another')
    .option(
      '--threshold <percent>',
      'a regression is slower by more than this, over its whole interval',
      parsePercent,
      10,
    )
    .action(runCompare);
}

function parsePercent(text: string): number {
  if (!/^\d+(\.\d+)?%?$/.test(text)) throw new InvalidArgumentError('It must be a percentage, such as 10.');
  return Number.parseFloat(text);
}

async function runCompare(
  before: string,
  after: string,
  { threshold }: { threshold: number },
): Promise<void> {
  const { compareRuns } = await import('../../index.ts');
  const { formatComparison, formatEstimate } = await import(
    '../../bench/workflow/compare/format-comparison.ts'
  );
  const { findRegressions } = await import('../../bench/workflow/compare/ratios.ts');
  const comparison = await compareRuns(before, after);
  console.log(formatComparison(comparison, [before, after]).join('\n'));
  if (comparison.matched === 0) throw new InputError('nothing_shared', 'the runs have no query in common');
  const failures = [
    ...comparison.answers.wrong.map((query) => `another answer to ${query}`),
    ...comparison.ratios
      .filter(({ dataset, newFailures }) => dataset === undefined && newFailures > 0)
      .map(
        ({ subject, newFailures }) =>
          `${subject} now fails on ${formatCountWithNoun(newFailures, 'query', 'queries')}`,
      ),
    ...findRegressions(comparison.ratios, threshold / 100).map(
      ({ subject, dataset = 'all datasets', estimate }) =>
        `${subject} on ${dataset} takes ${formatEstimate(estimate)} times as long`,
    ),
  ];
  if (failures.length > 0) throw new HifunError('regression', formatItemList('regressions:', failures));
  console.log('No regression.');
}
