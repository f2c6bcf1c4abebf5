import type { Dataset } from '../../catalog/dataset.ts';
import { isCached } from '../../common/cached-directory.ts';
import { formatMegabytes } from '../../common/memory-budget.ts';
import { type Capability, listRequiredCapabilities } from '../../plan/capabilities.ts';
import { type Expression, getOperands } from '../../plan/expression.ts';
import type { PlanNode } from '../../plan/nodes.ts';
import { getExpressions, listNodes } from '../../plan/walk.ts';
import type { CostEstimator, Engine, EngineDefinition } from '../engine.ts';
import { getMemoryBudget, getSegmentDirectory, listPlanSegments } from './storage/segments.ts';

/** The time to load the engine's modules and run them before JIT optimization. */
const OPEN_MS = 40;
/** The time to load and open DuckDB for the first build. */
const FIRST_BUILD_MS = 80;
const MISSING_CAPABILITIES: readonly Capability[] = [
  'window node',
  'aggregate var_samp',
  'aggregate var_pop',
];
/** Beyond these, planning and compiling cost more than they can gain, and V8 no longer optimizes the code. */
const MAX_JOIN_COUNT = 64;
const MAX_TERM_COUNT = 4000;

interface PlanRequirements {
  readonly unsupportedReason?: string;
  readonly storedBytes: number;
}

const requirements = new WeakMap<PlanNode, PlanRequirements>();

function getRequirements(plan: PlanNode, dataset: Dataset): PlanRequirements {
  let found = requirements.get(plan);
  if (!found) {
    const storedBytes = listPlanSegments(plan, dataset).reduce((total, { bytes }) => total + bytes, 0);
    found = { unsupportedReason: getUnsupportedShapeReason(plan), storedBytes };
    requirements.set(plan, found);
  }
  return found;
}

function getUnsupportedShapeReason(plan: PlanNode): string | undefined {
  const capability = listRequiredCapabilities(plan).find((required) =>
    MISSING_CAPABILITIES.includes(required),
  );
  if (capability) return `it does not support ${capability}`;
  const nodes = listNodes(plan);
  if (
    nodes.some(
      (node) => node.kind === 'expand' && node.mode !== 'cheapest' && node.edgeColumns.weight !== undefined,
    )
  )
    return 'it reads weights only for cheapest paths';
  if (nodes.filter(({ kind }) => kind === 'join').length > MAX_JOIN_COUNT)
    return `the plan has more than ${MAX_JOIN_COUNT} joins`;
  const countTerms = (count: number, expression: Expression): number =>
    getOperands(expression).reduce(countTerms, count + 1);
  const termCount = nodes.reduce(
    (count, node) => (node.kind === 'values' ? count : getExpressions(node).reduce(countTerms, count + 1)),
    0,
  );
  return termCount > MAX_TERM_COUNT
    ? `the plan's expressions have more than ${MAX_TERM_COUNT} terms`
    : undefined;
}

export const adjacency: EngineDefinition = {
  role: 'graph',
  supportsPartialPushdown: true,
  capabilities: 'all',

  getUnsupportedReason(plan, dataset, { resources }): string | undefined {
    const { unsupportedReason, storedBytes } = getRequirements(plan, dataset);
    const limitBytes = getMemoryBudget(resources);
    if (unsupportedReason || storedBytes <= limitBytes) return unsupportedReason;
    return `the edges and columns that this plan reads, about ${formatMegabytes(storedBytes)}, do not fit in adjacency's ${formatMegabytes(limitBytes)}`;
  },

  async getStatements(plan, dataset): Promise<string[]> {
    const [{ describePlan }, { planQuery }] = await Promise.all([
      import('./explain.ts'),
      import('./planner/planner.ts'),
    ]);
    return [describePlan(planQuery(plan, dataset)).join('\n')];
  },

  async estimateStartupMs(plan, dataset): Promise<number> {
    const segments = listPlanSegments(plan, dataset);
    const cached = await Promise.all(
      segments.map(({ name }) => isCached(getSegmentDirectory(name, dataset))),
    );
    return segments.reduce(
      (total, { loadMs, buildMs }, index) => total + loadMs + (cached[index] ? 0 : buildMs),
      OPEN_MS + (cached.includes(false) ? FIRST_BUILD_MS : 0),
    );
  },

  async loadCostEstimator(): Promise<CostEstimator> {
    const { planQuery } = await import('./planner/planner.ts');
    return (plan, dataset) => planQuery(plan, dataset).estimatedMs;
  },

  openSpeedProbe: async () => (await import('./speed-probe.ts')).createSpeedProbe(),

  async open(dataset, options): Promise<Engine> {
    const { AdjacencyEngine } = await import('./engine.ts');
    return new AdjacencyEngine(dataset, options);
  },
};
