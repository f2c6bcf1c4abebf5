import { mean, median } from 'simple-statistics';
import type { TopLevelSpec } from 'vega-lite';
import { formatCountWithNoun } from '../../../common/format-count.ts';
import { groupBy } from '../../../common/group-by.ts';
import type { RunRecord } from '../../measure/record.ts';
import { DESCRIPTION_ENCODING } from '../../report/charts.ts';
import { formatNumber } from '../../report/format.ts';
import type { Figure, Table } from '../../report/section.ts';
import type { QueryDecision } from '../cross-validation/decisions.ts';
import { getQueryKey } from '../scoring/outcomes.ts';
import { isTiedRatio } from '../scoring/ties.ts';

/** Maps each band's label to its minimum value. */
const HOP_BAND_MINIMUMS = { '≤1': 0, '2': 2, '3': 3, '4': 4, '5–8': 5, '9–16': 9, '17+': 17 };
const START_BAND_MINIMUMS = { '≤1': 0, '2–9': 2, '10–99': 10, '100–999': 100, '1,000+': 1000 };

/** Aggregates one dataset's traversals in one band of hop counts and one band of start vertex counts. */
export interface CrossoverCell {
  readonly dataset: string;
  /** Indexes into HOP_BANDS and START_BANDS. */
  readonly hops: number;
  readonly starts: number;
  readonly fragments: number;
  /** The median of SQL time / graph time. */
  readonly speedUp: number;
  readonly graphWins: number;
  readonly sqlWins: number;
  readonly lowerBounds: number;
  /** The fraction routed to a graph engine. NaN if the strategy could not be cross-validated. */
  readonly routedToGraph: number;
}

const sortBands = (bands: Readonly<Record<string, number>>): [label: string, minimum: number][] =>
  Object.entries(bands).sort((left, right) => left[1] - right[1]);
const HOP_BANDS = sortBands(HOP_BAND_MINIMUMS);
const START_BANDS = sortBands(START_BAND_MINIMUMS);

export function computeCrossoverCells(
  { observations, info }: RunRecord,
  decisions: readonly QueryDecision[],
): CrossoverCell[] {
  const { sql, graph } = info.manifest.engines;
  const assignments = new Map(decisions.map((decision) => [getQueryKey(decision), decision.assignment]));
  const traversals = observations.flatMap((query) =>
    query.profile.flatMap(({ features }, index) => {
      const { label, timings } = query.fragments[index];
      if (!features.has_traversal || !label) return [];
      const hops = HOP_BANDS.findLastIndex(([, minimum]) => features.max_hops >= minimum);
      const starts = START_BANDS.findLastIndex(
        ([, minimum]) => Math.round(10 ** features.start_count_log - 1) >= minimum,
      );
      const engine = assignments.get(getQueryKey(query))?.[index];
      const routedToGraph = engine === undefined ? Number.NaN : Number(engine !== sql);
      return [
        {
          place: { dataset: query.dataset, hops, starts },
          label,
          times: [timings[sql], timings[graph[0]]],
          routed: routedToGraph,
        },
      ];
    }),
  );
  return [...groupBy(traversals, ({ place }) => JSON.stringify(place)).values()]
    .map((group) => ({
      ...group[0].place,
      fragments: group.length,
      speedUp: Math.exp(median(group.map(({ times }) => Math.log(times[0].ms / times[1].ms)))),
      graphWins: group.filter(({ label }) => label === 'GRAPH').length,
      sqlWins: group.filter(({ label }) => label === 'SQL').length,
      lowerBounds: group.filter(({ times }) => times.some(({ lowerBound }) => lowerBound)).length,
      routedToGraph: mean(group.map(({ routed: routedToGraph }) => routedToGraph)),
    }))
    .sort(
      (left, right) =>
        getDatasetOrder(left) - getDatasetOrder(right) ||
        left.hops - right.hops ||
        left.starts - right.starts,
    );

  function getDatasetOrder({ dataset }: CrossoverCell): number {
    return observations.findIndex((query) => query.dataset === dataset);
  }
}

export function createCrossoverTable(cells: readonly CrossoverCell[]): Table {
  return {
    name: 'crossover',
    caption: 'The cells of the crossover maps. The speed-up is the median of SQL time over graph time.',
    columns: [
      { name: 'dataset', title: 'Dataset' },
      { name: 'hops', title: 'Hops' },
      { name: 'starts', title: 'Starts' },
      { name: 'fragments', title: 'Traversals', format: 'integer' },
      { name: 'graph_wins', title: 'GRAPH wins', format: 'integer' },
      { name: 'sql_wins', title: 'SQL wins', format: 'integer' },
      { name: 'speedup', title: 'Speed-up', format: 'ratio' },
      { name: 'routed_to_graph', title: 'Sent to GRAPH', format: 'percent' },
      { name: 'lower_bounds', title: 'Stopped', format: 'integer' },
    ],
    rows: cells.map((cell) => ({
      dataset: cell.dataset,
      hops: HOP_BANDS[cell.hops][0],
      starts: START_BANDS[cell.starts][0],
      fragments: cell.fragments,
      graph_wins: cell.graphWins,
      sql_wins: cell.sqlWins,
      speedup: cell.speedUp,
      routed_to_graph: cell.routedToGraph,
      lower_bounds: cell.lowerBounds,
    })),
  };
}

/** A rectangle, or a line if it has no width or no height. */
type Extent = Record<'x' | 'x2' | 'y' | 'y2', number>;

const getCellExtent = ({ hops, starts }: CrossoverCell): Extent => ({
  x: hops - 0.5,
  x2: hops + 0.5,
  y: starts - 0.5,
  y2: starts + 0.5,
});

/** The outline of the cells that route most traversals to a graph engine: edges of exactly one such cell. */
export function computeBoundary(cells: readonly CrossoverCell[]): (Extent & { dataset: string })[] {
  const edges = cells
    .filter(({ routedToGraph }) => routedToGraph > 0.5)
    .flatMap((cell) => {
      const cellExtent = { dataset: cell.dataset, ...getCellExtent(cell) };
      const { x, x2, y, y2 } = cellExtent;
      return [{ x2: x }, { x: x2 }, { y2: y }, { y: y2 }].map((edge) => ({ ...cellExtent, ...edge }));
    });
  return [...groupBy(edges, (edge) => JSON.stringify(edge)).values()]
    .filter((identicalEdges) => identicalEdges.length === 1)
    .flat();
}

export function createCrossoverFigure(
  cells: readonly CrossoverCell[],
  { info }: RunRecord,
  strategy: string,
): Figure {
  const { sql, graph } = info.manifest.engines;
  const areas = cells.map((cell) => {
    const { dataset, hops, starts, speedUp } = cell;
    const winningRatio = Math.max(speedUp, 1 / speedUp);
    const winCount = speedUp > 1 ? cell.graphWins : cell.sqlWins;
    const tieCount = cell.fragments - cell.graphWins - cell.sqlWins;
    const isTie = isTiedRatio(speedUp, info.manifest.protocol.tieShare) || tieCount > winCount;
    const label = isTie
      ? 'tie'
      : `${speedUp > 1 ? 'G' : 'S'} ${winningRatio.toFixed(winningRatio < 9.95 ? 1 : 0)}`;
    const description =
      `${HOP_BANDS[hops][0]} hops from ${START_BANDS[starts][0]} starts; ${formatCountWithNoun(cell.fragments, 'traversal')}; ` +
      `${speedUp > 1 ? graph[0] : sql} is ${formatNumber(winningRatio, 'ratio')} as fast${isTie ? ', a tie' : ''}; ` +
      `sent to a graph engine: ${formatNumber(cell.routedToGraph, 'percent')}`;
    return {
      kind: 'cell',
      dataset,
      hops,
      starts,
      ...getCellExtent(cell),
      speedUp,
      label,
      description,
      ink: winningRatio > 10 ? 'white' : 'black',
    };
  });
  const outline = computeBoundary(cells).map((edge) => ({ kind: 'boundary', ...edge }));
  const createAxisEncoding = (field: string, title: string, bands: readonly [string, number][]): object => ({
    field,
    type: 'quantitative',
    scale: { domain: [-0.5, bands.length - 0.5], nice: false, zero: false },
    axis: {
      title,
      grid: false,
      ticks: false,
      labelPadding: 4,
      values: [...bands.keys()],
      labelExpr: `${JSON.stringify(bands.map(([label]) => label))}[datum.value]`,
    },
  });
  const createPositionEncoding = (x: string, y: string): object => ({
    x: createAxisEncoding(x, 'Hops', HOP_BANDS),
    y: createAxisEncoding(y, 'Start vertices', START_BANDS),
  });
  const extent = { ...createPositionEncoding('x', 'y'), x2: { field: 'x2' }, y2: { field: 'y2' } };
  const createKindFilter = (kind: string): object[] => [{ filter: { field: 'kind', equal: kind } }];
  const color = {
    field: 'speedUp',
    type: 'quantitative',
    title: ['SQL time /', 'graph time'],
    scale: { type: 'log', domain: [0.05, 20], clamp: true, scheme: 'blueorange' },
    legend: { values: [0.1, 1, 10], format: '~g', gradientLength: 90, gradientThickness: 10 },
  };
  const layer = [
    {
      transform: createKindFilter('cell'),
      mark: { type: 'rect', stroke: 'white' },
      encoding: { ...extent, color, ...DESCRIPTION_ENCODING },
    },
    {
      transform: createKindFilter('cell'),
      mark: { type: 'text', fontSize: 9 },
      encoding: {
        ...createPositionEncoding('hops', 'starts'),
        text: { field: 'label' },
        color: { field: 'ink', type: 'nominal', scale: null },
        ...DESCRIPTION_ENCODING,
      },
    },
    {
      transform: createKindFilter('boundary'),
      mark: { type: 'rule', color: 'black', strokeWidth: 2, strokeCap: 'square', aria: false },
      encoding: extent,
    },
  ];
  const facet = {
    field: 'dataset',
    type: 'nominal',
    title: null,
    header: { labelFontSize: 11, labelFontWeight: 'bold', labelPadding: 4 },
  };
  return {
    name: 'crossover',
    caption:
      `The measured winner of traversals alone: G is ${graph[0]} and S is ${sql}, with the median factor by which it won, unless they tie. ` +
      `The black line encloses the cells where ${strategy} sent most traversals to a graph engine, on held-out templates. ` +
      "The number of starts is the planner's estimate. Nothing was measured in a white cell.",
    wide: true,
    spec: {
      data: { values: [...areas, ...outline] },
      facet,
      columns: 2,
      resolve: { axis: { x: 'independent', y: 'independent' } },
      spec: { width: 196, height: 115, layer },
    } as TopLevelSpec,
  };
}
