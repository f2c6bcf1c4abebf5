import type { Dataset } from '../catalog/dataset.ts';
import { UnsupportedError } from '../common/errors.ts';
import type { PlanNode } from '../plan/nodes.ts';
import type { SlotValues } from '../plan/parameters.ts';
import { findSharedNodes, listNodes } from '../plan/walk.ts';
import { type Cut, cutPlan } from './cut.ts';
import { type Decomposition, isColumnSelection } from './decompose.ts';
import type { Assignment } from './profile.ts';

/** One statement for one engine. Adjacent fragments that are assigned to the same engine share a stage. */
export interface Stage {
  readonly engine: string;
  readonly plan: PlanNode;
  /** The stages whose rows it reads, by slot. */
  readonly inputs: ReadonlyMap<string, Stage>;
  /** Indexes of the fragments that it runs, in whole or in part. */
  readonly fragments: readonly number[];
  /** The nodes of the whole plan that it runs. */
  readonly nodes: readonly PlanNode[];
  /** On the stage that is executed: the values for its plan and for the stages that it reads. */
  readonly parameters?: SlotValues;
}

export interface Schedule {
  /** In an order in which they can run. The last gives the answer. */
  readonly stages: readonly Stage[];
  /** Equal for two assignments of one query if they produce the same statements. */
  readonly key: string;
  /** Fragments of which the assigned engine could run nothing, so that the SQL engine took them. */
  readonly fallbacks: number;
}

/** What scheduling needs to know of the engines. */
export interface EngineCapabilities {
  readonly dataset: Dataset;
  readonly sql: string;
  getUnsupportedReason(engine: string, plan: PlanNode): string | undefined;
  supportsPartialPushdown(engine: string): boolean;
}

export interface DecomposedPlan extends Decomposition {
  readonly plan: PlanNode;
}

export function createSchedule(
  decomposedPlan: DecomposedPlan,
  assignment: Assignment,
  engines: EngineCapabilities,
): Schedule {
  const stages =
    tryCreateSingleStage(decomposedPlan, assignment, engines) ??
    new Scheduler(decomposedPlan, assignment, engines).stages();
  const hasFallenBack = (engine: string, index: number): boolean => {
    const fragmentStages = stages.filter(({ fragments }) => fragments.includes(index));
    return fragmentStages.length > 0 && fragmentStages.every((stage) => stage.engine !== engine);
  };
  return {
    stages,
    get key(): string {
      const nodes = listNodes(decomposedPlan.plan);
      const getNodeIndexes = (stage: Stage): number[] =>
        stage.nodes.map((node) => nodes.indexOf(node)).sort();
      return stages.map((stage) => `${stage.engine}(${getNodeIndexes(stage).join()})`).join(' ');
    },
    fallbacks: assignment.filter(hasFallenBack).length,
  };
}

/** The usual case, which needs no cutting: one engine has every fragment, and accepts the plan. */
function tryCreateSingleStage(
  { plan, indexOf }: DecomposedPlan,
  assignment: Assignment,
  engines: EngineCapabilities,
): Stage[] | undefined {
  const [engine] = assignment;
  if (assignment.some((other) => other !== engine) || engines.getUnsupportedReason(engine, plan))
    return undefined;
  return [
    {
      engine,
      plan,
      inputs: new Map(),
      fragments: assignment.map((_, index) => index),
      nodes: [...indexOf.keys()],
    },
  ];
}

class Scheduler {
  readonly #decomposedPlan: DecomposedPlan;
  readonly #assignment: Assignment;
  readonly #engines: EngineCapabilities;
  readonly #orderedStages: Stage[] = [];
  readonly #stages = new Map<PlanNode, Stage>();
  readonly #supportedSubplans = new Map<PlanNode, Cut | undefined>();
  #sharedNodes?: ReadonlySet<PlanNode>;

  constructor(decomposedPlan: DecomposedPlan, assignment: Assignment, engines: EngineCapabilities) {
    this.#decomposedPlan = decomposedPlan;
    this.#assignment = assignment;
    this.#engines = engines;
  }

  stages(): Stage[] {
    this.#getOrCreateStage(this.#decomposedPlan.plan);
    return this.#orderedStages;
  }

  #getOrCreateStage(root: PlanNode): Stage {
    const cachedStage = this.#stages.get(root);
    if (cachedStage) return cachedStage;
    const subplan = this.#findSupportedSubplan(root);
    const { plan, retainedNodes, sources } = subplan ?? this.#createSqlCut(root);
    const inputs = new Map<string, Stage>();
    for (const [slot, source] of sources) inputs.set(slot, this.#getOrCreateStage(source));
    const fragments = [...new Set(retainedNodes.map((node) => this.#getFragmentIndex(node)))].sort(
      (left, right) => left - right,
    );
    const engine = subplan ? this.#getAssignedEngine(root) : this.#engines.sql;
    const stage = { engine, plan, inputs, fragments, nodes: retainedNodes };
    this.#stages.set(root, stage);
    this.#orderedStages.push(stage);
    return stage;
  }

  #createSqlCut(root: PlanNode): Cut {
    const { dataset, sql } = this.#engines;
    const cut = cutPlan(root, (node) => this.#findSupportedSubplan(node) !== undefined, dataset);
    const unsupportedReason = this.#engines.getUnsupportedReason(sql, cut.plan);
    if (unsupportedReason) throw new UnsupportedError(`${sql} cannot run this query: ${unsupportedReason}`);
    return cut;
  }

  /**
   * The largest subplan at `root` that its assigned graph engine supports; undefined if none, or if assigned to SQL.
   */
  #findSupportedSubplan(root: PlanNode): Cut | undefined {
    const engine = this.#getAssignedEngine(root);
    if (engine === this.#engines.sql) return undefined;
    if (!this.#supportedSubplans.has(root))
      this.#supportedSubplans.set(root, this.#computeSupportedSubplan(root, engine));
    return this.#supportedSubplans.get(root);
  }

  #computeSupportedSubplan(root: PlanNode, engine: string): Cut | undefined {
    const { fragments, indexOf } = this.#decomposedPlan;
    const { dataset } = this.#engines;
    const index = indexOf.get(root) as number;
    const isInteriorNode = this.#getFragmentIndex(root) === index && !fragments[index].outputs.includes(root);
    if (isInteriorNode && !this.#engines.supportsPartialPushdown(engine)) return undefined;

    const mergedCut = cutPlan(root, (node) => this.#getAssignedEngine(node) !== engine, dataset);
    if (!this.#engines.getUnsupportedReason(engine, mergedCut.plan)) return mergedCut;
    const isInOtherFragment = (node: PlanNode): boolean =>
      this.#getFragmentIndex(node) !== this.#getFragmentIndex(root);
    // With partial pushdown, running only the earlier operations is cheaper than importing their rows.
    const mayRetry =
      !this.#engines.supportsPartialPushdown(engine) ||
      fragments[this.#getFragmentIndex(root)].nodes[0].kind === 'traversal';
    if (!mayRetry || !mergedCut.retainedNodes.some(isInOtherFragment)) return undefined;
    const fragmentCut = cutPlan(root, isInOtherFragment, dataset);
    return this.#engines.getUnsupportedReason(engine, fragmentCut.plan) ? undefined : fragmentCut;
  }

  #getAssignedEngine(node: PlanNode): string {
    return this.#assignment[this.#getFragmentIndex(node)];
  }

  /**
   * The fragment of `node`. Filters and column selections directly above a traversal run with it, before any exchange.
   */
  #getFragmentIndex(node: PlanNode): number {
    let source = node;
    while (isFilterOrColumnSelection(source) && !this.#isShared(source.input)) source = source.input;
    return this.#decomposedPlan.indexOf.get(source.kind === 'traversal' ? source : node) as number;
  }

  #isShared(node: PlanNode): boolean {
    this.#sharedNodes ??= findSharedNodes(this.#decomposedPlan.plan);
    return this.#sharedNodes.has(node);
  }
}

function isFilterOrColumnSelection(node: PlanNode): node is PlanNode & { kind: 'filter' | 'project' } {
  return node.kind === 'filter' || isColumnSelection(node);
}
