import type { Dataset } from '../../../catalog/dataset.ts';
import { createSeededRandom } from '../../../common/random.ts';
import { bindQuery, queriesOf } from '../../../frontend/query.ts';
import { estimateRows } from '../../../optimizer/cardinality/rows.ts';
import { optimize } from '../../../optimizer/optimize.ts';
import { listNodes } from '../../../plan/walk.ts';
import type { WorkloadEntry, WorkloadOptions, WorkloadQuery } from '../entry.ts';
import { computePlanShape } from '../shape.ts';
import { RandomChoices } from './choices.ts';
import { generateCypher } from './cypher.ts';
import { generateSql } from './sql.ts';

const GENERATORS = { cypher: generateCypher, sql: generateSql };
/** A query with a larger estimated intermediate result is drawn again, since it would only measure the timeout. */
const MAX_ESTIMATED_ROWS = 2e7;
const MAX_DRAW_COUNT = 20;

type Language = keyof typeof GENERATORS;

/** One entry for each random query. A query depends only on the seed, the dataset and its id. */
export function createRandomEntries({ random = {}, seed }: WorkloadOptions): WorkloadEntry[] {
  return (['cypher', 'sql'] as const).flatMap((language) =>
    Array.from({ length: random[language] ?? 0 }, (_, index): WorkloadEntry => {
      const id = `random-${language}-${index + 1}`;
      return { id, location: {}, count: 1, queries: ({ dataset }) => drawQuery(id, language, seed, dataset) };
    }),
  );
}

/** Returns one query, or none if the dataset has nothing that `language` can read within the row limit. */
async function drawQuery(
  id: string,
  language: Language,
  seed: number,
  dataset: Dataset,
): Promise<WorkloadQuery[]> {
  const choices = new RandomChoices(createSeededRandom(seed, dataset.fingerprint, id));
  for (let drawCount = 0; drawCount < MAX_DRAW_COUNT; drawCount++) {
    const text = GENERATORS[language](dataset, choices);
    if (text === undefined) continue;
    const content = { [language]: text };
    const plan = bindQuery((await queriesOf(content))[0], dataset);
    if (listNodes(optimize(plan, dataset)).every((node) => estimateRows(node, dataset) <= MAX_ESTIMATED_ROWS))
      return [{ id, template: id, shape: computePlanShape(plan), content }];
  }
  return [];
}
