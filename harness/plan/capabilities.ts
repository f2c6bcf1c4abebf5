import { isNested } from '../common/values.ts';
import { type Expression, getOperands } from './expression.ts';
import { CORE_FUNCTIONS, type FunctionName } from './functions.ts';
import { type AggregateName, type PathMode, type PlanNode, ROW_ID } from './nodes.ts';
import { getExpressions, listNodes } from './walk.ts';

/** One thing that a plan can require of an engine or a mode. The text is what a refusal shows. */
export type Capability =
  | `${PlanNode['kind']} node`
  | `${Expression['kind']} expression`
  | `function ${FunctionName}`
  | `aggregate ${AggregateName}`
  | `${PathMode} paths`
  | 'distinct aggregate'
  | 'mark join'
  | 'null-safe join key'
  | 'NULLS FIRST'
  | 'OFFSET'
  | 'row id'
  | 'nested types';

/** All that the JSON and HIFUN front ends produce. */
export const CORE_CAPABILITIES: ReadonlySet<Capability> = new Set<Capability>([
  ...(['scan', 'input', 'filter', 'project', 'join', 'aggregate', 'union', 'sort', 'traversal'] as const).map(
    (kind) => `${kind} node` as const,
  ),
  ...(
    [
      'column',
      'literal',
      'compare',
      'arithmetic',
      'and',
      'or',
      'not',
      'isNull',
      'cast',
      'in',
      'like',
      'case',
    ] as const
  ).map((kind) => `${kind} expression` as const),
  ...CORE_FUNCTIONS.map((name) => `function ${name}` as const),
  ...(['sum', 'count', 'avg', 'min', 'max', 'count_distinct'] as const).map(
    (name) => `aggregate ${name}` as const,
  ),
]);

const requiredCapabilities = new WeakMap<PlanNode, readonly Capability[]>();

export function listRequiredCapabilities(plan: PlanNode): readonly Capability[] {
  let capabilities = requiredCapabilities.get(plan);
  if (!capabilities) {
    const found = new Set<Capability>();
    for (const node of listNodes(plan)) addNodeCapabilities(node, found);
    capabilities = [...found];
    requiredCapabilities.set(plan, capabilities);
  }
  return capabilities;
}

/** The first capability that `plan` requires and `supported` lacks. */
export function findMissingCapability(
  plan: PlanNode,
  supported: ReadonlySet<Capability>,
): Capability | undefined {
  return listRequiredCapabilities(plan).find((capability) => !supported.has(capability));
}

function addNodeCapabilities(node: PlanNode, capabilities: Set<Capability>): void {
  capabilities.add(`${node.kind} node`);
  if (node.schema.some(({ type }) => isNested(type))) capabilities.add('nested types');
  for (const expression of getExpressions(node)) addExpressionCapabilities(expression, capabilities);
  if (node.kind === 'scan' && node.schema.some(({ name }) => name === ROW_ID)) capabilities.add('row id');
  if (node.kind === 'expand') capabilities.add(`${node.mode} paths`);
  if (node.kind === 'join') {
    if (node.joinType === 'mark') capabilities.add('mark join');
    if (node.keys.some(({ nullsEqual }) => nullsEqual)) capabilities.add('null-safe join key');
  }
  if (node.kind === 'sort') {
    if (node.offset) capabilities.add('OFFSET');
    if (node.keys.some(({ nullsFirst }) => nullsFirst)) capabilities.add('NULLS FIRST');
  }
  if (node.kind === 'aggregate') {
    for (const { func, distinct } of node.calls) {
      capabilities.add(`aggregate ${func}`);
      if (distinct) capabilities.add('distinct aggregate');
    }
  }
}

function addExpressionCapabilities(expression: Expression, capabilities: Set<Capability>): void {
  capabilities.add(
    expression.kind === 'call' ? `function ${expression.name}` : `${expression.kind} expression`,
  );
  if (isNested(expression.type)) capabilities.add('nested types');
  for (const operand of getOperands(expression)) addExpressionCapabilities(operand, capabilities);
}
