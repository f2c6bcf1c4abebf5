import type { StoredColumn, Table } from '../../catalog/dataset.ts';
import { InputError, type Place } from '../../common/errors.ts';
import { formatCountWithNoun } from '../../common/format-count.ts';
import { quoteIdentifier, quoteString } from '../../common/sql-text.ts';
import { compareValues, isNumeric, isSameType } from '../../common/values.ts';
import type { DuckDBSession } from '../../duckdb/session.ts';
import type { NoteCallback } from '../dataset-definition.ts';
import type { EdgeDescriptor } from '../descriptor.ts';
import { formatNumberedScan, formatParquetScan, formatStringList } from '../readers/scan-sql.ts';
import { requireColumn } from '../tables/keys.ts';

const MAX_LABELS = 10_000;

export interface EdgeSet {
  readonly descriptor: EdgeDescriptor;
  readonly table: Table;
  readonly place: Place;
}

export interface Vertices {
  readonly table: Table;
  readonly key: StoredColumn;
}

/** Writes the edge file that `Graph.edgeFile` describes, and returns the labels in order. */
export async function writeEdges(
  session: DuckDBSession,
  vertices: Vertices,
  edgeSets: readonly EdgeSet[],
  file: string,
  addNote: NoteCallback,
): Promise<string[]> {
  await session.run(
    `CREATE OR REPLACE TEMP TABLE vertex AS SELECT key, position, (row_number() OVER (ORDER BY key))::INTEGER AS rank
     FROM (SELECT ${quoteIdentifier(vertices.key.storedName)} AS key, _row::INTEGER AS position
           FROM ${formatNumberedScan(vertices.table.file)})`,
  );
  const distinctLabels = new Set<string>();
  for (const edgeSet of edgeSets)
    for (const label of await readLabels(session, edgeSet)) distinctLabels.add(label);
  const labels = [...distinctLabels].sort(compareValues);
  await session.run(
    `CREATE OR REPLACE TEMP TABLE label AS SELECT unnest(${formatStringList(labels)}::VARCHAR[]) AS name,
       unnest(range(${labels.length}))::INTEGER AS number`,
  );
  const selects: string[] = [];
  for (const [index, edgeSet] of edgeSets.entries()) {
    await resolveEndpoints(session, vertices, edgeSet, `edge${index}`, addNote);
    const fromClause = `FROM edge${index} WHERE label IS NOT NULL AND source IS NOT NULL AND target IS NOT NULL`;
    selects.push(`SELECT label, source, target ${fromClause}`);
    if (edgeSet.descriptor.undirected) selects.push(`SELECT label, target, source ${fromClause}`);
  }
  await session.run(
    `COPY (SELECT label, tail.key AS source, head.key AS target, tail.position AS source_row, head.position AS target_row
           FROM (SELECT DISTINCT * FROM (${selects.join(' UNION ALL ')})) AS edge
           JOIN vertex AS tail ON tail.rank = edge.source JOIN vertex AS head ON head.rank = edge.target
           ORDER BY label, edge.source, edge.target)
     TO ${quoteString(file)} (FORMAT parquet)`,
  );
  await session.run(
    ['vertex', ...edgeSets.map((_, index) => `edge${index}`)].map((name) => `DROP TABLE ${name}`).join(';'),
  );
  return labels;
}

function formatLabelSql({ descriptor: { label, labelColumn }, table, place }: EdgeSet): string {
  if (labelColumn === undefined) return quoteString(label as string);
  return `edges.${quoteIdentifier(requireColumn(table, labelColumn, place).storedName)}::VARCHAR`;
}

async function readLabels(session: DuckDBSession, edgeSet: EdgeSet): Promise<string[]> {
  if (edgeSet.descriptor.label !== undefined) return [edgeSet.descriptor.label];
  const { vectors, rowCount } = await session.fetch(
    `SELECT DISTINCT ${formatLabelSql(edgeSet)} FROM ${formatParquetScan([edgeSet.table.file])} AS edges
     WHERE ${formatLabelSql(edgeSet)} IS NOT NULL LIMIT ${MAX_LABELS + 1}`,
  );
  if (rowCount <= MAX_LABELS) return vectors[0] as string[];
  const reason = `"${edgeSet.descriptor.labelColumn}" has more than ${MAX_LABELS} labels, which is the limit`;
  throw new InputError('too_large', reason, { place: edgeSet.place });
}

/** Creates `temporaryTable` with each edge's label index and the ranks of its endpoints (NULL for a missing vertex). */
async function resolveEndpoints(
  session: DuckDBSession,
  { table: vertexTable, key }: Vertices,
  edgeSet: EdgeSet,
  temporaryTable: string,
  addNote: NoteCallback,
): Promise<void> {
  const { descriptor, table, place } = edgeSet;
  const endpoints = [descriptor.from, descriptor.to].map((name) => requireColumn(table, name, place));
  const [from, to] = endpoints.map(({ storedName }) => `edges.${quoteIdentifier(storedName)}`);
  const formatKeyCondition = (vertex: string, cell: string, { type }: StoredColumn): string => {
    if (isSameType(type, key.type)) return `${vertex}.key = ${cell}`;
    if (!isNumeric(type) || !isNumeric(key.type)) return `${vertex}.key::VARCHAR = ${cell}::VARCHAR`;
    return `${vertex}.key = CASE WHEN ${cell} = trunc(${cell}) THEN TRY_CAST(${cell} AS BIGINT) END`;
  };
  await session.run(
    `CREATE OR REPLACE TEMP TABLE ${temporaryTable} AS
     SELECT label.number AS label, tail.rank AS source, head.rank AS target,
       CASE WHEN tail.rank IS NULL OR head.rank IS NULL THEN concat(${from}, ' -> ', ${to}) END AS dangling
     FROM ${formatParquetScan([table.file])} AS edges LEFT JOIN label ON label.name = ${formatLabelSql(edgeSet)}
     LEFT JOIN vertex AS tail ON ${formatKeyCondition('tail', from, endpoints[0])} LEFT JOIN vertex AS head ON ${formatKeyCondition('head', to, endpoints[1])}
     WHERE ${from} IS NOT NULL AND ${to} IS NOT NULL`,
  );
  const [{ count, example, unlabelled: unlabeledCount }] = await session.records<{
    count: number;
    example: string;
    unlabelled: number;
  }>(
    `SELECT count(dangling) AS count, min(dangling) AS example, count(*) - count(label) AS unlabelled FROM ${temporaryTable}`,
  );
  if (unlabeledCount > 0)
    addNote(`left out ${formatCountWithNoun(unlabeledCount, 'edge')} of "${table.name}" without a label`);
  if (count === 0) return;
  const description = `${formatCountWithNoun(count, 'edge')} of "${table.name}" with an end that is not in "${vertexTable.name}.${key.name}", such as ${example}`;
  if (descriptor.dangling === 'drop') return addNote(`left out ${description}`);
  throw new InputError('dangling_edge', `found ${description}`, {
    place,
    suggestion: 'To leave such edges out, set `dangling: drop` beside `from` and `to`.',
  });
}
