import type { Dataset } from '../../catalog/dataset.ts';
import { generateSampleStatements } from '../../codegen/cypher/run.ts';
import type { PlanNode } from '../../plan/nodes.ts';
import type { EngineOptions } from '../engine.ts';
import { resolveServerSettings } from '../server/connect.ts';
import type { ServerDefinition } from '../server/server.ts';
import { printNeo4jStatement } from './constants.ts';
import { createNeo4jDialect } from './dialect.ts';
import { prefixStoredNames } from './graph-rows.ts';
import { formatProjectionName } from './indexes.ts';
import { mayUseGds, type Neo4jSettings } from './settings.ts';

export async function explain(
  server: ServerDefinition,
  plan: PlanNode,
  dataset: Dataset,
  options: EngineOptions,
): Promise<string[]> {
  const { started: _, ...userSettings } = options.settings ?? {};
  const settings = (await resolveServerSettings(server, userSettings)) as Neo4jSettings;
  const dialect = createNeo4jDialect({
    requestedForm: settings.search,
    getProjectionName: mayUseGds(settings) ? (search): string => formatProjectionName(search, '') : undefined,
  });
  const statements = generateSampleStatements(plan, {
    dataset: prefixStoredNames(dataset),
    dialect,
  });
  return statements.map((statement) => printNeo4jStatement(statement).text);
}
