import { groupBy } from '../../../common/group-by.ts';
import { fillHeldOutHistory } from '../../../router/history.ts';
import type { FragmentObservation, Label, Observation } from '../../../router/observation.ts';
import { BASE_FEATURES, FRONTIER_FEATURES, type FragmentProfile } from '../../../router/profile.ts';
import type { RunRecord } from '../../measure/record.ts';
import { formatNumber } from '../../report/format.ts';
import type { Row, Section, Table, TableColumn } from '../../report/section.ts';

interface LabeledFragment extends FragmentObservation {
  readonly observation: Observation;
  readonly profile: FragmentProfile;
}

function getLabeledFragments(observations: readonly Observation[]): LabeledFragment[] {
  return observations
    .flatMap((observation) =>
      observation.fragments.map((fragment, index) => ({
        ...fragment,
        observation,
        profile: observation.profile[index],
      })),
    )
    .filter(({ label }) => label);
}

/**
 * The base feature vector of each labeled fragment, as a string. History features are 0, so timing noise has no
 * effect.
 */
export function serializeFeatureVectors(observations: readonly Observation[]): string[] {
  return getLabeledFragments(observations).map(({ profile }) =>
    BASE_FEATURES.map((name) => profile.features[name]).join(),
  );
}

/** Metrics of label balance. `targetMinimum` is the value that a workload should reach to be useful for training. */
const BALANCE_METRICS: readonly (TableColumn & {
  targetMinimum?: number;
  compute(observations: readonly Observation[]): number;
})[] = [
  {
    name: 'labels',
    title: 'Labels',
    format: 'integer',
    targetMinimum: 500,
    compute: (observations) => getLabeledFragments(observations).length,
  },
  {
    name: 'distinct_vectors',
    title: 'Distinct vectors',
    format: 'integer',
    targetMinimum: 250,
    compute: (observations) => new Set(serializeFeatureVectors(observations)).size,
  },
  {
    name: 'graph_share',
    title: 'GRAPH',
    format: 'percent',
    targetMinimum: 0.3,
    compute: (observations) => computeLabelFraction(observations, 'GRAPH'),
  },
  {
    name: 'sql_share',
    title: 'SQL',
    format: 'percent',
    targetMinimum: 0.3,
    compute: (observations) => computeLabelFraction(observations, 'SQL'),
  },
  {
    name: 'tie_share',
    title: 'TIE',
    format: 'percent',
    compute: (observations) => computeLabelFraction(observations, 'TIE'),
  },
  {
    name: 'traversal_graph_share',
    title: 'Traversals: GRAPH',
    format: 'percent',
    targetMinimum: 0.2,
    compute: (observations) => computeLabelFraction(observations, 'GRAPH', true),
  },
  {
    name: 'traversal_sql_share',
    title: 'Traversals: SQL',
    format: 'percent',
    targetMinimum: 0.2,
    compute: (observations) => computeLabelFraction(observations, 'SQL', true),
  },
];

function computeLabelFraction(
  observations: readonly Observation[],
  requestedLabel: Label,
  onlyTraversals = false,
): number {
  const fragments = getLabeledFragments(observations).filter(
    ({ profile }) => !onlyTraversals || profile.features.has_traversal > 0,
  );
  return fragments.filter(({ label }) => label === requestedLabel).length / fragments.length;
}

export function createLabelsSection(run: RunRecord): Section {
  const { observations, info } = run;
  const { engines, protocol } = info.manifest;
  return {
    title: 'Labels',
    notes: [
      `A label says whether ${engines.sql} (SQL) or ${engines.graph[0]} (GRAPH) ran a fragment faster, alone and with its ` +
        `inputs handed over. Medians within ${formatNumber(protocol.tieShare, 'percent')} of each other, or whose middle ` +
        'halves overlap, are a TIE. A fragment that only one of them can run has no label.',
    ],
    tables: [createBalanceTable(observations), createLabelsTable(run)],
    headlines: BALANCE_METRICS.map(({ name, format, compute }) => ({
      name: `count.${name}`,
      value: compute(observations),
      format: format === 'percent' ? 'percent' : 'integer',
    })),
  };
}

function createBalanceTable(observations: readonly Observation[]): Table {
  const createRow = (
    dataset: string,
    computeCell: (metric: (typeof BALANCE_METRICS)[number]) => Row[string],
  ): Row => ({
    dataset,
    ...Object.fromEntries(BALANCE_METRICS.map((metric) => [metric.name, computeCell(metric)])),
  });
  const datasets = [...groupBy(observations, ({ dataset }) => dataset)];
  return {
    name: 'label-balance',
    caption:
      'The balance of the labels, against the least that the default workload aims for, so that neither side nor ' +
      'the presence of a traversal settles a label. Vectors are of the base features, without history.',
    columns: [{ name: 'dataset', title: 'Dataset' }, ...BALANCE_METRICS],
    rows: [
      ...datasets.map(([dataset, datasetObservations]) =>
        createRow(dataset, ({ compute }) => compute(datasetObservations)),
      ),
      createRow('(all)', ({ compute }) => compute(observations)),
      createRow('(aim)', ({ targetMinimum }) => targetMinimum),
      createRow('(met)', ({ targetMinimum, compute }) =>
        targetMinimum === undefined ? null : compute(observations) >= targetMinimum,
      ),
    ],
  };
}

function createLabelsTable({ observations, info }: RunRecord): Table {
  const { sql, graph } = info.manifest.engines;
  const createFeatureColumn = (name: string): TableColumn => ({ name, format: 'number', csvOnly: true });
  return {
    name: 'labels',
    caption:
      'Every labelled fragment. The CSV and Markdown files also hold its features, with history taken from other templates only.',
    columns: [
      { name: 'dataset', title: 'Dataset' },
      { name: 'template', title: 'Template' },
      { name: 'query_id', title: 'Query' },
      { name: 'fragment_id', title: 'Fragment' },
      ...BASE_FEATURES.map(createFeatureColumn),
      { name: 'sql_ms', title: 'SQL (ms)', format: 'ms', atLeast: 'sql_lower_bound' },
      { name: 'graph_ms', title: 'GRAPH (ms)', format: 'ms', atLeast: 'graph_lower_bound' },
      { name: 'label', title: 'Label' },
      { name: 'sql_lower_bound', csvOnly: true },
      { name: 'graph_lower_bound', csvOnly: true },
      ...FRONTIER_FEATURES.map(createFeatureColumn),
    ],
    rows: getLabeledFragments(fillHeldOutHistory(observations)).map(
      ({ observation, profile, timings, label }) => ({
        dataset: observation.dataset,
        template: observation.template,
        query_id: observation.queryId,
        fragment_id: profile.id,
        ...profile.features,
        sql_ms: timings[sql].ms,
        graph_ms: timings[graph[0]].ms,
        label,
        sql_lower_bound: timings[sql].lowerBound,
        graph_lower_bound: timings[graph[0]].lowerBound,
      }),
    ),
  };
}
