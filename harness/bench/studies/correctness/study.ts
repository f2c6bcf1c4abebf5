import type { FromSchema } from 'json-schema-to-ts';
import { isUnconfirmed } from '../../measure/observe.ts';
import type { MeasuredQuery } from '../../measure/record.ts';
import type { Row, Section, Table, TableColumn } from '../../report/section.ts';
import { QUERY_COLUMNS } from '../common-sections/answers.ts';
import { crossValidate } from '../cross-validation/decisions.ts';
import { FOLDS_SETTING } from '../cross-validation/splits.ts';
import { getQueryKey, type Outcome } from '../scoring/outcomes.ts';
import { computeStrategyScores, type HeldOutDecisions } from '../scoring/strategy-scores.ts';
import { reportProgress, type Study } from '../study.ts';

const SETTINGS = {
  type: 'object',
  additionalProperties: false,
  properties: { folds: FOLDS_SETTING },
} as const;

const VERDICT_COLUMNS: readonly TableColumn[] = [
  { name: 'exact', title: 'Same SHA-256' },
  { name: 'tolerance', title: 'Within tolerance' },
  { name: 'unconfirmed', title: 'Unconfirmed' },
  { name: 'unfinished', title: 'Unfinished' },
  { name: 'failed', title: 'Failed' },
];

/** Compares the routed answer with the verified answer, for each query and strategy. */
export const correctnessStudy: Study<FromSchema<typeof SETTINGS>, HeldOutDecisions[]> = {
  settings: SETTINGS,

  async collect(context, { folds }): Promise<HeldOutDecisions[]> {
    const heldOut: HeldOutDecisions[] = [];
    for (const { name } of context.run.info.manifest.strategies) {
      await reportProgress(context, `routing with ${name}`);
      heldOut.push({ strategy: name, repeats: [crossValidate(context.run, name, folds, 0)] });
    }
    return heldOut;
  },

  present(heldOut, run): Section {
    const queriesByKey = new Map(run.queries.map((query) => [getQueryKey(query), query]));
    const observationIndexes = new Map(run.observations.map((observation, index) => [observation, index]));
    const strategies = computeStrategyScores(run, heldOut).map(({ strategy, outcomes }) => ({
      strategy,
      rows: outcomes
        .toSorted(
          (left, right) =>
            Number(observationIndexes.get(left.observation)) -
            Number(observationIndexes.get(right.observation)),
        )
        .map((outcome) =>
          createCorrectnessRow(
            strategy,
            outcome,
            queriesByKey.get(getQueryKey(outcome.observation)) as MeasuredQuery,
          ),
        ),
    }));
    const summary: Table = {
      name: 'correctness-summary',
      caption:
        "Queries by how each strategy's answer compares with the judge's. A query that any plan got wrong fails the " +
        'run. That query, or one with an unconfirmed answer, is scored for no strategy: the checksums table names it.',
      columns: [
        { name: 'strategy', title: 'Strategy' },
        ...VERDICT_COLUMNS.map((column): TableColumn => ({ ...column, format: 'integer' })),
      ],
      rows: strategies.map(({ strategy, rows }) => ({
        strategy,
        ...Object.fromEntries(
          VERDICT_COLUMNS.map(({ name }) => [name, rows.filter((row) => row.verdict === name).length]),
        ),
        unconfirmed: run.queries.filter(isUnconfirmed).length,
      })),
    };
    const rowsInQueryOrder = run.observations.flatMap((_, index) =>
      strategies.map(({ rows }) => rows[index]),
    );
    return { title: 'Correctness by strategy', tables: [summary, createDetailTable(rowsInQueryOrder)] };
  },
};

function createCorrectnessRow(
  strategy: string,
  { observation, plan }: Outcome,
  { judge, plans }: MeasuredQuery,
): Row {
  const { check } = plans[observation.plans.indexOf(plan)];
  return {
    dataset: observation.dataset,
    template: observation.template,
    query_id: observation.queryId,
    strategy,
    judge: judge?.engines.join(' + '),
    reference_rows: judge?.checksum.rowCount,
    routed_rows: check?.rowCount,
    reference_sha256: judge?.checksum.sha256,
    routed_sha256: check?.sha256,
    sha256_match: check && check.sha256 === judge?.checksum.sha256,
    verdict: check?.verdict ?? (plan.failed ? 'failed' : 'unfinished'),
    differing_columns: check?.differingColumns.join('; ') || null,
  };
}

function createDetailTable(rows: readonly Row[]): Table {
  return {
    name: 'correctness',
    caption: "The answer of the plan that each strategy chose for each held-out query, beside the judge's.",
    columns: [
      ...QUERY_COLUMNS,
      { name: 'strategy', title: 'Strategy' },
      { name: 'judge', csvOnly: true },
      { name: 'reference_rows', title: 'Reference rows', format: 'integer' },
      { name: 'routed_rows', title: 'Routed rows', format: 'integer' },
      { name: 'reference_sha256', csvOnly: true },
      { name: 'routed_sha256', csvOnly: true },
      { name: 'sha256_match', title: 'SHA-256 match' },
      { name: 'verdict', title: 'Verdict' },
      { name: 'differing_columns', title: 'Differing columns' },
    ],
    rows,
  };
}
