import { createSeededRandom } from '../../../harness/common/random.ts';
import { createRandomGraph, type DrawInteger, type Graph, type Vertex } from './graph.ts';
import { type Binding, type EdgePattern, matchPaths, type PathPattern, TooManyMatches } from './matcher.ts';

export interface PatternQuery {
  text: string;
  /** The expected rows, in no order. */
  rows: (number | null)[][];
}

interface Predicate {
  text: string;
  /** Whether it is true, as opposed to false or NULL. */
  test(binding: Binding): boolean;
}

const MAX_ROWS = 3000;

/** A seeded graph, and Cypher queries on it with their answers from the brute-force matcher. */
export function generatePatternQueries(seed: number, count: number) {
  const random = createSeededRandom('patterns', seed);
  const draw: DrawInteger = (limit) => Math.floor(random() * limit);
  const graph = createRandomGraph(draw);
  const queries: PatternQuery[] = [];
  while (queries.length < count) {
    try {
      const query = new QueryGenerator(graph, draw).generate();
      if (query.rows.length > 0 || draw(8) === 0) queries.push(query);
    } catch (error) {
      if (!(error instanceof TooManyMatches)) throw error;
    }
  }
  return { descriptor: graph.descriptor, queries };
}

function formatPath({ name, nodes, edges, selector }: PathPattern) {
  const formatEdge = ({ types, direction, minHops, maxHops }: EdgePattern) => {
    const hops =
      minHops === 1 && maxHops === 1 ? '' : `*${minHops}..${Number.isFinite(maxHops) ? maxHops : ''}`;
    const detail = `[${types.length > 0 ? `:${types.join('|')}` : ''}${hops}]`;
    return direction === '<-' ? `<-${detail}-` : `-${detail}${direction}`;
  };
  const chain = nodes
    .map(
      ({ name, label }, index) =>
        `${index ? formatEdge(edges[index - 1]) : ''}(${name.startsWith('_') ? '' : name}${label ? `:${label}` : ''})`,
    )
    .join('');
  return `${name ? `${name} = ` : ''}${selector ? `${selector}(${chain})` : chain}`;
}

function removeDuplicates<Row>(rows: Row[]) {
  return [...new Map(rows.map((row) => [JSON.stringify(row), row])).values()];
}

/** Generates a query clause by clause, and evaluates each on the way. */
class QueryGenerator {
  readonly #graph: Graph;
  readonly #draw: DrawInteger;
  readonly #clauses: string[] = [];
  #bindings: Binding[] = [{}];
  #nodeNames: string[] = [];
  #pathNames: string[] = [];
  #nameCount = 0;

  constructor(graph: Graph, draw: DrawInteger) {
    this.#graph = graph;
    this.#draw = draw;
  }

  generate(): PatternQuery {
    this.#addMatch(false);
    for (let remaining = this.#draw(3); remaining > 0; remaining--) {
      if (this.#draw(3) === 0) this.#addWith();
      this.#addMatch(this.#draw(2) === 0);
    }
    return this.#addReturn();
  }

  #choose<Item>(items: readonly Item[]) {
    return items[this.#draw(items.length)];
  }

  #createName(prefix: string) {
    return `${prefix}${this.#nameCount++}`;
  }

  /** A name that starts with `_` is printed as an anonymous node. */
  #createPath(canDeclare: boolean, minEdges: number): PathPattern {
    const edges = Array.from(
      { length: minEdges + this.#choose([0, 1, 1, 2].slice(0, 4 - 2 * minEdges)) },
      (): EdgePattern => {
        const [minHops, maxHops] = this.#draw(3)
          ? [1, 1]
          : this.#choose([
              [0, 1],
              [0, 2],
              [1, 2],
              [2, 2],
              [1, 3],
              [1, 4],
              [2, 3],
              [0, Infinity],
              [1, Infinity],
            ]);
        const types = this.#choose([
          ['R'],
          ['R'],
          ['S'],
          ['PARENT'],
          ['PARENT'],
          ['R', 'S'],
          ['S', 'PARENT'],
          [],
        ]);
        return { types, direction: this.#choose(['->', '<-', '-'] as const), minHops, maxHops };
      },
    );
    const nodes = Array.from({ length: edges.length + 1 }, (_, index) => {
      const label = this.#choose([undefined, undefined, undefined, 'Item', 'Item', 'Item', 'A', 'B', 'Site']);
      if (this.#nodeNames.length > 0 && this.#draw(index ? 4 : 5) < (index ? 1 : 4))
        return { name: this.#choose(this.#nodeNames), label };
      if (!canDeclare || (index > 0 && this.#draw(4) === 0)) return { name: this.#createName('_'), label };
      this.#nodeNames.push(this.#createName('n'));
      return { name: this.#nodeNames.at(-1) as string, label };
    });
    return { nodes, edges };
  }

  #createPredicate(): Predicate {
    const [left, right] = [this.#choose(this.#nodeNames), this.#choose(this.#nodeNames)];
    const getWeight = (binding: Binding, name: string) =>
      (binding[name] as Vertex | null)?.weight ?? Number.NaN;
    const bound = this.#draw(4);
    switch (this.#draw(6)) {
      case 0:
      case 1:
        return {
          text: `${left} <> ${right}`,
          test: (binding) => !!binding[left] && !!binding[right] && binding[left] !== binding[right],
        };
      case 2:
        return {
          text: `${left}.weight < ${right}.weight`,
          test: (binding) => getWeight(binding, left) < getWeight(binding, right),
        };
      case 3:
        return {
          text: `${left}.uid = ${bound}`,
          test: (binding) => (binding[left] as Vertex | null)?.uid === bound,
        };
      default: {
        const path = this.#createPath(false, 1);
        const count = (binding: Binding) => matchPaths(this.#graph, [path], [binding])[0].length;
        const text = formatPath(path);
        return this.#choose<Predicate>([
          { text, test: (binding) => count(binding) > 0 },
          { text: `NOT ${text}`, test: (binding) => count(binding) === 0 },
          {
            text: `(${text} OR ${left}.weight = ${bound})`,
            test: (binding) => count(binding) > 0 || getWeight(binding, left) === bound,
          },
          { text: `COUNT { ${text} } <= ${bound}`, test: (binding) => count(binding) <= bound },
        ]);
      }
    }
  }

  #addMatch(isOptional: boolean) {
    const declaredNames = new Set([...this.#nodeNames, ...this.#pathNames]);
    const paths = Array.from({ length: this.#choose([1, 1, 2]) }, () => this.#createPath(true, 0));
    for (const path of paths) {
      if (this.#draw(5)) continue;
      path.name = this.#createName('p');
      this.#pathNames.push(path.name);
      if (path.edges.length === 1 && path.edges[0].minHops <= 1)
        path.selector = this.#choose([undefined, 'shortestPath', 'allShortestPaths'] as const);
    }
    const predicates = Array.from({ length: this.#choose([0, 0, 1, 1, 2]) }, () => this.#createPredicate());
    const where = predicates.length > 0 ? ` WHERE ${predicates.map(({ text }) => text).join(' AND ')}` : '';
    this.#clauses.push(`${isOptional ? 'OPTIONAL ' : ''}MATCH ${paths.map(formatPath).join(', ')}${where}`);
    const nulls = Object.fromEntries(
      [...this.#nodeNames, ...this.#pathNames]
        .filter((name) => !declaredNames.has(name))
        .map((name) => [name, null]),
    );
    const matches = matchPaths(this.#graph, paths, this.#bindings);
    if (matches.flat().length > MAX_ROWS) throw new TooManyMatches();
    this.#bindings = this.#bindings.flatMap((binding, index) => {
      const accepted = matches[index].filter((match) => predicates.every(({ test }) => test(match)));
      return accepted.length === 0 && isOptional ? [{ ...binding, ...nulls }] : accepted;
    });
  }

  #addWith() {
    const [name, ...keys] = [...new Set([this.#choose(this.#nodeNames), this.#choose(this.#nodeNames)])];
    this.#nodeNames = [name, ...keys];
    this.#pathNames = [];
    const rows = this.#bindings.map((binding) =>
      Object.fromEntries(this.#nodeNames.map((key) => [key, binding[key]])),
    );
    const list = this.#createName('list');
    const distinct = this.#choose(['', 'DISTINCT ']);
    const collect = `WITH ${[...keys, `collect(${distinct}${name}) AS ${list}`].join(', ')}`;
    const nonNullRows = rows.filter((row) => row[name]);
    const [text, bindings] = this.#choose<[string, Binding[]]>([
      [`WITH DISTINCT ${this.#nodeNames.join(', ')}`, removeDuplicates(rows)],
      [`${collect} UNWIND ${list} AS ${name}`, distinct ? removeDuplicates(nonNullRows) : nonNullRows],
      [`${collect} MATCH (${name}) WHERE ${name} IN ${list}`, removeDuplicates(nonNullRows)],
    ]);
    this.#clauses.push(text);
    this.#bindings = bindings;
  }

  #addReturn(): PatternQuery {
    const names = [...this.#nodeNames, ...this.#pathNames].filter((_, index) => index === 0 || this.#draw(3));
    const items = names.map((name) => (name.startsWith('p') ? `length(${name})` : `${name}.uid`));
    const rows = this.#bindings.map((binding) =>
      names.map((name) => {
        const value = binding[name];
        return typeof value === 'object' ? (value?.uid ?? null) : value;
      }),
    );
    const [text, answer] = this.#choose<[string, PatternQuery['rows']]>([
      [`RETURN ${items.join(', ')}`, rows],
      [`RETURN DISTINCT ${items.join(', ')}`, removeDuplicates(rows)],
      [
        `RETURN count(*), count(${items.at(-1)})`,
        rows.length > 0 ? [[rows.length, rows.filter((row) => row.at(-1) !== null).length]] : [[0, 0]],
      ],
    ]);
    return { text: [...this.#clauses, text].join('\n'), rows: answer };
  }
}
