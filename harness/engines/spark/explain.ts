import type { Dataset } from '../../catalog/dataset.ts';
import { compileSql } from '../../codegen/sql/compile.ts';
import type { PlanNode } from '../../plan/nodes.ts';
import { SPARK } from './dialect.ts';
import {
  buildFirstLevelStatement,
  buildNextLevelStatement,
  buildPregelSearch,
  extractSearches,
  type SearchForm,
} from './searches.ts';

export function explain(plan: PlanNode, dataset: Dataset, form: SearchForm): string[] {
  const { searches, remainingPlan } = extractSearches(plan, dataset, form);
  const steps = searches.flatMap(({ node, slot, starts }) => {
    const [view, sql] = [SPARK.quote(`_${slot}`), compileSql(starts, dataset, SPARK)];
    if (form === 'pregel') {
      const { vertices, edges } = buildPregelSearch(node, dataset, sql).pregel;
      return [
        `-- ${view}: Pregel for up to ${node.maxHops} rounds, on these vertices and edges\n${vertices};\n${edges}`,
      ];
    }
    return [
      `-- ${view}\n${buildFirstLevelStatement(sql).sql}`,
      `-- ${view} again, for each hop up to ${node.maxHops} that finds a vertex\n${buildNextLevelStatement(node, dataset, view, 1, true).sql}`,
    ];
  });
  return [...steps, compileSql(remainingPlan, dataset, SPARK)];
}
