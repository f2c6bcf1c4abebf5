import { type Dataset, type Graph, getTable, type Table } from '../../catalog/dataset.ts';

const MAX_PER_KIND = 4;
const COUNT = { func: 'COUNT', column: '*', alias: 'row_count' };

/**
 * Creates traversal templates for the graphs, and range filter templates for the largest tables, each with variants.
 */
export function createStarterTemplates(dataset: Dataset): object[] {
  const tables = [...dataset.tables.values()]
    .filter(({ rowCount }) => rowCount > 0)
    .sort((left, right) => right.rowCount - left.rowCount);
  const graphs = [...dataset.graphs.values()].filter(({ labels }) => labels.length > 0);
  return [
    ...graphs.slice(0, MAX_PER_KIND).map((graph) => createTraversalTemplate(graph, dataset)),
    ...tables.slice(0, MAX_PER_KIND).map(createRangeTemplate),
  ].map((template, index) => ({ ...template, id: `${template.id}-${index + 1}` }));
}

interface Template {
  readonly id: string;
  readonly [key: string]: unknown;
}

function createCountOperation(source: string, groups: readonly string[] = []): object {
  return { op_id: '_counts', type: 'AGGREGATE', source, aggregate: { group_by: groups, functions: [COUNT] } };
}

function createJoinOperation(source: string, key: string, table: string, column: string): object {
  return {
    op_id: '_joined',
    type: 'JOIN',
    source,
    join: { right_source: table, left_key: key, right_key: column },
  };
}

function createTraversalTemplate({ name, key, vertexTable }: Graph, dataset: Dataset): Template {
  const [referenceJoin] = [...dataset.tables.values()].flatMap((table) =>
    table.references
      .filter(({ targetTable, targetColumn }) => targetTable === vertexTable && targetColumn === key)
      .map(({ column }) => createJoinOperation('_near', key, table.name, column)),
  );
  const traversal = {
    start_vertex_filter: { column: key, operator: 'IN', value: '$vertices' },
    // Labels from a `labelColumn` are user data, which must not reach a kit through the templates.
    edge_label: '*',
    direction: 'BOTH',
    max_hops: '$hops',
  };
  return {
    id: `near-${getTable(dataset, vertexTable).storedName}`,
    description: `Vertices of ${name} within some hops of some others`,
    sweep: { starts: [1, 30], hops: [1, 2, 3] },
    draw: { vertices: { vertices: name, count: '$starts' } },
    operations: [{ op_id: '_near', type: 'TRAVERSAL', source: name, traversal }],
    followed_by: {
      listed: [{ op_id: '_listed', type: 'MAP', source: '_near', fields: [key] }],
      counted: [createCountOperation('_near')],
      ...(referenceJoin
        ? { joined: [referenceJoin], grouped: [referenceJoin, createCountOperation('_joined', [key])] }
        : {}),
    },
  };
}

function createRangeTemplate({ name, storedName, schema, references }: Table): Template {
  const columnsByDistinctCount = schema
    .filter((column) => column.name !== COUNT.alias)
    .toSorted((left, right) => right.statistics.distinctCount - left.statistics.distinctCount);
  const [rangeColumn = schema[0]] = columnsByDistinctCount;
  const groupColumn = columnsByDistinctCount.findLast(({ statistics }) => statistics.distinctCount > 1);
  const [reference] = references;
  return {
    id: `range-${storedName}`,
    description: `Rows of ${name} in a range of ${rangeColumn.name}`,
    sweep: { share: [0.001, 0.05, 0.5] },
    draw: { bounds: { range: `${name}.${rangeColumn.name}`, share: '$share' } },
    operations: [
      {
        op_id: '_kept',
        type: 'FILTER',
        source: name,
        predicate: { column: rangeColumn.name, operator: 'BETWEEN', value: '$bounds' },
      },
    ],
    followed_by: {
      grouped: [createCountOperation('_kept', groupColumn ? [groupColumn.name] : [])],
      ...(reference
        ? {
            joined: [
              createJoinOperation('_kept', reference.column, reference.targetTable, reference.targetColumn),
            ],
          }
        : {}),
    },
  };
}
