import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { getTable } from '../../harness/catalog/dataset.ts';
import { jsonRowsOf } from '../../harness/common/batch.ts';
import { quoteString } from '../../harness/common/sql-text.ts';
import { withSession } from '../../harness/duckdb/session.ts';
import { queriesOf } from '../../harness/frontend/query.ts';
import { openDataset } from '../../harness/ingest/open-dataset.ts';
import { createDatasetFeed } from '../../harness/modes/continuous/dataset-feed.ts';
import { followFeed } from '../../harness/modes/continuous/follow.ts';
import { watch } from '../../harness/modes/continuous/open-watcher.ts';
import { buildQuery, filter, pick, type Step, traverse } from '../engines/suite/build-query.ts';
import { createScratchDirectory, describeExternal, resolveExternalDataPath } from '../support/files.ts';

const TIMESTAMP = '2012-01-01T00:00:00.000+00:00';
const parseSteps = (steps: Step[]) =>
  queriesOf(steps.map((step, index) => ({ ...buildQuery(step), query_id: `q${index}` })));

async function computeFinalAnswers(directory: string, steps: Step[]) {
  const feed = await createDatasetFeed(await openDataset(directory), await parseSteps(steps), {
    updates: directory,
  });
  assert.equal((await followFeed(feed)).error, undefined);
  return feed.watcher.snapshot().map((batch) => jsonRowsOf(batch).sort());
}

function createSmallNetwork() {
  const person = 'id|firstName|lastName|gender|birthday|locationIP|browserUsed|LocationCityId|language|email';
  const post =
    'id|imageFile|locationIP|browserUsed|language|content|length|CreatorPersonId|ContainerForumId|LocationCountryId';
  const comment =
    'id|locationIP|browserUsed|content|length|CreatorPersonId|LocationCountryId|ParentPostId|ParentCommentId';
  const entities: Record<string, string[]> = {
    'initial_snapshot/dynamic/Person': [
      person,
      ...[1, 2, 3].map((id) => `${id}|A|B|male|1990-01-01|ip|b|1|en|a@b`),
    ],
    'initial_snapshot/dynamic/Person_knows_Person': ['Person1Id|Person2Id', '1|2', '1|3'],
    'initial_snapshot/dynamic/Forum': [
      'id|title|ModeratorPersonId',
      '1|Wall of A B|1',
      '2|Group for X in Y|1',
    ],
    'initial_snapshot/dynamic/Post': [
      post,
      '1|f|ip|b|en|on the wall|1|2|1|1',
      '2|f|ip|b|en|in the group|1|2|2|1',
    ],
    'initial_snapshot/dynamic/Comment': [
      comment,
      '1|ip|b|c|1|3|1|1|',
      '2|ip|b|c|1|1|1|2|',
      '3|ip|b|c|1|3|1||2',
      '4|ip|b|c|1|3|1|2|',
    ],
    'initial_snapshot/dynamic/Person_likes_Comment': ['PersonId|CommentId', '2|3', '2|4', '3|4'],
    'inserts/dynamic/Person_knows_Person/batch_id=2012-12-01': ['Person1Id|Person2Id', '2|3'],
    'deletes/dynamic/Person_likes_Comment/batch_id=2012-12-01': ['PersonId|CommentId', '3|4'],
    'deletes/dynamic/Person/batch_id=2012-12-02': ['id', '1'],
  };
  const files = Object.entries(entities).map(([directory, [header, ...rows]]) => [
    `${directory}/part-0.csv`,
    [
      `${directory.startsWith('deletes') ? 'deletionDate' : 'creationDate'}|${header}`,
      ...rows.map((row) => `${TIMESTAMP}|${row}`),
      '',
    ].join('\n'),
  ]);
  return createScratchDirectory(Object.fromEntries(files));
}

describe("LDBC's batches", () => {
  it("cascade a person's deletion to their wall, messages and replies, but not their group", async () => {
    const friends = traverse('snb', {
      start_vertex_filter: { column: 'id', value: 2 },
      edge_label: 'KNOWS',
      direction: 'OUT',
      max_hops: 1,
    });
    const directory = createSmallNetwork();
    assert.deepEqual(
      await computeFinalAnswers(directory, [
        pick('forum', 'id', 'moderatorId'),
        pick('message', 'id', 'parentId'),
        friends,
      ]),
      [
        [[2, null]],
        [
          [4, null],
          [9, 4],
        ],
        [[2], [3]],
      ],
    );
    assert.deepEqual(await computeFinalAnswers(directory, [pick('comment_like', 'personId', 'commentId')]), [
      [[2, 4]],
    ]);
  });

  it('are refused on a resumed run if a day gained a file after it was applied', async () => {
    const directory = createSmallNetwork();
    const checkpoint = join(createScratchDirectory(), 'state');
    const resume = async () => {
      const queries = await parseSteps([filter('knows')]);
      const feed = await createDatasetFeed(await openDataset(directory), queries, { updates: directory });
      return (await followFeed(feed, { checkpoint })).error?.code;
    };
    assert.deepEqual([await resume(), await resume()], [undefined, undefined]);
    writeFileSync(
      join(directory, 'inserts/dynamic/Person_knows_Person/batch_id=2012-12-01/part-1.csv'),
      `creationDate|Person1Id|Person2Id\n${TIMESTAMP}|3|1\n`,
    );
    assert.equal(await resume(), 'changed_stream');
  });

  it('see the message table that the catalog derives', async () => {
    const dataset = await openDataset(createSmallNetwork());
    const [maintained] = (await watch(dataset, await parseSteps([filter('message')]))).snapshot();
    const stored = await withSession((session) =>
      session.fetch(
        `SELECT * EXCLUDE (imageFile, language) FROM ${quoteString(getTable(dataset, 'message').file)}`,
      ),
    );
    assert.deepEqual(jsonRowsOf(maintained).sort(), jsonRowsOf(stored).sort());
  });
});

describeExternal("the generator's own batches", () => {
  it("keep the tables of messages' tags and likes equal to those of posts and comments", async () => {
    const steps = ['tag', 'like'].flatMap((kind) =>
      ['message', 'post', 'comment'].map((owner) => pick(`${owner}_${kind}`, `${owner}Id`)),
    );
    const answers = await computeFinalAnswers(
      resolveExternalDataPath('data', 'ldbc', 'spark-parquet'),
      steps,
    );
    for (const [messages, posts, comments] of [answers.slice(0, 3), answers.slice(3)]) {
      const keys = [
        ...posts.map(([id]) => [2 * Number(id)]),
        ...comments.map(([id]) => [2 * Number(id) + 1]),
      ];
      assert.ok(keys.length > 0);
      assert.deepEqual(messages, keys.sort());
    }
  });

  it('end on the same rows in every layout, with no reference left dangling', async () => {
    const steps = [pick('person', 'id'), pick('message', 'id', 'creatorId', 'parentId'), filter('knows')];
    const [first, ...others] = await Promise.all(
      ['spark-csv-merged', 'spark-gzip-projected', 'spark-parquet'].map((layout) =>
        computeFinalAnswers(resolveExternalDataPath('data', 'ldbc', layout), steps),
      ),
    );
    for (const other of others) assert.deepEqual(other, first);
    const [persons, messages] = first.map((rows) => new Set(rows.map(([id]) => id)));
    assert.ok(
      first[1].every(
        ([, creator, parent]) => persons.has(creator) && (parent === null || messages.has(parent)),
      ),
    );
    assert.ok(
      first[2].length > 83 && first[2].every(([one, other]) => persons.has(one) && persons.has(other)),
    );
  });
});
