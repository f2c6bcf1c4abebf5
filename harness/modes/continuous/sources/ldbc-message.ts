import { bindQuery, queriesOf } from '../../../frontend/query.ts';
import { MESSAGE_LIKE_SQL, MESSAGE_SQL, MESSAGE_TAG_SQL } from '../../../ingest/layouts/ldbc-schema.ts';
import { pruneColumns } from '../../../optimizer/rules/column-pruning.ts';
import type { DatasetSchema, TableSchema } from '../../../plan/dataset-schema.ts';
import type { PlanNode } from '../../../plan/nodes.ts';
import { listNodes } from '../../../plan/walk.ts';

/** By source table, the expression of each column that is not the source's column of the same name. */
type Branches = Readonly<Record<string, Readonly<Record<string, string>>>>;

const formatNull = (column: string): string => `CASE WHEN id != id THEN ${column} END`;

const BRANCHES = new Map<string, Branches>([
  [
    MESSAGE_SQL,
    {
      post: { id: '2 * id', kind: "'post'", sourceId: 'id', parentId: formatNull('id') },
      comment: {
        id: '2 * id + 1',
        kind: "'comment'",
        sourceId: 'id',
        forumId: formatNull('id'),
        parentId: 'coalesce(2 * parentPostId, 2 * parentCommentId + 1)',
        imageFile: formatNull("''"),
        language: formatNull("''"),
      },
    },
  ],
  [
    MESSAGE_TAG_SQL,
    { post_tag: { messageId: '2 * postId' }, comment_tag: { messageId: '2 * commentId + 1' } },
  ],
  [
    MESSAGE_LIKE_SQL,
    { post_like: { messageId: '2 * postId' }, comment_like: { messageId: '2 * commentId + 1' } },
  ],
]);

/**
 * A table that LDBC's layout derives by `sql` as a plan over the tables of posts and comments, so that it follows their
 * updates. It has a hidden column only if one of `consumers` reads it. Undefined for any other derived table.
 */
export async function createLdbcTablePlan(
  dataset: DatasetSchema,
  table: string,
  sql: string,
  consumers: readonly PlanNode[],
): Promise<PlanNode | undefined> {
  const branches = BRANCHES.get(sql);
  if (!branches) return undefined;
  const scannedColumns = consumers
    .flatMap((plan) => listNodes(plan))
    .flatMap((node) =>
      node.kind === 'scan' && node.table === table ? node.schema.map(({ name }) => name) : [],
    );
  const columns = (dataset.tables.get(table) as TableSchema).schema
    .filter(({ name, isHidden }) => !isHidden || scannedColumns.includes(name))
    .map(({ name }) => name);
  // A MAP cannot compute a column under a name that its source has.
  const fields = columns.map((name) => `new_${name}`);
  const projections = Object.entries(branches).map(([source, expressions]) => ({
    op_id: `${source}s`,
    type: 'MAP',
    source,
    compute: Object.fromEntries(columns.map((name, index) => [fields[index], expressions[name] ?? name])),
    fields,
  }));
  const rename = Object.fromEntries(columns.map((name, index) => [fields[index], name]));
  const operations = [
    ...projections,
    {
      op_id: 'both',
      type: 'UNION',
      source: projections[0].op_id,
      union: { sources: [projections[1].op_id] },
    },
    { op_id: 'rows', type: 'MAP', source: 'both', rename },
  ];
  const [query] = await queriesOf({ query_id: table, operations });
  return pruneColumns(bindQuery(query, dataset));
}
