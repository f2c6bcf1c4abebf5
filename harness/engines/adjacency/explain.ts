import { type Expression, mapOperands } from '../../plan/expression.ts';
import { formatExpression } from '../../plan/print.ts';
import { matchNotNull, type TableAtom } from './planner/pattern.ts';
import type { QueryPlan } from './planner/planner.ts';
import type { RelationPlan, Step } from './planner/steps.ts';

/** One line for each step, indented by the relation or count that contains it, with its estimated iterations. */
export function describePlan({ root, constants }: QueryPlan): string[] {
  const lines: string[] = [];
  const columnNames = new Map<string, string>();
  const describedRelations = new Set<RelationPlan>();

  const resolve = (expression: Expression): Expression => {
    if (expression.kind === 'parameter') return constants.get(expression.slot) as Expression;
    if (expression.kind === 'column')
      return { ...expression, name: columnNames.get(expression.name) ?? expression.name };
    return mapOperands(expression, resolve);
  };
  const format = (expression: Expression): string => formatExpression(resolve(expression));
  const describeTable = ({ source, variables }: TableAtom): string => {
    for (const [column, { name }] of variables)
      if (!columnNames.has(name)) columnNames.set(name, `${source.table}.${column.replace('\0', '#')}`);
    return source.undirected ? `${source.table} in both directions` : source.table;
  };
  const describeRelation = (plan: RelationPlan, depth: number): void => {
    if (describedRelations.has(plan)) return;
    describedRelations.add(plan);
    for (const { steps } of plan.branches) describeSteps(steps, depth);
  };
  const describeSteps = (steps: readonly Step[], depth: number): void => {
    for (const step of steps) {
      const add = (text: string, count?: number): void => {
        lines.push(
          `${'  '.repeat(depth)}${text}${count === undefined ? '' : ` (~${Math.ceil(count).toLocaleString('en-US')})`}`,
        );
      };
      switch (step.kind) {
        case 'filter':
          if (matchNotNull(step.predicate) === undefined) add(`filter ${format(step.predicate)}`);
          break;
        case 'bind':
          add(`let ${format({ kind: 'column', ...step.variable })} = ${format(step.expression)}`);
          break;
        case 'lookup':
          add(`look up ${describeTable(step.atom)}`);
          break;
        case 'seek': {
          const verb = [
            step.sortColumn === undefined ? 'scan' : 'seek',
            'extend',
            step.usesMarks ? 'intersect' : 'probe',
          ][step.keys.length];
          const table = describeTable(step.atom);
          const keys = step.keys.length > 0 ? ` by ${step.keys.join(', ')}` : '';
          const bounds = step.bounds.length > 0 ? ` where ${step.bounds.map(format).join(' and ')}` : '';
          add(
            `${verb} ${table}${keys}${bounds}${step.topKDirection ? ` in ${step.topKDirection} order of ${step.sortColumn}, for a top-k` : ''}`,
            step.iterations,
          );
          break;
        }
        case 'read': {
          const { relation } = step.plan;
          const verb = step.matched
            ? 'optionally match'
            : step.isCorrelated
              ? 'compute'
              : step.hashKeys.length > 0
                ? 'probe'
                : 'read';
          const name =
            relation.kind === 'search'
              ? `search of ${relation.node.graph}`
              : relation.kind === 'union' && relation.branches.length === 1
                ? 'subplan'
                : relation.kind;
          add(`${verb} ${name}`, step.iterations);
          describeRelation(step.plan, depth + 1);
          break;
        }
        case 'count':
          add(
            `${step.stopsAtFirst ? 'test' : 'count'} matches, ${step.joinType}${step.memoKeys ? ', memoized' : ''}`,
            step.calls,
          );
          describeSteps(step.steps, depth + 1);
          if (step.subtractedSteps) add('minus');
          describeSteps(step.subtractedSteps ?? [], depth + 1);
          break;
        case 'unnest':
          add(`unnest ${format(step.atom.list)}`, step.iterations);
          break;
        case 'expand':
          add(`expand ${step.atom.mode} paths${step.isReversed ? ' backward' : ''}`, step.iterations);
          describeSteps(step.isReversed ? step.backwardSteps : step.forwardSteps, depth + 1);
          break;
      }
    }
  };
  describeRelation(root, 0);
  return lines;
}
