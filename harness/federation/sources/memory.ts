import type { RowStream } from '../streams.ts';
import { appendToGroup, isVariable, type Term, type Triple } from '../terms.ts';
import { STANDARD_DIALECT } from './dialect.ts';
import { matchTriples, type Session, type Source, type Statistics, substituteVariables } from './source.ts';

/** Triples with an index on each position. Unlike a store that keeps values, it keeps every term as written. */
export class Graph {
  readonly #triples: Triple[];
  readonly #indexes = [0, 1, 2].map(() => new Map<Term, Triple[]>());

  constructor(triples: readonly Triple[]) {
    this.#triples = [...new Map(triples.map((triple) => [triple.join(' '), triple])).values()];
    for (const triple of this.#triples) {
      for (const [position, index] of this.#indexes.entries()) appendToGroup(index, triple[position], triple);
    }
  }

  find(pattern: Triple): Triple[] {
    const lists = pattern.map((term, position) =>
      isVariable(term) ? this.#triples : (this.#indexes[position].get(term) ?? []),
    );
    const shortest = lists.reduce((best, list) => (list.length < best.length ? list : best));
    return shortest.filter((triple) =>
      pattern.every((term, position) => isVariable(term) || term === triple[position]),
    );
  }

  getObjects(subject: Term, predicate: Term): Term[] {
    return this.find([subject, predicate, '?object']).map((triple) => triple[2]);
  }
}

/** Triples that are loaded when first needed, and again by the first query that sees another `getVersion()`. */
export function createMemorySource(
  name: string,
  kind: string,
  load: (session: Session) => Promise<readonly Triple[]>,
  getVersion = (): string => '',
): Source {
  let latest: { version: string; graph: Promise<Graph> } | undefined;
  // A query keeps the version that it first read, and so the labels of its blank nodes.
  const graphsByQuery = new WeakMap<AbortSignal, Promise<Graph>>();
  const loadLatest = (session: Session): Promise<Graph> => {
    const version = getVersion();
    if (latest?.version !== version) {
      latest = { version, graph: load(session).then((triples) => new Graph(triples)) };
      latest.graph.catch(() => {
        latest = undefined;
      });
    }
    return latest.graph;
  };
  const getGraph = (session: Session): Promise<Graph> => {
    const graph = graphsByQuery.get(session.signal) ?? loadLatest(session);
    graphsByQuery.set(session.signal, graph);
    return graph;
  };
  return {
    name,
    kind,
    getProfile: () => ({ latencyMs: 0, keysPerRequest: 2048, rowsPerRequest: Infinity }),
    getDialect: () => STANDARD_DIALECT,
    async probe(patterns, session): Promise<Statistics[]> {
      const graph = await getGraph(session);
      return patterns.map((pattern) => {
        const matches = graph.find(pattern);
        return {
          rows: matches.length,
          distinct: pattern.map((_, position) => new Set(matches.map((triple) => triple[position])).size),
        };
      });
    },
    async *match(pattern, keys = [{}], session): RowStream {
      const graph = await getGraph(session);
      yield keys.flatMap((key) => matchTriples(pattern, graph.find(substituteVariables(pattern, key))));
    },
  };
}
