// Runs the SQL in a copy of LDBC's repositories on DuckDB, as an independent source of answers.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { jsonRowsOf } from '../../harness/common/batch.ts';
import { DuckDBSession } from '../../harness/duckdb/session.ts';

export type Suite = 'lsqb' | 'interactive' | 'bi';

export function readPublishedText(path: string) {
  return readFileSync(join(process.env.HIFUN_TEST_LDBC as string, path), 'utf8');
}

/** Removes Umbra's hints, and the keys, which only slow the load. */
function readScript(path: string) {
  return readPublishedText(path)
    .replace(/--.*/g, '')
    .replace(/with \(storage = paged\)|FORCEORDER|ALTER TABLE.*|,\s*PRIMARY KEY \(.*\)|primary key/gi, '')
    .replaceAll('timestamp with time zone', 'timestamp');
}

/** Loads `directory`, which is in the Spark generator's BI layout, into one schema for each suite. */
export async function openPublishedDatabase(directory: string) {
  const session = await DuckDBSession.open();
  const read = (entity: string) => `read_parquet('${directory}/initial_snapshot/*/${entity}/*.parquet')`;
  const copy = (entities: string) =>
    entities.split(' ').map((entity) => `INSERT INTO ${entity} BY NAME FROM ${read(entity)}`);
  const statements = [
    'CREATE SCHEMA bi; USE bi',
    readScript('ldbc_snb_bi/umbra/ddl/schema-composite-merged-fk.sql'),
    ...copy('Organisation Place Tag TagClass Comment Forum Forum_hasMember_Person Forum_hasTag_Tag'),
    ...copy('Person_hasInterest_Tag Person_knows_Person Person_studyAt_University Person_workAt_Company'),
    `INSERT INTO Person BY NAME SELECT * RENAME (language AS speaks) FROM ${read('Person')}`,
    'INSERT INTO Person_knows_Person SELECT creationDate, Person2Id, Person1Id FROM Person_knows_Person',
    `INSERT INTO Message BY NAME SELECT * RENAME (id AS MessageId, language AS RootPostLanguage), id AS RootPostId FROM ${read('Post')}`,
    ...['Post', 'Comment'].flatMap((kind) => [
      `INSERT INTO Message_hasTag_Tag SELECT creationDate, ${kind}Id, TagId FROM ${read(`${kind}_hasTag_Tag`)}`,
      `INSERT INTO Person_likes_Message SELECT creationDate, PersonId, ${kind}Id FROM ${read(`Person_likes_${kind}`)}`,
    ]),
    ...['maintain-views', 'create-static-materialized-views', 'precomp/bi-4', 'precomp/bi-6'].map((name) =>
      readScript(`ldbc_snb_bi/umbra/dml/${name}.sql`),
    ),
    'CREATE SCHEMA interactive; USE interactive',
    ...['Message', 'Message_hasTag_Tag', 'Person_likes_Message'].map(
      (table) => `CREATE VIEW ${table} AS SELECT * RENAME (MessageId AS id) FROM bi.${table}`,
    ),
    'CREATE SCHEMA lsqb; USE lsqb',
    readScript('lsqb/sql/schema.sql'),
    ...Object.entries({
      Country: 'id, PartOfContinentId FROM bi.Country',
      City: 'id, PartOfCountryId FROM bi.City',
      Tag: 'id, TypeTagClassId FROM bi.Tag',
      TagClass: 'id, SubclassOfTagClassId FROM bi.TagClass',
      Forum: 'id, coalesce(ModeratorPersonId, -1) FROM bi.Forum',
      Person: 'id, LocationCityId FROM bi.Person',
      Comment: `id, CreatorPersonId, LocationCountryId, ParentPostId, ParentCommentId FROM ${read('Comment')}`,
      Post: `id, CreatorPersonId, ContainerForumId, LocationCountryId FROM ${read('Post')}`,
      Person_knows_Person: 'Person1Id, Person2Id FROM bi.Person_knows_Person',
    }).map(([table, selection]) => `INSERT INTO ${table} SELECT ${selection}`),
    ...'Comment_hasTag_Tag Post_hasTag_Tag Forum_hasMember_Person Person_hasInterest_Tag Person_likes_Comment Person_likes_Post'
      .split(' ')
      .map((entity) => `INSERT INTO ${entity} BY NAME SELECT * EXCLUDE (creationDate) FROM ${read(entity)}`),
    readScript('lsqb/sql/views.sql'),
  ];
  for (const statement of statements) await session.run(statement);
  return session;
}

function formatLiteral(value: unknown): string {
  if (Array.isArray(value)) return `(${value.map(formatLiteral).join(', ')})`;
  if (typeof value !== 'string') return String(value);
  return `${/^\d{4}-\d\d-\d\dT/.test(value) ? 'TIMESTAMP ' : ''}'${value.replaceAll("'", "''")}'`;
}

export async function runPublishedSql(
  session: DuckDBSession,
  suite: Suite,
  path: string,
  parameters: Record<string, unknown>,
) {
  // As in Umbra, `/` truncates integers, and `float` is a double.
  await session.run(`SET search_path = '${suite},bi'; SET integer_division = true`);
  const sql = readPublishedText(path)
    .replace(/\/\*[\s\S]*?\*\/|--.*/g, '')
    .replace(/(?<![:\w]):(\w+)/g, (_, name) => formatLiteral(parameters[name]));
  const rows = jsonRowsOf(await session.fetch(sql.replace(/::float\b/g, '::double')));
  // This text has its two columns in the opposite order to the Cypher.
  return path.endsWith('short-4.sql') ? rows.map((row) => row.toReversed()) : rows;
}

/** The parameter set number `index` of each query, drawn so that most answers have rows. */
export async function drawParameters(session: DuckDBSession, index: number) {
  await session.run("SET search_path = 'bi'");
  const draw = async (selection: string, rank = index) => {
    const [row] = await session.records(
      `SELECT ${selection} ORDER BY count(*) DESC, 1 LIMIT 1 OFFSET ${rank}`,
    );
    return Object.values(row)[0];
  };
  const drawPerson = (rank: number) => draw('Person1Id FROM Person_knows_Person GROUP BY 1', rank);
  const countries =
    'Country.name FROM Person JOIN City ON City.id = LocationCityId JOIN Country ON Country.id = PartOfCountryId GROUP BY 1';
  const tags = 'name FROM Tag JOIN Message_hasTag_Tag ON id = TagId GROUP BY 1';
  const personId = await drawPerson(40 + 130 * index);
  const otherPersonId = await drawPerson(1100 - 200 * index);
  const [country, otherCountry] = [await draw(countries), await draw(countries, index + 1)];
  const tag = await draw(tags, 5 + 10 * index);
  const tagClass = await draw(
    'TagClass.name FROM Tag JOIN TagClass ON TagClass.id = TypeTagClassId GROUP BY 1',
    1 + index,
  );
  const messageId = await draw(
    `ParentMessageId FROM Message WHERE ParentMessageId ${index % 2 ? '<>' : '='} RootPostId GROUP BY 1`,
  );
  const firstName = await draw('firstName FROM Person GROUP BY 1');
  const busiestDay = await draw(
    `strftime(Message.creationDate, '%Y-%m-%dT00:00:00') FROM Message JOIN Message_hasTag_Tag USING (MessageId)
    JOIN Tag ON id = TagId WHERE name = ${formatLiteral(tag)} GROUP BY 1`,
    0,
  );
  const getDate = (days: number) => new Date(Date.UTC(2012, index, 1 + days)).toISOString().slice(0, 19);
  const [startDate, endDate] = [getDate(0), getDate(150)];
  const window = { startDate, endDate };
  const interactive = [
    { personId, firstName },
    { personId, maxDate: endDate },
    { personId, countryXName: country, countryYName: otherCountry, ...window, durationDays: 150 },
    { personId, startDate, endDate: getDate(30), durationDays: 30 },
    { personId, minDate: endDate },
    { personId, tagName: tag },
    { personId },
    { personId },
    { personId, maxDate: endDate },
    { personId, month: 12 - 5 * (index % 3) },
    { personId, countryName: country, workFromYear: 2010 - index },
    { personId, tagClassName: tagClass },
    { person1Id: personId, person2Id: otherPersonId },
  ];
  const bi = {
    1: { datetime: endDate },
    2: { date: startDate, tagClass },
    3: { tagClass, country },
    4: { date: startDate },
    5: { tag },
    6: { tag },
    7: { tag },
    8: { tag, ...window },
    9: { startDate, endDate: getDate(20) },
    11: { country, startDate, endDate: getDate(300) },
    12: {
      startDate,
      lengthThreshold: 20 + 60 * index,
      languages: index % 2 ? ['en', 'zh'] : ['es', 'ar', 'en'],
    },
    13: { country, endDate },
    14: { country1: country, country2: otherCountry },
    16: { tagA: tag, dateA: busiestDay, tagB: tag, dateB: busiestDay, maxKnowsLimit: 4 + index },
    17: { tag, delta: 4 + 4 * index },
    18: { tag },
  };
  return Object.fromEntries([
    ...Array.from({ length: 9 }, (_, query) => [`q${query + 1}`, {}]),
    ...Array.from({ length: 7 }, (_, query) => [
      `interactive-short-${query + 1}`,
      query < 3 ? { personId } : { messageId },
    ]),
    ...interactive.map((parameters, query) => [`interactive-complex-${query + 1}`, parameters]),
    ...Object.entries(bi).map(([query, parameters]) => [`bi-${query}`, parameters]),
  ]) as Record<string, Record<string, unknown>>;
}

/** The files of a query that `drawParameters` names. */
export function locatePublishedQuery(name: string): { suite: Suite; cypher: string; sql: string } {
  if (name.startsWith('q'))
    return { suite: 'lsqb', cypher: `lsqb/cypher/${name}.cypher`, sql: `lsqb/sql/${name}.sql` };
  const [suite, repository, directory] = name.startsWith('bi')
    ? (['bi', 'ldbc_snb_bi', 'neo4j'] as const)
    : (['interactive', 'ldbc_snb_interactive_v2_impls', 'cypher'] as const);
  return {
    suite,
    cypher: `${repository}/${directory}/queries/${name}.cypher`,
    sql: `${repository}/umbra/queries/${name}.sql`,
  };
}

/** Removes what the two languages' texts leave open: the order and types of list elements, and a double's last digits. */
export function normalizeRows(rows: readonly (readonly unknown[])[]) {
  const normalize = (value: unknown): string | null => {
    if (Array.isArray(value)) return value.length > 0 ? value.map(normalize).sort().join() : null;
    if (typeof value === 'boolean' || (typeof value === 'number' && !Number.isInteger(value)))
      return String(Number(Number(value).toPrecision(9)));
    return value === null ? null : String(value);
  };
  return rows.map((row) => row.map(normalize));
}
