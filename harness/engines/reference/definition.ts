import type { EngineDefinition } from '../engine.ts';

/** The correctness oracle: a plain plan interpreter that shares no execution code with any other engine. */
export const reference: EngineDefinition = {
  role: 'reference',
  capabilities: 'all',
  getUnsupportedReason: () => undefined,
  getStatements: async () => [],
  open: async (dataset, options) => (await import('./engine.ts')).openReference(dataset, options),
};
