import type { progressiveAnswers as progressiveAnswersImplementation } from './modes/progressive/progressive.ts';

export type { Kit, KitOptions } from './bench/kit/make-kit.ts';
export type { Verification, VerifyOptions } from './bench/kit/verify.ts';
export type { Manifest } from './bench/measure/manifest.ts';
export type { MeasuredQuery, RunInfo, RunRecord } from './bench/measure/record.ts';
export type { Section } from './bench/report/section.ts';
export type { WrittenReport } from './bench/studies/run-report.ts';
export type { Plugin, Study, StudyContext } from './bench/studies/study.ts';
export type { Comparison } from './bench/workflow/compare/compare-runs.ts';
export { caveats, failedQueries } from './bench/workflow/query-failures.ts';
export type { WorkflowOptions, WorkflowResult } from './bench/workflow/run-workflow.ts';
export type { Forecast } from './bench/workflow/steps/step.ts';
export type { Dataset } from './catalog/dataset.ts';
export { type Batch, jsonRowsOf } from './common/batch.ts';
export { HifunError, InputError, type Place, UnsupportedError } from './common/errors.ts';
export type { Resources } from './common/resources.ts';
export type { JsonValue } from './common/value-text.ts';
export type { Column, Schema, Value, ValueType } from './common/values.ts';
export type { Engine, EngineDefinition, EngineOptions, RunContext } from './engines/engine.ts';
export type { FederatedExplanation } from './federation/explain.ts';
export type { FederatedAnswer, Federation, FederationOptions } from './federation/federation.ts';
export type { QueryLanguage } from './frontend/notation.ts';
export { withParameters } from './frontend/parameters/resolver.ts';
export type { ParameterValue, ParameterValues } from './frontend/parameters/values.ts';
export type { ParsedQuery } from './frontend/parsed-query.ts';
export { parseQueries, queriesOf, readQueries } from './frontend/query.ts';
export type { Project } from './ingest/init/init-project.ts';
export { openDataset, shippedDatasets } from './ingest/open-dataset.ts';
export type { OpenedDataset, OpenOptions } from './ingest/opened-dataset.ts';
export type { WatchOptions } from './modes/continuous/open-watcher.ts';
export type { Update } from './modes/continuous/sources/json-updates.ts';
export type { Changes, Watcher } from './modes/continuous/watcher.ts';
export type { ProgressiveOptions } from './modes/progressive/progressive.ts';
export type { Snapshot } from './modes/progressive/snapshot.ts';
export type { RewriteExplanation, SetResult, Sharing } from './modes/rewriting/query-set.ts';
export type { RewriteOptions } from './modes/rewriting/rules.ts';
export type { PlanNode } from './plan/nodes.ts';
export {
  type AnswerStream,
  type Client,
  type ConnectOptions,
  connect,
  type QueryInput,
  type QueryOptions,
  type QueryResult,
} from './router/client.ts';
export type { Limits } from './router/execute.ts';
export type { Explanation } from './router/explain.ts';
export { type Model, readModel, trainModel, writeModel } from './router/model.ts';
export type { Observation } from './router/observation.ts';
export type { EngineChoice, Features, QueryProfile } from './router/profile.ts';
export { loadRegistry, type Registry } from './router/registry.ts';
export { createFragmentStrategy } from './router/strategies/fixed-rules.ts';
export type {
  Decision,
  Strategy,
  StrategyDefinition,
  TrainingOptions,
} from './router/strategies/strategy.ts';

// A program that only queries should not wait for the rest, so each of these loads at its first call.

export const readParameterSets = createLazyFunction(
  'readParameterSets',
  () => import('./frontend/parameters/files.ts'),
);
export const initProject = createLazyFunction('initProject', () => import('./ingest/init/init-project.ts'));
export const runWorkflow = createLazyFunction(
  'runWorkflow',
  () => import('./bench/workflow/run-workflow.ts'),
);
export const forecastWorkflow = createLazyFunction(
  'forecastWorkflow',
  () => import('./bench/workflow/run-workflow.ts'),
);
export const readRun = createLazyFunction('readRun', () => import('./bench/measure/record.ts'));
export const rebuildReport = createLazyFunction(
  'rebuildReport',
  () => import('./bench/studies/run-report.ts'),
);
export const compareRuns = createLazyFunction(
  'compareRuns',
  () => import('./bench/workflow/compare/compare-runs.ts'),
);
export const makeKit = createLazyFunction('makeKit', () => import('./bench/kit/make-kit.ts'));
export const verifyKit = createLazyFunction('verifyKit', () => import('./bench/kit/verify.ts'));
export const queryAll = createLazyFunction('queryAll', () => import('./modes/rewriting/query-set.ts'));
export const explainRewrites = createLazyFunction(
  'explainRewrites',
  () => import('./modes/rewriting/query-set.ts'),
);
export const watch = createLazyFunction('watch', () => import('./modes/continuous/open-watcher.ts'));
export const openFederation = createLazyFunction(
  'openFederation',
  () => import('./federation/federation.ts'),
);
export { POSTGRES_SUPPORT } from './engines/postgres/support.ts';
export const compilePostgresQuery = createLazyFunction(
  'compilePostgresQuery',
  () => import('./engines/postgres/driver-support.ts'),
);
export const loadPostgresDataset = createLazyFunction(
  'loadPostgresDataset',
  () => import('./engines/postgres/driver-support.ts'),
);

export const progressiveAnswers: typeof progressiveAnswersImplementation = async function* (...args) {
  yield* (await import('./modes/progressive/progressive.ts')).progressiveAnswers(...args);
};

function createLazyFunction<
  Name extends string,
  Module extends Record<Name, (...args: never[]) => Promise<unknown>>,
>(name: Name, load: () => Promise<Module>): Module[Name] {
  return (async (...args) => (await load())[name](...args)) as Module[Name];
}
