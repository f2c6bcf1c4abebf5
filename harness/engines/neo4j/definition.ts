import { defineCypherSupport } from '../../codegen/cypher/unsupported-reason.ts';
import type { EngineDefinition } from '../engine.ts';
import { createServerSettingsSchema, type ServerDefinition } from '../server/server.ts';
import { neo4jFunctions } from './functions.ts';
import { SETTINGS } from './settings.ts';

const server: ServerDefinition = {
  name: 'neo4j',
  image: { name: 'neo4j', official: 'neo4j:5.26.30-community' },
  settings: createServerSettingsSchema(
    'neo4j',
    ['bolt', 'bolt+s', 'bolt+ssc', 'neo4j', 'neo4j+s', 'neo4j+ssc'],
    SETTINGS,
  ),
  start: async (context) => (await import('./start.ts')).startNeo4j(server.image, context),
};

export const neo4j: EngineDefinition = {
  role: 'graph',
  server,
  ...defineCypherSupport(neo4jFunctions),
  getStatements: async (plan, dataset, options) =>
    (await import('./explain.ts')).explain(server, plan, dataset, options),
  openNative: async (dataset, setup, options) =>
    (await import('./native.ts')).openNativeDatabase(server, dataset, setup, options),
  open: async (dataset, options) => (await import('./engine.ts')).openNeo4j(server, dataset, options),
};
