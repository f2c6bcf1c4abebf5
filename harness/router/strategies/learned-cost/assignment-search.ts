import type { Assignment } from '../../profile.ts';

const MAX_ENUMERATED_ASSIGNMENTS = 243;
/** If one engine is cheaper than every other by this factor, mixed assignments are not searched. */
const DOMINANCE_FACTOR = 4;

/**
 * Returns the cheapest assignment. `options` lists the eligible engines of each fragment, with the SQL engine first.
 * Above `MAX_ENUMERATED_ASSIGNMENTS`, it uses local search from each single-engine assignment.
 */
export function findCheapestAssignment(
  options: readonly (readonly string[])[],
  computeCost: (assignment: Assignment) => number,
): Assignment {
  const uniformAssignments = [...new Set(options.flat())].map((engine) =>
    assignWhereSupported(engine, options),
  );
  const costs = uniformAssignments.map(computeCost);
  const minCost = Math.min(...costs);
  const bestIndex = costs.indexOf(minCost);
  const isDominant = costs.every(
    (cost, index) => index === bestIndex || (cost > minCost * DOMINANCE_FACTOR && Number.isFinite(cost)),
  );
  const count = options.reduce((product, engines) => product * engines.length, 1);
  if (isDominant || count === uniformAssignments.length) return uniformAssignments[bestIndex];

  const candidates =
    count <= MAX_ENUMERATED_ASSIGNMENTS
      ? Array.from({ length: count }, (_, ordinal) => decodeAssignment(ordinal, options))
      : uniformAssignments.map((start) => improveByLocalSearch(start, options, computeCost));
  const totals = candidates.map(computeCost);
  return candidates[totals.indexOf(Math.min(...totals))];
}

function decodeAssignment(ordinal: number, options: readonly (readonly string[])[]): Assignment {
  let quotient = ordinal;
  return options.map((engines) => {
    const engine = engines[quotient % engines.length];
    quotient = Math.floor(quotient / engines.length);
    return engine;
  });
}

function assignWhereSupported(engine: string, options: readonly (readonly string[])[]): Assignment {
  return options.map((engines) => (engines.includes(engine) ? engine : engines[0]));
}

function improveByLocalSearch(
  start: Assignment,
  options: readonly (readonly string[])[],
  computeCost: (assignment: Assignment) => number,
): Assignment {
  const cost = computeCost(start);
  for (const [index, engines] of options.entries()) {
    for (const engine of engines) {
      const neighbor = start.with(index, engine);
      if (computeCost(neighbor) < cost) return improveByLocalSearch(neighbor, options, computeCost);
    }
  }
  return start;
}
