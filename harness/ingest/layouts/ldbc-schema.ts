import { DATE, INTEGER, STRING, TIMESTAMP, type ValueType } from '../../common/values.ts';

export interface LdbcColumn {
  readonly name: string;
  readonly type: ValueType;
  /** Its headers in the generators' layouts, in lower case. A repeated header ends in `#2`. */
  readonly headers: readonly string[];
  /** The table whose `id` this column references. */
  readonly target?: string;
  /** The entities that store this column as (owner, value) rows, in layouts that omit it from the table's files. */
  readonly separateEntities?: readonly string[];
  /** Whether the rows of `separateEntities` are (value, owner). */
  readonly isOwnerLast?: boolean;
}

export interface LdbcTable {
  readonly name: string;
  /** The names of its files or directory, in lower case. */
  readonly entities: readonly string[];
  readonly columns: readonly LdbcColumn[];
  readonly primaryKey: readonly string[];
}

function defineColumn(name: string, type: ValueType = STRING, ...headers: readonly string[]): LdbcColumn {
  return { name, type, headers: [name.toLowerCase(), ...headers] };
}

/** `headers` and `separateEntities` are space-separated lists. */
function defineForeignKey(
  name: string,
  target: string,
  headers: string,
  separateEntities?: string,
): LdbcColumn {
  const entities = separateEntities?.split(' ');
  // LDBC's converter names a merged key after its relationship: `hasCreator_Person` for `Post_hasCreator_Person`.
  const relationships = entities?.map((entityName) => entityName.replace(/^[a-z]+_/, '')) ?? [];
  return {
    ...defineColumn(name, INTEGER, ...headers.split(' '), ...relationships),
    target,
    separateEntities: entities,
  };
}

function defineEntityTable(name: string, ...columns: readonly LdbcColumn[]): LdbcTable {
  return { name, entities: [name], columns: [defineColumn('id', INTEGER), ...columns], primaryKey: ['id'] };
}

function defineRelationshipTable(
  name: string,
  entities: string,
  ...columns: readonly LdbcColumn[]
): LdbcTable {
  return {
    name,
    entities: entities.split(' '),
    columns,
    primaryKey: columns.slice(0, 2).map((endpoint) => endpoint.name),
  };
}

const defineIdColumn = (table: string): LdbcColumn => defineForeignKey(`${table}Id`, table, `${table}.id`);

const CREATION_DATE = defineColumn('creationDate', TIMESTAMP, 'joindate');
const CLIENT_COLUMNS = [CREATION_DATE, defineColumn('locationIP'), defineColumn('browserUsed')];
const NAME_AND_URL = [defineColumn('name'), defineColumn('url')];

function defineMessageColumns(kind: string): LdbcColumn[] {
  const locationEntities = `${kind}_islocatedin_country ${kind}_islocatedin_place`;
  return [
    defineColumn('content'),
    defineColumn('length', INTEGER),
    defineForeignKey('creatorId', 'person', 'creatorpersonid creator', `${kind}_hascreator_person`),
    ...(kind === 'post'
      ? [
          {
            ...defineForeignKey(
              'forumId',
              'forum',
              'containerforumid forum.id forum_containerof',
              'forum_containerof_post',
            ),
            isOwnerLast: true,
          },
        ]
      : []),
    defineForeignKey('countryId', 'place', 'locationcountryid place country', locationEntities),
  ];
}

/** The tables of LDBC SNB, and where each layout of the Hadoop and Spark generators keeps their columns. */
export const LDBC_TABLES: readonly LdbcTable[] = [
  defineEntityTable(
    'person',
    ...['firstName', 'lastName', 'gender'].map((name) => defineColumn(name)),
    defineColumn('birthday', DATE),
    ...CLIENT_COLUMNS,
    defineForeignKey(
      'cityId',
      'place',
      'locationcityid place city',
      'person_islocatedin_city person_islocatedin_place',
    ),
    {
      ...defineColumn('language', STRING, 'speaks'),
      separateEntities: ['person_speaks_language', 'person_speaks'],
    },
    { ...defineColumn('email'), separateEntities: ['person_email_emailaddress', 'person_email'] },
  ),
  defineEntityTable(
    'forum',
    defineColumn('title'),
    CREATION_DATE,
    defineForeignKey('moderatorId', 'person', 'moderatorpersonid moderator', 'forum_hasmoderator_person'),
  ),
  defineEntityTable(
    'post',
    defineColumn('imageFile'),
    ...CLIENT_COLUMNS,
    defineColumn('language'),
    ...defineMessageColumns('post'),
  ),
  defineEntityTable(
    'comment',
    ...CLIENT_COLUMNS,
    ...defineMessageColumns('comment'),
    defineForeignKey('parentPostId', 'post', 'replyofpost', 'comment_replyof_post'),
    defineForeignKey('parentCommentId', 'comment', 'replyofcomment', 'comment_replyof_comment'),
  ),
  defineEntityTable(
    'place',
    ...NAME_AND_URL,
    defineColumn('type', STRING, ':label'),
    defineForeignKey('partOfId', 'place', 'partofplaceid ispartof', 'place_ispartof_place'),
  ),
  defineEntityTable(
    'organisation',
    defineColumn('type', STRING, ':label'),
    ...NAME_AND_URL,
    defineForeignKey('placeId', 'place', 'locationplaceid place', 'organisation_islocatedin_place'),
  ),
  defineEntityTable(
    'tag',
    ...NAME_AND_URL,
    defineForeignKey('tagClassId', 'tagclass', 'typetagclassid hastype', 'tag_hastype_tagclass'),
  ),
  defineEntityTable(
    'tagclass',
    ...NAME_AND_URL,
    defineForeignKey(
      'parentId',
      'tagclass',
      'subclassoftagclassid issubclassof',
      'tagclass_issubclassof_tagclass',
    ),
  ),
  defineRelationshipTable(
    'knows',
    'person_knows_person',
    defineForeignKey('person1Id', 'person', 'person.id'),
    defineForeignKey('person2Id', 'person', 'person.id#2'),
    CREATION_DATE,
  ),
  defineRelationshipTable(
    'forum_member',
    'forum_hasmember_person',
    defineIdColumn('forum'),
    defineIdColumn('person'),
    CREATION_DATE,
  ),
  ...['forum', 'post', 'comment'].map((kind) =>
    defineRelationshipTable(`${kind}_tag`, `${kind}_hastag_tag`, defineIdColumn(kind), defineIdColumn('tag')),
  ),
  defineRelationshipTable(
    'interest',
    'person_hasinterest_tag',
    defineIdColumn('person'),
    defineIdColumn('tag'),
  ),
  ...['post', 'comment'].map((kind) =>
    defineRelationshipTable(
      `${kind}_like`,
      `person_likes_${kind}`,
      defineIdColumn('person'),
      defineIdColumn(kind),
      CREATION_DATE,
    ),
  ),
  defineRelationshipTable(
    'study_at',
    'person_studyat_university person_studyat_organisation',
    defineIdColumn('person'),
    defineForeignKey('universityId', 'organisation', 'organisation.id'),
    defineColumn('classYear', INTEGER),
  ),
  defineRelationshipTable(
    'work_at',
    'person_workat_company person_workat_organisation',
    defineIdColumn('person'),
    defineForeignKey('companyId', 'organisation', 'organisation.id'),
    defineColumn('workFrom', INTEGER),
  ),
].map((table) =>
  // Only ids and friendships are unique by the specification.
  table.primaryKey.length === 1 || table.name === 'knows' ? table : { ...table, primaryKey: [] },
);

/** A post's and a comment's id may be equal, so a message's key is twice the id, plus one for a comment. */
export const MESSAGE_SQL = `
  SELECT 2 * id AS id, 'post' AS kind, id AS sourceId, creationDate, locationIP, browserUsed, content, length,
    creatorId, countryId, forumId, NULL::BIGINT AS parentId, imageFile, language FROM post
  UNION ALL
  SELECT 2 * id + 1, 'comment', id, creationDate, locationIP, browserUsed, content, length,
    creatorId, countryId, NULL, coalesce(2 * parentPostId, 2 * parentCommentId + 1), NULL, NULL FROM comment`;

export const MESSAGE_TAG_SQL = `
  SELECT 2 * postId AS messageId, tagId FROM post_tag
  UNION ALL
  SELECT 2 * commentId + 1, tagId FROM comment_tag`;

export const MESSAGE_LIKE_SQL = `
  SELECT personId, 2 * postId AS messageId, creationDate FROM post_like
  UNION ALL
  SELECT personId, 2 * commentId + 1, creationDate FROM comment_like`;
