import { LDBC_TABLES } from './ldbc-schema.ts';

/** The columns that every layout writes, then the groups that only merged or composite layouts add. */
type ColumnGroups = readonly [required: string, ...optional: string[]];

const COMMENT_KEYS = 'creatorId countryId parentPostId parentCommentId';
const POST_KEYS = 'creatorId forumId countryId';

const STATIC_ENTITIES: Record<string, ColumnGroups> = {
  organisation: ['id type name url', 'placeId'],
  place: ['id name url type', 'partOfId'],
  tag: ['id name url', 'tagClassId'],
  tagclass: ['id name url', 'parentId'],
};

const SPARK_ENTITIES: Record<string, ColumnGroups> = {
  person: [
    'creationDate id firstName lastName gender birthday locationIP browserUsed',
    'cityId',
    'language email',
  ],
  forum: ['creationDate id title', 'moderatorId'],
  post: ['creationDate id imageFile locationIP browserUsed language content length', POST_KEYS],
  comment: ['creationDate id locationIP browserUsed content length', COMMENT_KEYS],
};

const HADOOP_ENTITIES: Record<string, ColumnGroups> = {
  person: [
    'id firstName lastName gender birthday creationDate locationIP browserUsed',
    'cityId',
    'language email',
  ],
  forum: ['id title creationDate', 'moderatorId'],
  post: ['id imageFile creationDate locationIP browserUsed language content length', POST_KEYS],
  comment: ['id creationDate locationIP browserUsed content length', COMMENT_KEYS],
};

/**
 * The column orders in which a generator writes `entity`, for files without a header. No two have the same
 * length, so a row's cell count selects one.
 */
export function listColumnOrders(entity: string, isHadoop: boolean): string[][] {
  if (entity in STATIC_ENTITIES) return expandGroups(STATIC_ENTITIES[entity]);
  if (entity in SPARK_ENTITIES) {
    if (isHadoop) return expandGroups(HADOOP_ENTITIES[entity]);
    const orders = expandGroups(SPARK_ENTITIES[entity]);
    return [['deletionDate', 'id'], ...orders, ...listRawOrders(orders[orders.length - 1])];
  }
  const table = LDBC_TABLES.find(({ entities }) => entities.includes(entity));
  const names = table?.columns.map(({ name }) => name) ?? ['start', 'end'];
  if (isHadoop) return [names];
  const namesWithCreationDate = ['creationDate', ...names.filter((name) => name !== 'creationDate')];
  return table
    ? [namesWithCreationDate, ...listRawOrders(namesWithCreationDate)]
    : [names, namesWithCreationDate];
}

function expandGroups([required, ...optional]: ColumnGroups): string[][] {
  const orders = [required];
  for (const group of optional) orders.push(...orders.map((order) => `${order} ${group}`));
  return orders.map((order) => order.split(' '));
}

function listRawOrders([creationDate, ...rest]: readonly string[]): string[][] {
  return [
    [creationDate, 'deletionDate', ...rest],
    [creationDate, 'deletionDate', 'explicitlyDeleted', ...rest],
  ];
}
