import type { EngineDefinition } from '../engine.ts';

const STARTUP_MS = 30;

export const duckdb: EngineDefinition = {
  role: 'sql',
  capabilities: 'all',
  getUnsupportedReason: () => undefined,
  async getStatements(plan, dataset, options): Promise<string[]> {
    const [{ selectDialect }, { compileSql }] = await Promise.all([
      import('./engine.ts'),
      import('../../codegen/sql/compile.ts'),
    ]);
    return [compileSql(plan, dataset, await selectDialect(dataset, options))];
  },
  estimateStartupMs: async () => STARTUP_MS,
  openSpeedProbe: async () => (await import('./speed-probe.ts')).openSpeedProbe(),
  open: async (dataset, options) => (await import('./engine.ts')).openDuckDB(dataset, options),
  openNative: async (dataset, setup, options) =>
    (await import('./native.ts')).openNativeDatabase(dataset, setup, options),
};
