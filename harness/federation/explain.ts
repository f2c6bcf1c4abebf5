import { listRequests, type Operation, type OperationOfKind } from './algebra.ts';
import { formatAggregate, formatExpression, formatOrderBy } from './expression.ts';
import { estimateSize } from './planner/cardinality.ts';
import { type CostedPlan, computeCost } from './planner/cost.ts';
import { formatSelectQuery } from './sources/endpoint-client.ts';
import type { Term } from './terms.ts';

export interface FederatedExplanation {
  /** Indented lines. */
  readonly logicalPlan: readonly string[];
  readonly physicalPlan: readonly string[];
  /** The estimated cost that the optimizer minimized, in milliseconds. */
  readonly cost: number;
  readonly requests: readonly {
    /** The request's identifier in `logicalPlan` and `physicalPlan`. */
    readonly id: string;
    readonly member: string;
    readonly kind: string;
    readonly latencyMs: number;
    /** A SPARQL query, or a triple pattern for a member that accepts only those. */
    readonly text: string;
  }[];
}

const ALGORITHM_LABELS = { bind: 'bind join', symmetric: 'symmetric hash join', hash: 'hash join' };

export function explainPlans(logical: Operation, physical: CostedPlan): FederatedExplanation {
  const texts = listRequests(logical).map(({ text }) => text);
  const getRequestId = ({ text }: OperationOfKind<'request'>): string => `r${texts.indexOf(text) + 1}`;
  const formatPlanLines = (operation: Operation, indent = ''): string[] => {
    const title =
      operation.kind === 'request'
        ? `request ${getRequestId(operation)} to ${operation.sources.map(({ name }) => `<${name}>`).join(', ')}`
        : formatOperationTitle(operation);
    return [
      `${indent}${title}  (about ${Math.round(estimateSize(operation).rows)} rows)`,
      ...operation.inputs.flatMap((input) => formatPlanLines(input, `${indent}  `)),
    ];
  };
  const describeRequests = (
    operation: Operation,
    keys?: readonly Term[],
  ): FederatedExplanation['requests'] => {
    if (operation.kind !== 'request') {
      const isBind = operation.kind === 'pair' && operation.algorithm === 'bind';
      return operation.inputs.flatMap((input, side) =>
        describeRequests(input, isBind && side === 1 ? operation.keys : keys),
      );
    }
    const text = keys ? `VALUES (${keys.join(' ')}) { ... } { ${operation.text} }` : operation.text;
    return operation.sources.map((source) => ({
      id: getRequestId(operation),
      member: source.name,
      kind: source.kind,
      latencyMs: source.getProfile().latencyMs,
      text:
        source.select && !operation.isMatchOnly
          ? formatSelectQuery(text, operation.variables, source.getDialect())
          : text,
    }));
  };
  return {
    logicalPlan: formatPlanLines(logical),
    physicalPlan: formatPlanLines(physical.operation),
    cost: computeCost(physical),
    requests: describeRequests(physical.operation),
  };
}

function formatOperationTitle(operation: Operation): string {
  const condition =
    'condition' in operation && operation.condition ? ` ${formatExpression(operation.condition)}` : '';
  switch (operation.kind) {
    case 'pair':
      return `${operation.optional ? 'optional ' : ''}${ALGORITHM_LABELS[operation.algorithm]} on ${operation.keys.join(' ') || 'no key'}${condition}`;
    case 'values':
    case 'project':
      return [operation.kind, ...operation.variables].join(' ');
    case 'extend':
      return `bind ${formatExpression(operation.expression)} as ${operation.variable}`;
    case 'group':
      return ['group', ...operation.keys, ...operation.aggregates.map(formatAggregate)].join(' ');
    case 'order':
      return formatOrderBy(operation.keys);
    case 'slice':
      return `offset ${operation.offset}${operation.limit < Infinity ? ` limit ${operation.limit}` : ''}`;
    case 'silent':
      return `silent ${operation.name}`;
    case 'lateral':
      return `service ${operation.service.name}, planned for each of its values`;
    default:
      return `${operation.kind}${condition}`;
  }
}
