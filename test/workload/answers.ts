import type { WorkloadQuery } from '../../harness/bench/workload/workload.ts';
import type { Dataset } from '../../harness/catalog/dataset.ts';
import type { Batch } from '../../harness/common/batch.ts';
import { getDefaultResources } from '../../harness/common/resources.ts';
import { reference } from '../../harness/engines/reference/definition.ts';
import { collectResult } from '../../harness/engines/results.ts';
import { bindQuery, queriesOf } from '../../harness/frontend/query.ts';

/** The reference engine's answer to each query. */
export async function computeReferenceAnswers(queries: readonly WorkloadQuery[], dataset: Dataset) {
  const engine = await reference.open(dataset, { resources: getDefaultResources() });
  try {
    const answers: Batch[] = [];
    for (const query of await queriesOf(queries.map(({ content }) => content))) {
      answers.push((await collectResult(engine, bindQuery(query, dataset), { inputs: new Map() })).batch);
    }
    return answers;
  } finally {
    await engine.close();
  }
}
