import type { SpeedProbe } from '../engine.ts';

const VERTEX_COUNT = 2 ** 16;
const DEGREE = 8;

/** Two-hop loops over adjacency arrays with scattered neighbors, as in a compiled pipeline. */
export function createSpeedProbe(): SpeedProbe {
  const neighbors = new Int32Array(VERTEX_COUNT * DEGREE).map(
    (_, edge) => Math.imul(edge, 0x9e3779b1) >>> 16,
  );
  const run = (): number => {
    let matchCount = 0;
    for (let edge = 0; edge < neighbors.length; edge++) {
      const start = neighbors[edge] * DEGREE;
      for (let next = start; next < start + DEGREE; next++) matchCount += neighbors[next] & 1;
    }
    return matchCount;
  };
  return { run };
}
