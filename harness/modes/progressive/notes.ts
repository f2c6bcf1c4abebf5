import type { PlanNode } from '../../plan/nodes.ts';
import { listNodes } from '../../plan/walk.ts';
import type { ProgressivePlan } from './progressive-plan.ts';

/** Returns the note that says what cannot be estimated or has no interval, if anything. */
export function createEstimationNote(
  plan: PlanNode,
  { frontiers, answer }: ProgressivePlan,
  isSmall: boolean,
): string | undefined {
  if (frontiers.length === 0) {
    const hasAggregate = listNodes(plan).some(({ kind }) => kind === 'aggregate');
    const cause = isSmall
      ? 'its tables are too small to sample'
      : 'its aggregates need all of their input at once';
    return `this query cannot be estimated, as ${hasAggregate ? cause : 'it has no aggregate'}; the answer is exact`;
  }
  if (answer.estimates.size === 0) {
    return 'this query cannot be estimated: a snapshot holds the rows found so far, and later rows may displace them';
  }
  const columnsWithoutInterval = [...answer.estimates].flatMap(([name, formula]) =>
    formula ? [] : [JSON.stringify(name)],
  );
  if (columnsWithoutInterval.length === 0) return undefined;
  return (
    `no honest interval exists for ${columnsWithoutInterval.join(', ')}: a sample does not bound an extreme, some distinct counts, ` +
    'an aggregate or a step function of estimates, or a total that a few keys dominate'
  );
}
