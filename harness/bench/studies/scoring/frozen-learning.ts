import { STRATEGIES } from '../../../router/strategies/registry.ts';
import type { ConfiguredComponent } from '../../measure/manifest.ts';
import type { RunInfo } from '../../measure/record.ts';
import { formatConjunctionList } from '../../report/format.ts';
import type { Section } from '../../report/section.ts';

/** Studies that score every strategy of the manifest, in addition to the one in their `strategy` setting. */
const ALL_STRATEGY_STUDIES: ReadonlySet<string> = new Set(['baselines', 'scale']);

/** A note that online learning is disabled in scoring. Undefined if none of `strategies` learns online. */
export function describeFrozenLearning(
  strategies: readonly unknown[],
  { plugins = [] }: RunInfo,
): string | undefined {
  const frozenStrategies = [
    ...Object.entries(STRATEGIES).map(([name, { learnsOnline }]) => ({ name, learnsOnline })),
    ...plugins.flatMap((plugin) => plugin.strategies),
  ].flatMap(({ name, learnsOnline }) => (learnsOnline && strategies.includes(name) ? name : []));
  if (frozenStrategies.length === 0) return undefined;
  return `Here ${formatConjunctionList(frozenStrategies)} is scored with its online learning off, as the model that it starts from; only the online study measures its learning.`;
}

/** Appends that note to the section's first finding and to its table captions, which are exported separately. */
export function markFrozenLearning(section: Section, study: ConfiguredComponent, info: RunInfo): Section {
  const { strategies } = info.manifest;
  const scoredStrategies = ALL_STRATEGY_STUDIES.has(study.name) ? strategies.map(({ name }) => name) : [];
  const sentence = describeFrozenLearning([...scoredStrategies, study.settings.strategy], info);
  if (!sentence || !section.tables) return section;
  const [first = '', ...rest] = section.findings ?? [];
  return {
    ...section,
    findings: [`${first} ${sentence}`.trim(), ...rest],
    tables: section.tables.map((table) => {
      const note = describeFrozenLearning(
        [study.settings.strategy, ...table.rows.map(({ strategy }) => strategy)],
        info,
      );
      return note ? { ...table, caption: `${table.caption} ${note}` } : table;
    }),
  };
}
