import { createUnknownNameError } from '../../common/errors.ts';
import { assertNamesUnused } from '../../router/plugins/load.ts';
import { getPluginDefinitions } from '../../router/plugins/plugin.ts';
import { BUILT_IN_REGISTRY, type Registry } from '../../router/registry.ts';
import type { Study } from './study.ts';

/** The built-in studies, each by its name in a manifest. */
export const STUDIES: Readonly<Record<string, () => Promise<Study>>> = {
  baselines: async () => (await import('./baselines/study.ts')).baselinesStudy,
  'cross-dataset': async () => (await import('./cross-dataset/study.ts')).crossDatasetStudy,
  correctness: async () => (await import('./correctness/study.ts')).correctnessStudy,
  scale: async () => (await import('./scale/study.ts')).scaleStudy,
  speed: async () => (await import('./speed/study.ts')).speedStudy,
  standard: async () => (await import('./standard/study.ts')).standardStudy,
  handwritten: async () => (await import('./handwritten/study.ts')).handwrittenStudy,
  features: async () => (await import('./features/study.ts')).featuresStudy,
  explanations: async () => (await import('./explanations/study.ts')).explanationsStudy,
  federation: async () => (await import('./federation/study.ts')).federationStudy,
  online: async () => (await import('./online/study.ts')).onlineStudy,
  'continuous-peers': async () => (await import('./continuous/peers/study.ts')).continuousPeersStudy,
  'continuous-drift': async () => (await import('./continuous/drift/study.ts')).continuousDriftStudy,
  'continuous-batches': async () => (await import('./continuous/batches/study.ts')).continuousBatchesStudy,
  'continuous-memory': async () => (await import('./continuous/memory/study.ts')).continuousMemoryStudy,
  rewriting: async () => (await import('./rewriting/study.ts')).rewritingStudy,
  'progressive-speed': async () => (await import('./progressive/speed/study.ts')).progressiveSpeedStudy,
  'progressive-peers': async () => (await import('./progressive/peers/study.ts')).progressivePeersStudy,
  'progressive-coverage': async () =>
    (await import('./progressive/coverage/study.ts')).progressiveCoverageStudy,
  'progressive-scaling': async () => (await import('./progressive/scaling/study.ts')).progressiveScalingStudy,
  'progressive-partitions': async () =>
    (await import('./progressive/partitions/study.ts')).progressivePartitionsStudy,
};

/** `STUDIES` with those of the registry's plug-ins. Throws if a plug-in reuses a built-in name. */
export function getStudyLoaders({ plugins }: Registry): typeof STUDIES {
  for (const plugin of plugins) assertNamesUnused(plugin, 'studies', Object.keys(STUDIES), 'hifun-bench');
  const loaders = Object.entries(getPluginDefinitions('studies', plugins)).map(([name, study]) => [
    name,
    async () => study,
  ]);
  return { ...STUDIES, ...Object.fromEntries(loaders) };
}

export async function loadStudy(name: string, registry = BUILT_IN_REGISTRY): Promise<Study> {
  const loaders = getStudyLoaders(registry);
  if (!Object.hasOwn(loaders, name)) throw createUnknownNameError('study', name, Object.keys(loaders));
  return loaders[name]();
}
