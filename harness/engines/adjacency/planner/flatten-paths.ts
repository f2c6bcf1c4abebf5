import { getGraph, getTable } from '../../../catalog/dataset.ts';
import { INTEGER } from '../../../common/values.ts';
import { hasColumn } from '../../../plan/build.ts';
import {
  collectReferencedColumns,
  createColumnReference,
  createLiteral,
  type Expression,
} from '../../../plan/expression.ts';
import type { ExpandNode, PlanNode, TraversalNode } from '../../../plan/nodes.ts';
import { getColumn } from '../../../plan/walk.ts';
import { getKeyColumn } from '../storage/structures.ts';
import type { AtomBuilder, ColumnBindings } from './atom-builder.ts';
import type { Atom, ExpandAtom, Relation, Variable } from './pattern.ts';
import { type Columns, createNotNull } from './substitution.ts';

/** Appends the atoms of `node`, and returns an expression for each of its columns. */
type NodeFlattener = (node: PlanNode, bindings: ColumnBindings, atoms: Atom[]) => Columns;

export function addExpand(
  node: ExpandNode,
  bindings: ColumnBindings,
  atoms: Atom[],
  builder: AtomBuilder,
  addNode: NodeFlattener,
): Columns {
  const firstAtom = atoms.length;
  const endName = node.schema[node.input.schema.length + node.outputs.indexOf('end')]?.name;
  const findInputColumn = (name: string): string | undefined =>
    hasColumn(node.input, name)
      ? name
      : node.outputs.includes('end') && name === endName
        ? node.end
        : undefined;
  const columns = addNode(node.input, builder.rebind(bindings, findInputColumn, atoms), atoms);
  const start = builder.toVariable(columns.get(node.start) as Expression, atoms, firstAtom);
  const boundEnd =
    node.end === undefined
      ? undefined
      : builder.toVariable(columns.get(node.end) as Expression, atoms, firstAtom);
  const outputBindings =
    boundEnd && node.outputs.includes('end') ? new Map(bindings).set(endName, boundEnd) : bindings;
  const variables = builder.createVariables(node, node.input.schema.length, outputBindings, columns);
  const { end = boundEnd ?? builder.createVariable(start.type), ...outputs } = Object.fromEntries(
    node.outputs.map((output, index) => [output, variables[index]]),
  ) as ExpandAtom['outputs'] & { end?: Variable };

  const edgeAtoms: Atom[] = [];
  const { source, target, id, weight } = node.edgeColumns;
  const endpoints = [source, target].map((name) => builder.createVariable(getColumn(node.edges, name).type));
  const edgeBindings = builder.rebind(
    [
      [source, endpoints[0]],
      [target, endpoints[1]],
    ],
    (name) => name,
    edgeAtoms,
  );
  const edgeColumns = addNode(node.edges, edgeBindings, edgeAtoms);
  const optionalOutputs = [id, weight].map(
    (name) => (name !== undefined && edgeColumns.get(name)) || createLiteral(null, INTEGER),
  );
  const edges = {
    atoms: [
      ...edgeAtoms,
      ...endpoints.map((endpoint): Atom => ({ kind: 'filter', predicate: createNotNull(endpoint) })),
    ],
    outputs: [...endpoints.map(createColumnReference), ...optionalOutputs],
  };
  const { mode, minHops, maxHops } = node;
  atoms.push({ kind: 'expand', start, end, outputs, edges, mode, minHops, maxHops });
  return columns;
}

export function addTraversal(
  node: TraversalNode,
  bindings: ColumnBindings,
  atoms: Atom[],
  builder: AtomBuilder,
  addNode: NodeFlattener,
): Columns {
  const graph = getGraph(builder.dataset, node.graph);
  const source = { table: graph.vertexTable };
  const keyColumn = getKeyColumn(getTable(builder.dataset, source.table));
  const startAtoms: Atom[] = [];
  const startBindings = new Map<string, Variable>();
  if (node.startFrom) {
    const { input, column } = node.startFrom;
    const variable = builder.createVariable(getColumn(input, column).type);
    addNode(input, new Map([[column, variable]]), startAtoms);
    startBindings.set(graph.key, variable);
  }
  const names = collectReferencedColumns(node.startFilter, new Set([keyColumn, ...startBindings.keys()]));
  const startColumns = builder.addTable(source, [...names], startBindings, startAtoms);
  builder.addFilters(node.startFilter, node, startColumns, startAtoms, 0);
  const relation: Relation = {
    kind: 'search',
    node,
    starts: { atoms: startAtoms, outputs: [startColumns.get(keyColumn) as Expression] },
  };
  const columns = builder.addTable(
    source,
    [...new Set([keyColumn, ...node.fields])],
    selectFields(bindings, node),
    atoms,
  );
  const key = columns.get(keyColumn) as Variable;
  const [distance = builder.createVariable(INTEGER)] = builder.createVariables(
    node,
    node.fields.length,
    bindings,
    columns,
  );
  atoms.push({ kind: 'relation', relation, variables: [key, distance] });
  return new Map(node.schema.map(({ name }) => [name, columns.get(name) as Expression]));
}

function selectFields(bindings: ColumnBindings, { fields }: TraversalNode): ColumnBindings {
  return new Map([...bindings].filter(([name]) => fields.includes(name)));
}
