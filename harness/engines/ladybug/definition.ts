import { defineCypherSupport } from '../../codegen/cypher/unsupported-reason.ts';
import type { EngineDefinition } from '../engine.ts';
import { ladybugFunctions } from './functions.ts';

export const ladybug: EngineDefinition = {
  role: 'graph',
  ...defineCypherSupport(ladybugFunctions),
  getStatements: async (plan, dataset, options) =>
    (await import('./explain.ts')).explain(plan, dataset, options),
  openNative: async (dataset, setup, options) =>
    (await import('./native.ts')).openNativeDatabase(dataset, setup, options),
  open: async (dataset, options) => (await import('./engine.ts')).openLadybug(dataset, options),
};
