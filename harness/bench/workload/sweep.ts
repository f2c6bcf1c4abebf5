import { shuffle } from 'simple-statistics';
import type { Random } from '../../common/random.ts';

/** The values that each parameter takes; every combination of them is a point. */
export type Grid = Readonly<Record<string, readonly unknown[]>>;

/** One value for each swept parameter. */
export type Point = ReadonlyMap<string, unknown>;

export function countGridPoints(grid: Grid): number {
  return Object.values(grid).reduce((size, values) => size * values.length, 1);
}

export function listGridPoints(grid: Grid): Point[] {
  return Object.entries(grid).reduce<Point[]>(
    (points, [name, values]) =>
      points.flatMap((point) => values.map((value) => new Map(point).set(name, value))),
    [new Map()],
  );
}

/**
 * Takes `count` points from `grids` round-robin, so that a small sample covers both sides of a performance crossover.
 * No point repeats until all points have been taken.
 */
export function choosePoints(grids: readonly Grid[], count: number, random: Random): Point[] {
  const sources = grids.map((grid) => ({
    size: countGridPoints(grid),
    points: generateBalancedPoints(grid, random),
  }));
  const maxGridSize = Math.max(...sources.map(({ size }) => size));
  const chosenPoints: Point[] = [];
  for (let round = 0; chosenPoints.length < count; round = (round + 1) % maxGridSize) {
    for (const { size, points } of sources) if (round < size) chosenPoints.push(points.next().value);
  }
  return chosenPoints.slice(0, count);
}

/** Yields all points before repeating any, always choosing one whose parameter values have been used least. */
function* generateBalancedPoints(grid: Grid, random: Random): Generator<Point, never> {
  const useCounts = new Map(Object.keys(grid).map((name) => [name, new Map<unknown, number>()]));
  const countUses = (point: Point): number =>
    [...point].reduce((total, [name, value]) => total + (useCounts.get(name)?.get(value) ?? 0), 0);
  for (;;) {
    const remainingPoints = shuffle(listGridPoints(grid), random);
    while (remainingPoints.length > 0) {
      const pointUseCounts = remainingPoints.map(countUses);
      const [point] = remainingPoints.splice(pointUseCounts.indexOf(Math.min(...pointUseCounts)), 1);
      for (const [name, counts] of useCounts)
        counts.set(point.get(name), (counts.get(point.get(name)) ?? 0) + 1);
      yield point;
    }
  }
}
