import type { Dataset } from '../../catalog/dataset.ts';
import { generateSampleStatements } from '../../codegen/cypher/run.ts';
import type { PlanNode } from '../../plan/nodes.ts';
import type { EngineOptions } from '../engine.ts';
import { createLadybugDialect } from './dialect.ts';
import { printFetchStatement } from './results.ts';
import { parseSettings } from './settings.ts';

export function explain(plan: PlanNode, dataset: Dataset, options: EngineOptions): string[] {
  const dialect = createLadybugDialect('scratch', parseSettings(options));
  const statements = generateSampleStatements(plan, { dataset, dialect, loopTypes: new Set() });
  return statements.map((statement) => printFetchStatement(statement).text);
}
