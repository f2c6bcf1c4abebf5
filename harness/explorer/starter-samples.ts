import type { Dataset } from '../catalog/dataset.ts';
import { quoteIdentifier } from '../common/sql-text.ts';
import { formatYaml } from '../common/yaml-text.ts';
import type { PropertyGraph } from '../plan/property-graph.ts';
import type { SampleQuery } from './messages.ts';

const MAX_STARTER_GROUPS = 50;

/** Samples for any dataset: the largest table's row count by a low-cardinality column, and the highest degrees. */
export function createStarterSamples({ tables, propertyGraph }: Dataset): SampleQuery[] {
  const [table] = [...tables.values()]
    .filter(({ isInternal }) => !isInternal)
    .sort((left, right) => right.rowCount - left.rowCount);
  if (!table) return [];
  const column = table.schema.find(
    ({ isHidden, statistics: { distinctCount } }) =>
      !isHidden && distinctCount > 1 && distinctCount <= MAX_STARTER_GROUPS,
  )?.name;
  const description = `The rows of ${table.name}, counted${column ? ` by ${column}` : ''}`;
  const aggregate = {
    group_by: column ? [column] : [],
    functions: [{ func: 'COUNT', column: '*', alias: column === 'row_count' ? 'rows' : 'row_count' }],
  };
  const operations = [{ op_id: `${table.name}_counts`, type: 'AGGREGATE', source: table.name, aggregate }];
  const script = `from ${quoteName(table.name)}\n\n# (grouping, measure, operation)\ncounts = (${column ? quoteName(column) : '()'}, *, count)\n`;
  const key = column && quoteIdentifier(column);
  const statement = `SELECT ${key ? `${key}, ` : ''}count(*)\nFROM ${quoteIdentifier(table.name)}\n${key ? `GROUP BY ${key}\n` : ''}`;
  return [
    {
      group: 'starters',
      id: 'count',
      description,
      text: formatYaml({ query_id: 'count', description, operations }),
    },
    { group: 'starters', id: 'counts', description: `${description}, in HIFUN`, text: script },
    {
      group: 'starters',
      id: 'count-sql',
      description: `${description}, in SQL`,
      language: 'sql',
      text: statement,
    },
    ...createCypherSamples(propertyGraph),
  ];
}

function createCypherSamples({ vertexTables, edgeTables }: PropertyGraph): SampleQuery[] {
  const [edges] = edgeTables;
  const vertices = vertexTables.find(({ table }) => !edges || table === edges.source.vertexTable);
  const [label] = [...(vertices?.labels ?? [])].find(([, predicate]) => !predicate) ?? [];
  if (!vertices) return [];
  const node = label === undefined ? '(a)' : `(a:${quoteName(label, '`')})`;
  const text = edges
    ? `MATCH ${node}-[:${quoteName(edges.type, '`')}]->(b)\nRETURN a, count(b) AS degree\nORDER BY degree DESC\nLIMIT $limit\n`
    : `MATCH ${node}\nRETURN a\nLIMIT $limit\n`;
  const description = `${edges ? `The vertices with the most ${edges.type} edges` : 'Some vertices'}, in Cypher`;
  return [
    { group: 'starters', id: 'vertices', description, language: 'cypher', text, parameters: { limit: '10' } },
  ];
}

function quoteName(name: string, quote = '"'): string {
  return /^[a-z_]\w*$/i.test(name) ? name : quote + name.replaceAll(quote, quote + quote) + quote;
}
