import { type Dataset, getStoredColumn, getTable } from '../../../catalog/dataset.ts';
import type { EdgeTable, VertexTable } from '../../../plan/property-graph.ts';
import type { Operand, RandomChoices } from './choices.ts';

interface Vertex {
  readonly name: string;
  readonly table: VertexTable;
  readonly properties: readonly Operand[];
}

/** An edge table as seen from one of its endpoints. */
interface Step {
  readonly edges: EdgeTable;
  readonly isOutgoing: boolean;
  readonly targetTable: string;
}

const MAX_EDGE_COUNT = 5;

function quoteName(name: string): string {
  return `\`${name.replaceAll('`', '``')}\``;
}

/** A connected pattern with filters and a count, a grouping or a top-k. Undefined if the graph has no edges. */
export function generateCypher(dataset: Dataset, choices: RandomChoices): string | undefined {
  const edges = choices.drawBySize(
    dataset.propertyGraph.edgeTables,
    ({ table }) => getTable(dataset, table).rowCount,
  );
  if (!edges) return undefined;
  return new PatternGenerator(dataset, choices).generate(
    (choices.drawBoolean(0.5) ? edges.source : edges.target).vertexTable,
  );
}

class PatternGenerator {
  readonly #dataset: Dataset;
  readonly #choices: RandomChoices;
  readonly #vertices: Vertex[] = [];
  #vertexCount = 0;

  constructor(dataset: Dataset, choices: RandomChoices) {
    this.#dataset = dataset;
    this.#choices = choices;
  }

  generate(startTable: string): string {
    const choices = this.#choices;
    const start = this.#addVertex(startTable);
    const key = start.properties.find(({ column }) => column.name === start.table.key);
    const keyLiteral = key && choices.drawBoolean(0.4) ? choices.drawLiteral(key.column) : undefined;
    const predicates = keyLiteral === undefined ? [] : [`${key?.text} = ${keyLiteral}`];
    const paths: string[] = [];
    for (let count = choices.drawInteger(1, MAX_EDGE_COUNT); count > 0; count--) {
      const source = choices.drawBoolean(0.6)
        ? this.#vertices[this.#vertices.length - 1]
        : this.#drawVertex();
      paths.push(
        this.#extend(source, keyLiteral !== undefined && source === start && choices.drawBoolean(0.5)),
      );
    }
    const cycle = paths.length > 1 && choices.drawBoolean(0.5) ? this.#closeCycle() : undefined;
    if (cycle && choices.drawBoolean(0.7)) paths.push(cycle);
    else if (cycle) predicates.push(`NOT ${cycle}`);
    for (let count = choices.drawInteger(0, 2); count > 0; count--) {
      const predicate = choices.drawPredicate(
        this.#drawVertex().properties,
        (text, part) => `${text} CONTAINS '${part}'`,
      );
      if (predicate) predicates.push(predicate);
    }
    const clauses = [`MATCH ${paths.join(', ')}`];
    if (predicates.length > 0) clauses.push(`WHERE ${predicates.join(' AND ')}`);
    if (choices.drawBoolean(0.15)) {
      const { name } = this.#drawVertex();
      clauses.push(`WITH DISTINCT ${name}`);
      this.#vertices.splice(0, Infinity, ...this.#vertices.filter((vertex) => vertex.name === name));
      clauses.push(`MATCH ${this.#extend(this.#vertices[0], false)}`);
    }
    if (choices.drawBoolean(0.2)) clauses.push(`OPTIONAL MATCH ${this.#extend(this.#drawVertex(), false)}`);
    return [...clauses, this.#formatReturn()].join('\n');
  }

  /** Every sort is on all output columns, so that a limit has one correct answer. */
  #formatReturn(): string {
    const choices = this.#choices;
    const [first, second] = [0, 1].map(() => choices.drawItem(this.#drawVertex().properties)?.text);
    if (!first || !second || choices.drawBoolean(0.3)) return 'RETURN count(*) AS n';
    const order = 'ORDER BY y DESC, x LIMIT 20';
    if (choices.drawBoolean(0.3)) return `RETURN ${first} AS x, ${second} AS y ${order}`;
    if (choices.drawBoolean(0.15))
      return `WITH ${first} AS x, collect(DISTINCT ${second}) AS items UNWIND items AS item RETURN x, count(*) AS y ${order}`;
    return `RETURN ${first} AS x, ${choices.drawBoolean(0.3) ? `count(DISTINCT ${second})` : 'count(*)'} AS y ${order}`;
  }

  #drawVertex(): Vertex {
    return this.#choices.drawItem(this.#vertices) as Vertex;
  }

  #addVertex(tableName: string): Vertex {
    const table = this.#dataset.propertyGraph.vertexTables.find(
      (item) => item.table === tableName,
    ) as VertexTable;
    const name = `v${this.#vertexCount++}`;
    const properties = [...table.properties].flatMap(([property, expression]): Operand[] =>
      expression.kind === 'column' && expression.type.kind !== 'list'
        ? [
            {
              text: `${name}.${quoteName(property)}`,
              column: getStoredColumn(getTable(this.#dataset, tableName), expression.name),
            },
          ]
        : [],
    );
    const vertex = { name, table, properties };
    this.#vertices.push(vertex);
    return vertex;
  }

  #listSteps({ table }: Vertex): Step[] {
    return this.#dataset.propertyGraph.edgeTables.flatMap((edges) => [
      ...(edges.source.vertexTable === table.table
        ? [{ edges, isOutgoing: true, targetTable: edges.target.vertexTable }]
        : []),
      ...(edges.target.vertexTable === table.table
        ? [{ edges, isOutgoing: false, targetTable: edges.source.vertexTable }]
        : []),
    ]);
  }

  #extend(source: Vertex, allowsVariableLength: boolean): string {
    const choices = this.#choices;
    const step = choices.drawBySize(
      this.#listSteps(source),
      ({ edges }) => getTable(this.#dataset, edges.table).rowCount,
    ) as Step;
    const isVariable = allowsVariableLength && step.targetTable === source.table.table;
    return this.#formatEdge(
      source,
      step,
      this.#addVertex(step.targetTable),
      isVariable ? `*1..${choices.drawInteger(2, 3)}` : '',
    );
  }

  /** An edge from the last vertex to an earlier one that is not the previous vertex. */
  #closeCycle(): string | undefined {
    const source = this.#vertices[this.#vertices.length - 1];
    const options = this.#listSteps(source).flatMap((step) =>
      this.#vertices
        .slice(0, -2)
        .flatMap((target) => (target.table.table === step.targetTable ? [{ step, target }] : [])),
    );
    const option = this.#choices.drawItem(options);
    return option && this.#formatEdge(source, option.step, option.target, '');
  }

  #formatEdge(source: Vertex, { edges, isOutgoing }: Step, target: Vertex, length: string): string {
    const formatVertex = ({ name, table }: Vertex): string => {
      const label = [...table.labels].find(([, predicate]) => !predicate)?.[0];
      return label === undefined ? `(${name})` : `(${name}:${quoteName(label)})`;
    };
    const isUndirected = source.table === target.table && this.#choices.drawBoolean(0.4);
    const [left, right] = isUndirected ? ['-', '-'] : isOutgoing ? ['-', '->'] : ['<-', '-'];
    return `${formatVertex(source)}${left}[:${quoteName(edges.type)}${length}]${right}${formatVertex(target)}`;
  }
}
