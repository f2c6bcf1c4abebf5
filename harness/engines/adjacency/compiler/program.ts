import type { Dataset } from '../../../catalog/dataset.ts';
import type { Expression } from '../../../plan/expression.ts';
import type { InputNode, TraversalNode, ValuesNode } from '../../../plan/nodes.ts';
import { getSearchDomain } from '../planner/domains.ts';
import type { QueryPlan } from '../planner/planner.ts';
import type { RelationPlan } from '../planner/steps.ts';
import type { Module } from '../runtime/instantiate.ts';
import type { Structure } from '../storage/structures.ts';
import type { ColumnFormat } from './context.ts';
import { PipelineCompiler, type StageResolver } from './pipeline.ts';
import { ProgramTables } from './writer.ts';

export interface PipelineStage {
  readonly kind: 'pipeline';
  /** An index into the module's pipelines. */
  readonly pipeline: number;
  /** The stages that it reads. */
  readonly inputs: readonly number[];
  readonly canSplit: boolean;
  /** For each column, whether it holds codes. */
  readonly isEncoded: readonly boolean[];
  /** For this stage alone. */
  readonly estimatedMs: number;
}

/** Computes one relation. `starts` is the stage that gives a search's start vertices. */
export type Stage =
  | PipelineStage
  | InputNode
  | ValuesNode
  | { readonly kind: 'search'; readonly node: TraversalNode; readonly starts: number };

export interface Program {
  readonly queryPlan: QueryPlan;
  /** In execution order. The last gives the result. */
  readonly stages: readonly Stage[];
  readonly module: Module;
  readonly structures: readonly Structure[];
  readonly constants: readonly Expression[];
  /** For each result column that holds codes, the index of its dictionary in `structures`. */
  readonly dictionaries: readonly (number | undefined)[];
}

/** `isOrdered` keeps the last pipeline on one thread. */
export function compileProgram(queryPlan: QueryPlan, dataset: Dataset, isOrdered: boolean): Program {
  const { root, constants } = queryPlan;
  const tables = new ProgramTables(dataset, constants);
  const stages: Stage[] = [];
  const totalCosts: number[] = [];
  const sources: string[] = [];
  const resolvedStages = new Map<RelationPlan, ReturnType<StageResolver>>();

  const addStage = (
    stage: Stage,
    formats: readonly ColumnFormat[],
    cost: number,
  ): ReturnType<StageResolver> => {
    totalCosts.push(cost);
    return { index: stages.push(stage) - 1, formats };
  };
  const addPipeline = (plan: RelationPlan): ReturnType<StageResolver> => {
    const compiler = new PipelineCompiler(tables, resolveStage);
    const { source, formats } = compiler.compile(plan);
    const inputs = [...compiler.inputs];
    const estimatedMs = inputs.reduce((cost, input) => cost - totalCosts[input], plan.cost) / 1e6;
    const canSplit = compiler.isSplit && !(isOrdered && plan === root);
    return addStage(
      {
        kind: 'pipeline',
        pipeline: sources.push(source) - 1,
        inputs,
        canSplit,
        estimatedMs,
        isEncoded: formats.map(({ domain }) => domain !== undefined),
      },
      formats,
      plan.cost,
    );
  };
  const createStage = (plan: RelationPlan): ReturnType<StageResolver> => {
    const { relation, cost } = plan;
    if (relation.kind === 'input' || relation.kind === 'values')
      return addStage(
        relation,
        relation.schema.map(() => ({ isNullable: true })),
        cost,
      );
    if (relation.kind !== 'search') return addPipeline(plan);
    const domain = getSearchDomain(relation.node, dataset);
    const starts = addPipeline({ ...plan, cost: 0 }).index;
    return addStage(
      { kind: 'search', node: relation.node, starts },
      [{ domain, isNullable: false }, { isNullable: false }],
      cost,
    );
  };
  const resolveStage: StageResolver = (plan) => {
    const stage = resolvedStages.get(plan) ?? createStage(plan);
    resolvedStages.set(plan, stage);
    return stage;
  };

  const dictionaries = resolveStage(root).formats.map(
    ({ domain }) => domain && Number(tables.addStructure({ kind: 'dictionary', domain }).slice(1)),
  );
  const source = `${tables.formatDeclarations()}\nreturn [${sources.join(',\n')}];`;
  const { functions, specs, structures } = tables;
  return {
    queryPlan,
    stages,
    module: { source, functions, specs },
    structures,
    constants: tables.constants,
    dictionaries,
  };
}
