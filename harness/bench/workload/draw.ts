import type { Dataset } from '../../catalog/dataset.ts';
import type { Document } from '../../common/document.ts';
import { createUnknownNameError, InputError, type Place } from '../../common/errors.ts';
import type { Random } from '../../common/random.ts';
import { getColumnNames } from '../../common/values.ts';
import type { Ranking, Rankings } from './rankings.ts';
import type { Draw, DrawOf } from './template-schema.ts';

/** Lower and upper bound of each band, as fractions of the vertices sorted by degree. */
const DEGREE_BANDS = { any: [0, 1], low: [0, 0.25], median: [0.4, 0.6], high: [0.9, 1], hub: [0.999, 1] };

/** The data has no value for a draw, so its template is skipped. */
export class EmptyDrawError extends InputError {
  constructor(reason: string, location: Place) {
    super('nothing_to_draw', reason, { place: location });
  }
}

export interface DrawSource {
  readonly dataset: Dataset;
  readonly rankings: Rankings;
}

/** One value, or a list for a draw with `count` and for a range. */
export async function drawValue(
  document: Document<Draw>,
  source: DrawSource,
  random: Random,
): Promise<unknown> {
  const draw = document.content;
  if ('vertices' in draw) {
    const ranking = await rankVertices({ ...document, content: draw }, source);
    return sampleValues(ranking, DEGREE_BANDS[draw.degree ?? 'any'], draw.count, random);
  }
  if ('values' in draw) {
    const ranking = await rankColumn(draw.values, document.getLocation(['values']), source);
    return sampleValues(ranking, [0, 1], draw.count, random);
  }
  if ('quantile' in draw) {
    const { size, getValues } = await rankColumn(draw.quantile, document.getLocation(['quantile']), source);
    const [value] = await getValues([Math.round(draw.at * (size - 1))]);
    return value;
  }
  const { size, getValues } = await rankColumn(draw.range, document.getLocation(['range']), source);
  const rowCount = Math.min(size, Math.max(1, draw.rows ?? Math.round((draw.share ?? 0) * size)));
  const first = Math.floor(random() * (size - rowCount + 1));
  const bounds = await getValues([first, first + rowCount - 1]);
  return [bounds[0], bounds.at(-1)];
}

/** A band with fewer than `count` members is widened. */
async function sampleValues(
  { size, getValues }: Ranking,
  [low, high]: readonly number[],
  count: number | undefined,
  random: Random,
): Promise<unknown> {
  const sampleSize = Math.min(size, count ?? 1);
  const bandSize = Math.max(sampleSize, Math.round((high - low) * size));
  const first = Math.min(Math.floor(low * size), size - bandSize);
  // Floyd's sampling, whose cost does not depend on the width.
  const offsets = new Set<number>();
  for (let last = bandSize - sampleSize; last < bandSize; last++) {
    const offset = Math.floor(random() * (last + 1));
    offsets.add(offsets.has(offset) ? last : offset);
  }
  const values = await getValues([...offsets].map((offset) => first + offset));
  return count === undefined ? values[0] : [...new Set(values)];
}

async function rankVertices(
  { content, getLocation }: Document<DrawOf<'vertices'>>,
  { dataset, rankings }: DrawSource,
): Promise<Ranking> {
  const name = content.vertices;
  const graph = dataset.graphs.get(name);
  if (!graph) {
    throw (
      dataset.absent.get(name) ??
      createUnknownNameError('graph', name, dataset.graphs.keys(), getLocation(['vertices']))
    );
  }
  const labels = [content.label ?? graph.labels].flat();
  const unknownLabel = labels.find((label) => !graph.labels.includes(label));
  if (unknownLabel !== undefined)
    throw createUnknownNameError('label', unknownLabel, graph.labels, getLocation(['label']));
  const ranking = await rankings.rankVertices(graph, labels, content.direction ?? 'BOTH');
  if (ranking.size === 0) throw new EmptyDrawError(`the graph "${name}" has no such edge`, getLocation([]));
  return ranking;
}

async function rankColumn(
  path: string,
  location: Place,
  { dataset, rankings }: DrawSource,
): Promise<Ranking> {
  if (!path.includes('.'))
    throw new InputError('invalid', `"${path}" must be TABLE.COLUMN`, { place: location });
  // Table and column names may both contain dots, so take the longest matching table name.
  const candidates = [...dataset.tables.keys(), ...dataset.absent.keys()].filter((name) =>
    path.startsWith(`${name}.`),
  );
  const [tableName = path.split('.')[0]] = candidates.sort((left, right) => right.length - left.length);
  const table = dataset.tables.get(tableName);
  if (!table)
    throw (
      dataset.absent.get(tableName) ??
      createUnknownNameError('table', tableName, dataset.tables.keys(), location)
    );
  const columnName = path.slice(tableName.length + 1);
  const column = table.schema.find(({ name }) => name === columnName);
  if (!column) throw createUnknownNameError('column', columnName, getColumnNames(table.schema), location);
  const ranking = await rankings.rankColumn(table, column);
  if (ranking.size === 0) throw new EmptyDrawError(`the column ${path} has no value`, location);
  return ranking;
}
