import { getTable } from '../../../catalog/dataset.ts';
import { DOUBLE } from '../../../common/values.ts';
import type { Expression } from '../../../plan/expression.ts';
import { findDomain } from '../planner/domains.ts';
import { type ExpandAtom, matchNotNull, type Variable } from '../planner/pattern.ts';
import type { Expand, Step } from '../planner/steps.ts';
import { ANY_END, PATH_COLUMNS, type PathSpec } from '../runtime/paths.ts';
import { type Domain, getKeyColumn, isSameDomain, type RowSource } from '../storage/structures.ts';
import {
  type Consumer,
  type Frame,
  formatWeight,
  type PipelineContext,
  writeBindings,
  writeRangeLoop,
} from './context.ts';
import { ExpressionCompiler } from './expressions.ts';
import { formatConjunction, formatNotNull, type Operand, type Writer } from './writer.ts';

/** How vertices or edge ids become the integers of a search: as codes of a domain, or through a `ValueMap`. */
class Numbering {
  readonly domain?: Domain;
  readonly #writer: Writer;
  readonly #values?: string;

  constructor(writer: Writer, domain: Domain | undefined) {
    this.#writer = writer;
    this.domain = domain;
    this.#values = domain ? undefined : writer.declareState('run.track(new ValueMap())');
  }

  encode(operand: Operand): string {
    return this.domain
      ? this.#writer.convert(operand, this.domain)
      : `${this.#values}.insert(${this.#writer.convert(operand)})`;
  }

  decode(number: string): Operand {
    return {
      read: () => (this.domain ? number : `${this.#values}.values[${number}]`),
      domain: this.domain,
      isNullable: false,
    };
  }

  formatDecoder(): string {
    return `(number) => ${this.#writer.convert(this.decode('number'))}`;
  }

  formatMap(): string {
    return `run.track(${this.domain ? `new CodeMap(${this.#writer.getCodeBound(this)}, run)` : 'new PairMap()'})`;
  }
}

export function writeExpand(
  context: PipelineContext,
  step: Step & Expand,
  frame: Frame,
  consume: Consumer,
): void {
  const { writer } = context;
  const { atom, isReversed } = step;
  const { edges, outputs, mode, minHops, maxHops = Number.POSITIVE_INFINITY } = atom;
  const [origin, destination] = isReversed ? [atom.end, atom.start] : [atom.start, atom.end];
  const originOperand = frame.scope.get(origin.name) as Operand;
  const boundDestination = frame.scope.get(destination.name);
  const [sourceDomain, targetDomain, idDomain] = edges.outputs.map((output) =>
    findDomain(edges, output, writer.tables.dataset),
  );
  // A path of no hops can start at a value that is not in the edges' domain.
  const hasOneDomain =
    isSameDomain(sourceDomain, targetDomain) &&
    (minHops > 0 || isSameDomain(originOperand.domain, sourceDomain));
  const vertices = new Numbering(writer, hasOneDomain ? sourceDomain : undefined);
  const ids = new Numbering(writer, idDomain);
  const hasLists = outputs.vertices !== undefined || outputs.edges !== undefined;

  const formatNeighbors = (from: number): string =>
    formatStoredNeighbors(writer, atom, from, vertices) ??
    formatComputedNeighbors(context, step, from, vertices, ids);
  const fields = [
    `forward: ${formatNeighbors(Number(isReversed))}`,
    `createVertexMap: () => ${vertices.formatMap()}`,
    ...(boundDestination && mode === 'shortest' && !hasLists
      ? [`backward: ${formatNeighbors(Number(!isReversed))}`]
      : []),
    ...(hasLists ? [`decodeVertex: ${vertices.formatDecoder()}`, `decodeEdge: ${ids.formatDecoder()}`] : []),
  ];
  // With a bound on the hops, a cycle that does not pass through the start could go unnoticed.
  const isForest =
    !hasLists &&
    maxHops === Number.POSITIVE_INFINITY &&
    matchStoredEdges(writer, atom, vertices)?.hasKeyEndpoint === true;
  const spec: PathSpec = { mode, minHops, maxHops, hasLists, isForest };
  const search = writer.declareState(
    `run.track(new PathSearch(${writer.addSpec(spec)}, { ${fields.join(', ')} }, run))`,
  );
  const endpoints = [originOperand, ...(boundDestination ? [boundDestination] : [])];
  writer.writeIf(formatConjunction(endpoints.map(formatNotNull)), () => {
    const [start, end] = endpoints.map((operand) => writer.declare(vertices.encode(operand)));
    writer.writeIf(
      formatConjunction([start, end].map((vertex) => (vertex ? `${vertex} >= 0` : 'true'))),
      () => {
        writer.write(`${search}.search(${start}, ${end ?? ANY_END});`);
        writeRangeLoop(context, step, '0', writer.declare(`${search}.count`), (position) => {
          const bindings = PATH_COLUMNS.map((output, index): [Variable | undefined, Operand] => {
            // Without weights, each edge costs 1.
            const column = output === 'cost' && mode !== 'cheapest' ? PATH_COLUMNS.indexOf('length') : index;
            const read = (): string => `${writer.declareOnce(`${search}.columns[${column}]`)}[${position}]`;
            if (output !== 'end') return [outputs[output], { read, isNullable: false }];
            return [boundDestination ? undefined : destination, vertices.decode(`(${read()} | 0)`)];
          });
          writeBindings(writer, frame, bindings, consume);
        });
      },
    );
  });
}

interface StoredEdges {
  readonly source: RowSource;
  /** The source, the target, and the id or else the target again. */
  readonly columns: readonly string[];
  readonly keyColumn?: string;
  readonly hasKeyEndpoint: boolean;
}

/** Undefined unless the edges are all rows of one table, which an index then lists. */
function matchStoredEdges(
  { tables }: Writer,
  { edges, mode }: ExpandAtom,
  vertices: Numbering,
): StoredEdges | undefined {
  const names = edges.outputs
    .slice(0, 3)
    .map((output) => (output.kind === 'column' ? output.name : undefined));
  const atoms = edges.atoms.filter(
    (atom) => atom.kind !== 'filter' || !names.slice(0, 2).includes(matchNotNull(atom.predicate) ?? ''),
  );
  const [atom] = atoms;
  if (!vertices.domain || mode === 'cheapest' || atoms.length !== 1 || atom.kind !== 'table')
    return undefined;
  const { source, variables } = atom;
  const columnsByName = new Map([...variables].map(([column, { name }]) => [name, column]));
  if (edges.outputs[2].kind === 'literal') names[2] = names[1];
  const columns = names.flatMap((name) => columnsByName.get(name ?? '') ?? []);
  if (columns.length < names.length || columnsByName.size < variables.size) return undefined;
  const keyColumn = source.undirected ? undefined : getKeyColumn(getTable(tables.dataset, source.table));
  return { source, columns, keyColumn, hasKeyEndpoint: columns[0] === keyColumn || columns[1] === keyColumn };
}

function formatStoredNeighbors(
  writer: Writer,
  atom: ExpandAtom,
  from: number,
  vertices: Numbering,
): string | undefined {
  const edges = matchStoredEdges(writer, atom, vertices);
  if (!edges) return undefined;
  const { source, columns, keyColumn } = edges;
  const order = columns[from] === keyColumn ? [] : [columns[from]];
  const arrays = [columns[1 - from], columns[2]].map((column) =>
    writer.tables.addStructure({ kind: 'codes', source, order, column }),
  );
  const offsets = order.map((column) => writer.tables.addStructure({ kind: 'offsets', source, column }));
  return `new StoredNeighbors(${[...arrays, ...offsets].join(', ')})`;
}

function formatComputedNeighbors(
  context: PipelineContext,
  step: Expand,
  from: number,
  vertices: Numbering,
  ids: Numbering,
): string {
  const { writer } = context;
  const { outputs } = step.atom.edges;
  const firstLine = writer.lines.length;
  const { calls } = writer;
  const scope = new Map([[(outputs[from] as Variable).name, vertices.decode('vertex')]]);
  context.writeSteps(from === 0 ? step.forwardSteps : step.backwardSteps, { scope, weights: [] }, (frame) => {
    const expressions = new ExpressionCompiler(writer, frame.scope);
    const weight: Expression =
      outputs[3].type.kind === 'double' ? outputs[3] : { kind: 'cast', operand: outputs[3], type: DOUBLE };
    const edge = [
      vertices.encode(expressions.getOperand(outputs[1 - from])),
      ids.encode(expressions.getOperand(outputs[2])),
      step.atom.mode === 'cheapest' ? expressions.formatValue(weight) : 0,
    ];
    writer.write(
      `for (let copies = ${formatWeight(frame)}; copies > 0; copies--) neighbors.addEdge(${edge.join(', ')});`,
    );
  });
  writer.calls = calls;
  const body = writer.lines.splice(firstLine).filter(Boolean).join('\n');
  return `new ComputedNeighbors(${vertices.formatMap()}, (vertex, neighbors) => {\n${body}\n}, run)`;
}
