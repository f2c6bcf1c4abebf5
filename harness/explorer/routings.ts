import { listEngineNames } from '../bench/measure/schedules.ts';
import { type PolicyOptions, resolvePolicy } from '../router/policy.ts';
import { loadRegistry, type Registry } from '../router/registry.ts';

export interface Routing {
  readonly name: string;
  readonly options: PolicyOptions;
}

/** Retrains as queries run, so the explained plan may differ from the executed plan. */
const ONLINE_STRATEGY = 'adaptive';

/** The engines that run inside the worker, and open no network connection. */
export function listEmbeddedEngines({ engines }: Registry): string[] {
  return Object.keys(engines).filter((name) => !engines[name].server);
}

/** The selectable routings, default first. A server engine is included only if `policyOptions` names it. */
export async function listRoutings(policyOptions: Omit<PolicyOptions, 'engine'>): Promise<Routing[]> {
  const policy = await resolvePolicy(policyOptions);
  const { strategyName } = policy as { strategyName: string };
  const defaultRouting = {
    name: policyOptions.model ? `${strategyName} (your model)` : strategyName,
    options: policyOptions,
  };
  const { plugins } = policyOptions;
  const registry = await loadRegistry(plugins);
  // A trained strategy of a plug-in has no shipped model, so it is selectable only through `model`.
  const isSelectable = (name: string): boolean =>
    registry.plugins.every(({ strategies }) => !strategies[name]?.train && !strategies[name]?.learnsOnline);
  const strategies = Object.keys(registry.strategies)
    .filter(isSelectable)
    .filter((name) => name !== defaultRouting.name && name !== ONLINE_STRATEGY)
    .map((strategy) => ({ name: strategy, options: { strategy, engines: policyOptions.engines, plugins } }));
  const engines = new Set([...listEngineNames(policy.engines), ...listEmbeddedEngines(registry)]);
  return [
    defaultRouting,
    ...strategies,
    ...[...engines].map((engine) => ({ name: engine, options: { engine, plugins } })),
  ];
}
