import { createSeededRandom } from '../../harness/common/random.ts';
import type { Observation } from '../../harness/router/observation.ts';
import { FEATURES, type Features } from '../../harness/router/profile.ts';

export const ENGINES = { sql: 'duckdb', graph: ['ladybug'] };

const ZERO_FEATURES = Object.fromEntries(FEATURES.map((name) => [name, 0])) as Features;

export interface SyntheticFragment {
  readonly features: Partial<Features>;
  readonly sqlMs: number;
  readonly graphMs: number;
}

/** An observation with chosen times, for tests of what is learned from them. A plan costs the sum of its fragments. */
export function createSyntheticObservation(
  template: string,
  fragments: readonly SyntheticFragment[],
  queryId = template,
): Observation {
  const plans = Array.from({ length: 1 << fragments.length }, (_, choice) => {
    const parts = fragments.map(({ sqlMs, graphMs }, index) => ({
      ...(choice & (1 << index) ? { engine: 'ladybug', ms: graphMs } : { engine: 'duckdb', ms: sqlMs }),
      fragments: [index],
      handOverMs: 0,
      handedRows: 0,
    }));
    const ms = parts.reduce((sum, part) => sum + part.ms, 0);
    const assignments = [{ engines: parts.map(({ engine }) => engine), fallbacks: 0 }];
    return { assignments, ms, selectionMs: ms, lowerBound: false, parts };
  });
  return {
    dataset: 'made-up',
    template,
    shape: template,
    queryId,
    profile: fragments.map(({ features }, index) => ({
      id: `f${index}`,
      inputs: index > 0 ? [index - 1] : [],
      shape: features.has_traversal ? 'traversal' : 'relational',
      features: { ...ZERO_FEATURES, ...features },
      support: { duckdb: 'whole', ladybug: 'whole' },
    })),
    fragments: fragments.map(({ sqlMs, graphMs }) => ({
      timings: { duckdb: { ms: sqlMs, lowerBound: false }, ladybug: { ms: graphMs, lowerBound: false } },
      label: sqlMs === graphMs ? 'TIE' : graphMs < sqlMs ? 'GRAPH' : 'SQL',
    })),
    plans,
  };
}

/** Queries of a traversal and a join. SQL wins the join, and the graph engine the traversals that `graphWins` picks. */
export function createSyntheticWorkload(
  seed: number,
  count: number,
  graphWins: (features: Features) => boolean,
) {
  const random = createSeededRandom('workload', seed);
  return Array.from({ length: count }, (_, index) => {
    const selectivity = 10 ** (-4 * random());
    const features = {
      ...ZERO_FEATURES,
      has_traversal: 1,
      op_count_traversal: 1,
      avg_degree: [3, 8, 15, 40][Math.floor(4 * random())],
      max_hops: 1 + Math.floor(5 * random()),
      selectivity,
      start_count_log: Math.log10(1 + 1e4 * selectivity),
      reached_log: 5 * random(),
    };
    const traversal = { features, sqlMs: 10, graphMs: graphWins(features) ? 2 : 30 };
    const join = {
      features: { op_count_join: 1, input_cardinality_log: 6 * random() },
      sqlMs: 3,
      graphMs: 12,
    };
    return createSyntheticObservation(`t${seed}-${index % 20}`, [traversal, join], `q${seed}-${index}`);
  });
}
