import type { EngineDefinition } from '../engine.ts';
import { createServerSettingsSchema, type ServerDefinition } from '../server/server.ts';
import { POSTGRES_SUPPORT } from './support.ts';

const server: ServerDefinition = {
  name: 'postgres',
  image: { name: 'postgres', official: 'postgres:15.18-bookworm' },
  settings: createServerSettingsSchema('postgres', ['postgres', 'postgresql']),
  start: async (context) => (await import('./start.ts')).startPostgres(server.image, context),
};

export const postgres: EngineDefinition = {
  role: 'sql',
  server,
  ...POSTGRES_SUPPORT,
  getStatements: async (plan, dataset) => [
    (await import('./statement.ts')).buildStatement(plan, dataset).text,
  ],
  open: async (dataset, options) => (await import('./engine.ts')).openPostgres(server, dataset, options),
  openNative: async (dataset, setup, options) =>
    (await import('./native.ts')).openNativeDatabase(server, dataset, setup, options),
};
