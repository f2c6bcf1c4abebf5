import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { getBatchRows } from '../../harness/common/batch.ts';
import { computeCacheKey } from '../../harness/common/hash.ts';
import { quoteString } from '../../harness/common/sql-text.ts';
import { withSession } from '../../harness/duckdb/session.ts';
import { GENERATORS } from '../../harness/ingest/generators/registry.ts';
import { createScratchDirectory } from '../support/files.ts';

/** Digests of the rows at scale 0.02 and seed 1. A change of the rows requires a new generator version. */
const EXPECTED_DIGESTS = {
  social: { version: 1, rows: '0e95368be1bc108fc0d30970' },
  road: { version: 1, rows: '5cff7516e9645bfe7254f3d0' },
  commerce: { version: 1, rows: '009a3e35f6112b7379ec8a1f' },
  wordnet: { version: 1, rows: 'a3bf464f4a1c138a13188044' },
};

async function generateDataset(name: string, scale: number, { seed = 1, threads = 2 } = {}) {
  const directory = createScratchDirectory();
  const generator = await GENERATORS[name]();
  await generator.generate(directory, { scale, seed }, { resources: { threads, memoryBytes: 2 ** 29 } });
  return directory;
}

function queryRows(directory: string, sql: string) {
  return withSession(async (session) => {
    for (const file of readdirSync(directory)) {
      await session.run(`CREATE VIEW "${file.split('.')[0]}" AS FROM ${quoteString(join(directory, file))}`);
    }
    return getBatchRows(await session.fetch(sql));
  });
}

/** Hashes the values of every table in row order. */
async function computeDigest(directory: string) {
  const selects = readdirSync(directory).map((file) => {
    const source = `read_parquet(${quoteString(join(directory, file))}, file_row_number = true)`;
    return `SELECT '${file}', sum(md5_number_lower(line::VARCHAR)) FROM ${source} AS line`;
  });
  return computeCacheKey(await queryRows(directory, `${selects.join(' UNION ALL ')} ORDER BY 1`));
}

describe('generators', () => {
  for (const [name, expected] of Object.entries(EXPECTED_DIGESTS)) {
    it(`${name} gives the same rows on every machine, and different rows for another seed`, async () => {
      const { version } = await GENERATORS[name]();
      assert.deepEqual({ version, rows: await computeDigest(await generateDataset(name, 0.02)) }, expected);
      assert.notEqual(await computeDigest(await generateDataset(name, 0.02, { seed: 2 })), expected.rows);
    });

    it(`${name} refuses a scale out of range`, async () => {
      for (const scale of [0, -1, 1001, Number.NaN]) {
        await assert.rejects(generateDataset(name, scale), /must be from 0.001 to 1000/);
      }
    });
  }

  it('says which data is synthetic, and credits Princeton', async () => {
    const getProvenance = async (name: string, scale: number) =>
      (await GENERATORS[name]()).getProvenance({ scale, seed: 1 });
    for (const name of ['social', 'road', 'commerce'])
      assert.match(await getProvenance(name, 1), /^Synthetic/);
    assert.match(await getProvenance('wordnet', 0.5), /a part of WordNet.*Princeton/);
    assert.match(await getProvenance('wordnet', 10), /the whole of WordNet.*Princeton/);
  });

  it('does not depend on the number of threads, on tables of several row groups', async () => {
    const [singleThreaded, multiThreaded] = [
      await generateDataset('commerce', 2, { threads: 1 }),
      await generateDataset('commerce', 2, { threads: 4 }),
    ];
    assert.equal(await computeDigest(singleThreaded), await computeDigest(multiThreaded));
  });

  it('gives the social network 200,000 edges, hubs and triangles', async () => {
    const [[edges, skew, triangles]] = await queryRows(
      await generateDataset('social', 1),
      `SELECT 2 * (SELECT count(*) FROM friendship) + (SELECT count(*) FROM follow),
        (SELECT max(degree) / avg(degree) FROM (SELECT count(*) AS degree FROM follow GROUP BY followed_id)),
        (SELECT count(*) FROM friendship a JOIN friendship b ON b.person_id = a.friend_id
          JOIN friendship c ON c.person_id = a.person_id AND c.friend_id = b.friend_id)`,
    );
    assert.ok(Math.abs(Number(edges) - 200_000) < 2000, `${edges} edges`);
    assert.ok(Number(skew) > 50, `the top degree is ${skew} times the mean`);
    assert.ok(Number(triangles) > 2000, `${triangles} triangles`);
  });

  it('generates streets between adjacent junctions only, so that the diameter is high', async () => {
    const lengths = await queryRows(
      await generateDataset('road', 0.1),
      `SELECT DISTINCT kind, abs(a.x - b.x) + abs(a.y - b.y)
       FROM segment JOIN junction a ON a.id = from_id JOIN junction b ON b.id = to_id ORDER BY 1`,
    );
    assert.deepEqual(lengths, [
      ['HIGHWAY', 8],
      ['STREET', 1],
    ]);
  });

  it('contains all of WordNet 3.1 at scale 1', async () => {
    const directory = await generateDataset('wordnet', 1);
    const counts = `SELECT (SELECT count(*) FROM synset), (SELECT count(*) FROM sense), count(DISTINCT kind), count(*) - count(kind) FROM pointer`;
    assert.deepEqual(await queryRows(directory, counts), [[117_791, 207_235, 26, 0]]);
    const dog = await queryRows(
      directory,
      `SELECT broader.name, lexicon.name FROM word
        JOIN sense ON word_id = word.id AND sense_number = 1
        JOIN pointer ON source_id = synset_id AND kind = 'HYPERNYM'
        JOIN synset broader ON broader.id = target_id AND part_of_speech = 'noun'
        JOIN lexicon ON lexicon.id = lexicon_id
       WHERE lemma = 'dog' ORDER BY 1`,
    );
    assert.deepEqual(dog, [
      ['canine', 'noun.animal'],
      ['domestic animal', 'noun.animal'],
    ]);
  });

  it('keeps every label, and every path to the root, in a sample of WordNet', async () => {
    const [[synsets, labels, roots]] = await queryRows(
      await generateDataset('wordnet', 0.02),
      `SELECT (SELECT count(*) FROM synset), (SELECT count(DISTINCT kind) FROM pointer), string_agg(name)
       FROM synset WHERE part_of_speech = 'noun'
        AND id NOT IN (SELECT source_id FROM pointer WHERE kind LIKE '%HYPERNYM')`,
    );
    assert.ok(Math.abs(Number(synsets) - 0.02 * 117_791) < 20, `${synsets} synsets`);
    assert.deepEqual([labels, roots], [26, 'entity']);
  });
});
