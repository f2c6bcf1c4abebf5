import { computeCacheKey } from '../../common/hash.ts';
import { createSeededRandom } from '../../common/random.ts';
import { type DrawSource, drawValue } from './draw.ts';
import { substituteParameters } from './substitute.ts';
import { choosePoints } from './sweep.ts';
import { createSweepParameters, resolveDraw, type Template } from './templates.ts';

/**
 * The operations of up to `count` queries, without repeats. They depend on the seed, the data and this
 * template alone, and a larger count only adds to them.
 */
export async function expandTemplate(
  template: Template,
  count: number,
  seed: number,
  source: DrawSource,
): Promise<unknown[]> {
  const queries = new Map<string, unknown>();
  const points = choosePoints(template.grids, count, createSeededRandom(seed, 'sweep', template.id));
  for (const [index, point] of points.entries()) {
    const parameters = createSweepParameters(point);
    for (const name of Object.keys(template.draws)) {
      const random = createSeededRandom(seed, 'draw', template.id, index, name);
      const value = await drawValue(await resolveDraw(template, name, point), source, random);
      parameters.set(name, { value, isDrawn: true });
    }
    const operations = substituteParameters(template.operations, parameters, (path) =>
      template.getLocation(['operations', ...path]),
    );
    queries.set(computeCacheKey(operations), operations);
  }
  return [...queries.values()];
}
