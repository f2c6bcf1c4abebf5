import { type Dataset, getStoredColumn, type Table } from '../../catalog/dataset.ts';
import type { PlanNode, UndirectedNode } from '../../plan/nodes.ts';
import { getColumnSql, type Select, type StatementBuilder } from './select.ts';
import { createName, createRelation } from './syntax.ts';

export function compileScan(table: Table, names: Iterable<string>, statement: StatementBuilder): Select {
  const alias = statement.createAlias('t');
  const columns = new Map(
    [...names].map((name) => [name, createName(`${alias}.${getStoredColumn(table, name).storedName}`)]),
  );
  return { columns, from: createRelation(table.storedName, alias), where: [] };
}

/** Whether `node` only reads tables. Repeating it is then cheaper than materializing it, as each use skips other rows. */
export function isTableRead(node: PlanNode): boolean {
  if (node.kind === 'union') return node.inputs.every(isTableRead);
  const isRowWise = node.kind === 'filter' || node.kind === 'project' || node.kind === 'undirected';
  return isRowWise ? isTableRead(node.input) : node.kind === 'scan';
}

/** Reads the edges from a stored table of both directions, if there is one. An engine has no statistics on a union. */
export function readUndirectedTable(
  { input, source, target }: UndirectedNode,
  compile: (node: PlanNode) => Select,
  dataset: Dataset,
  { dialect }: StatementBuilder,
): Select | undefined {
  if (!dialect.findUndirectedTable || !isTableRead(input)) return undefined;
  const edges = compile(input);
  const { from } = edges;
  if (!('source' in from) || typeof from.source !== 'string') return undefined;
  const storedNames = [source, target].flatMap((name) => {
    const column = getColumnSql(edges, name);
    return typeof column === 'object' && column?.kind === 'name' ? column.parts.slice(1) : [];
  });
  const table = dialect.findUndirectedTable(dataset, from.source, storedNames);
  if (table === undefined) return undefined;
  const columns = new Map(edges.columns)
    .set(source, createName(`${from.alias}._source`))
    .set(target, createName(`${from.alias}._target`));
  return { ...edges, columns, from: createRelation(table, from.alias) };
}
