import { groupBy } from '../common/group-by.ts';
import type { Explanation, FragmentExplanation } from '../router/explain.ts';

/** A cost model predicts the cost of a whole statement, so the fragments of a statement share their SHAP values. */
export function groupFragmentsByDecision({ fragments, stages }: Explanation): FragmentExplanation[][] {
  const groups = groupBy(fragments, ({ id, engine, attribution }) => {
    const stageIndex = stages.findIndex((candidate) => candidate.fragments.includes(id));
    return JSON.stringify([stageIndex, engine, attribution ?? id]);
  });
  return [...groups.values()];
}
