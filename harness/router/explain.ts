import type { ParsedQuery } from '../frontend/parsed-query.ts';
import { computeProfile } from './analyze.ts';
import type { Fragment } from './decompose.ts';
import type { Policy } from './policy.ts';
import type { Features, Support } from './profile.ts';
import type { SourceExplanation } from './remote-inputs.ts';
import type { Router } from './router.ts';
import type { Stage } from './schedule.ts';
import type { Attribution, Strategy } from './strategies/strategy.ts';

export interface FragmentExplanation {
  readonly id: string;
  /** The ids of the query's operations that it holds, or for Cypher and SQL its tables and kinds of nodes. */
  readonly operations: readonly string[];
  /** The ids of the fragments that it reads. */
  readonly inputs: readonly string[];
  readonly engine: string;
  readonly support: Readonly<Record<string, Support>>;
  readonly features: Features;
  readonly attribution?: Attribution;
}

export interface StageExplanation {
  readonly engine: string;
  readonly fragments: readonly string[];
  /** Indexes of the stages whose rows it reads. */
  readonly inputs: readonly number[];
  readonly statements: readonly string[];
}

export interface Explanation {
  readonly queryId: string;
  /** Absent if an engine was forced. */
  readonly strategy?: string;
  readonly predictedMs?: number;
  /** The same prediction for the SQL engine alone. */
  readonly predictedSqlMs?: number;
  /** Time to compute the features and the decision, after JIT warm-up. */
  readonly decisionMicroseconds: number;
  readonly fragments: readonly FragmentExplanation[];
  readonly stages: readonly StageExplanation[];
  /** The federated sources, which are read before the stages run. */
  readonly sources: readonly SourceExplanation[];
}

/** The first decisions of a process run before JIT compilation, so their times are not representative. */
const WARM_UP_COUNT = 20;

export async function explainQuery(router: Router, query: ParsedQuery, policy: Policy): Promise<Explanation> {
  const { engines } = router;
  const forcedStage = policy.engine === undefined ? undefined : router.wholeStage(query, policy.engine);
  const strategy: Strategy =
    policy.engine === undefined
      ? policy.strategy
      : { decide: (profile) => ({ assignment: profile.map(() => engines.sql) }) };
  const { analysis, decision, schedule } = router.route(query, strategy);
  const decisionTimes = Array.from({ length: WARM_UP_COUNT }, () => {
    const startTime = performance.now();
    strategy.decide(computeProfile(analysis, engines.graph, router.pool), engines);
    return performance.now() - startTime;
  });
  const { profile, fragments } = analysis;
  const attributions = strategy.attribute?.(profile, engines);
  const stages = forcedStage
    ? [{ ...forcedStage, fragments: profile.map((_, index) => index) }]
    : schedule.stages;
  const describeStage = async (stage: Stage): Promise<StageExplanation> => ({
    engine: stage.engine,
    fragments: stage.fragments.map((index) => profile[index].id),
    inputs: [...stage.inputs.values()].map((input) => stages.indexOf(input)),
    statements: await router.pool.statements(stage.engine, stage.plan, analysis.parameters),
  });
  return {
    queryId: query.id,
    strategy: policy.engine === undefined ? policy.strategyName : undefined,
    predictedMs: decision.predictedMs,
    predictedSqlMs:
      decision.predictedMs && strategy.decide(profile, { sql: engines.sql, graph: [] }).predictedMs,
    sources: await router.remote.explain(analysis.plan),
    decisionMicroseconds: 1000 * Math.min(...decisionTimes),
    fragments: profile.map(({ id, inputs, support, features }, index) => ({
      id,
      operations: listOperations(fragments[index]),
      inputs: inputs.map((input) => profile[input].id),
      engine: decision.assignment[index],
      support,
      features,
      attribution: attributions?.[index],
    })),
    stages: await Promise.all(stages.map(describeStage)),
  };
}

function listOperations({ nodes }: Fragment): string[] {
  const ids = nodes.flatMap(({ origin }) => origin?.id ?? []);
  if (ids.length > 0) return [...new Set(ids)];
  const tables = nodes.flatMap((node) => (node.kind === 'scan' ? node.table : []));
  const kinds = nodes.flatMap(({ kind }) => (kind === 'scan' || kind === 'project' ? [] : kind));
  return [...new Set(tables), ...new Set(kinds)];
}
