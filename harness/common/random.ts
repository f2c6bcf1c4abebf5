import { createHash } from 'node:crypto';
import { uniformFloat64 } from 'pure-rand/distribution/uniformFloat64';
import { xoroshiro128plus } from 'pure-rand/generator/xoroshiro128plus';

/** Returns numbers in [0, 1), as Math.random does. */
export type Random = () => number;

/** Creates an independent generator for each `parts` list, so that a new consumer does not affect the others. */
export function createSeededRandom(...parts: readonly (string | number)[]): Random {
  const seed = createHash('sha256').update(JSON.stringify(parts)).digest().readInt32LE();
  const generator = xoroshiro128plus(seed);
  // The first numbers after seeding barely depend on the seed's high bits.
  generator.jump();
  return () => uniformFloat64(generator);
}
