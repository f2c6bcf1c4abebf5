import assert from 'node:assert/strict';
import { chmodSync, existsSync, readFileSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { globSync } from 'tinyglobby';
import { ensureCachedDirectory, isCached } from '../../harness/common/cached-directory.ts';
import { getCodeDigest } from '../../harness/common/code-digest.ts';
import { getFileFingerprint } from '../../harness/common/file-fingerprint.ts';
import { ensurePrivateCache } from '../../harness/common/private-cache.ts';
import { connect, openDataset, queriesOf } from '../../harness/index.ts';
import { createScratchDirectory } from '../support/files.ts';

function useCacheDirectory(directory = join(createScratchDirectory(), 'cache')) {
  process.env.HIFUN_CACHE = directory;
  return directory;
}

/** Keeps the size and the modification time. */
function flipByte(file: string) {
  const { atime, mtime } = statSync(file);
  const content = readFileSync(file);
  content[content.length >> 1] ^= 1;
  writeFileSync(file, content);
  utimesSync(file, atime, mtime);
}

const getMode = (path: string) => statSync(path).mode & 0o7777;

describe('the cache', () => {
  const sharedCache = process.env.HIFUN_CACHE;
  afterEach(() => useCacheDirectory(sharedCache));

  for (const byteCount of [100, 3_000_000]) {
    it(`rebuilds a file of ${byteCount} bytes in which one bit changed`, async () => {
      const content = Buffer.alloc(byteCount, 7);
      const directory = join(createScratchDirectory(), 'entry');
      const build = (temporaryDirectory: string) => writeFile(join(temporaryDirectory, 'rows'), content);
      await ensureCachedDirectory(directory, build);
      await setTimeout(30);
      assert.equal(await isCached(directory), true);
      flipByte(join(directory, 'rows'));
      assert.equal(await isCached(directory), false);
      await ensureCachedDirectory(directory, build);
      assert.ok(readFileSync(join(directory, 'rows')).equals(content));
    });
  }

  it('rebuilds a store beside which a write-ahead log was left', async () => {
    const directory = join(createScratchDirectory(), 'entry');
    const build = (temporaryDirectory: string) => writeFile(join(temporaryDirectory, 'store'), 'rows');
    await ensureCachedDirectory(directory, build);
    writeFileSync(join(directory, 'store.wal'), 'changes');
    await ensureCachedDirectory(directory, build);
    assert.deepEqual([existsSync(join(directory, 'store.wal')), await isCached(directory)], [false, true]);
  });

  it('finds damage that changed no timestamp, once the last verification has expired', async () => {
    const directory = join(createScratchDirectory(), 'entry');
    await ensureCachedDirectory(directory, (path) => writeFile(join(path, 'rows'), Buffer.alloc(1_000_000)));
    flipByte(join(directory, 'rows'));
    const { crc32 } = JSON.parse(readFileSync(join(directory, 'sealed.json'), 'utf8'));
    const state = `${crc32.rows} ${getFileFingerprint(join(directory, 'rows'))}`;
    const isCachedAfter = (ageMs: number) => {
      const verifications = { rows: { state, timeMs: Date.now() - ageMs } };
      writeFileSync(join(directory, '.verified.json'), JSON.stringify(verifications));
      return isCached(directory);
    };
    assert.deepEqual([await isCachedAfter(0), await isCachedAfter(25 * 3600_000)], [true, false]);
  });

  describe('of a dataset', () => {
    const createProject = () =>
      createScratchDirectory({
        'person.csv': `id,age\n${Array.from({ length: 30 }, (_, id) => `${id},${id}\n`).join('')}`,
        'knows.csv': `a,b\n${Array.from({ length: 29 }, (_, id) => `${id},${id + 1}\n`).join('')}`,
        'dataset.yaml': `
          tables: {person: {path: person.csv, primaryKey: id}, knows: {path: knows.csv}}
          graphs: {g: {vertices: {table: person, key: id}, edges: [{table: knows, from: a, to: b, label: KNOWS}]}}`,
      });

    async function computeAgeSum(dataset, engine: string) {
      const traversal = {
        start_vertex_filter: { column: 'id', value: 3 },
        edge_label: 'KNOWS',
        direction: 'OUT',
        max_hops: 4,
      };
      const [query] = await queriesOf({
        query_id: 'q',
        operations: [
          {
            op_id: 't',
            type: 'TRAVERSAL',
            source: 'g',
            traversal: { ...traversal, return_fields: ['id', 'age'] },
          },
          {
            op_id: 's',
            type: 'AGGREGATE',
            source: 't',
            aggregate: { functions: [{ func: 'SUM', column: 'age' }] },
          },
        ],
      });
      const client = await connect(dataset, { engine });
      try {
        return (await client.query(query)).rows[0][0];
      } finally {
        await client.close();
      }
    }

    for (const engine of ['adjacency', 'duckdb', 'ladybug']) {
      it(`gives the same answer on ${engine} after any of its files is damaged`, async () => {
        const [cache, project] = [useCacheDirectory(), createProject()];
        await setTimeout(30);
        const expected = await computeAgeSum(await openDataset(project), engine);
        assert.equal(expected, 25);
        for (const section of ['datasets', 'tables', 'graphs', 'memos']) {
          const files = globSync(`${section}/**`, { cwd: cache, absolute: true, ignore: ['**/sealed.json'] });
          assert.ok(files.length > 0, section);
          for (const file of files) writeFileSync(file, readFileSync(file).fill(0, statSync(file).size >> 3));
          assert.equal(await computeAgeSum(await openDataset(project), engine), expected, section);
        }
      });
    }

    it('stores nothing that was built from a file damaged after the dataset was opened', async () => {
      useCacheDirectory();
      const project = createProject();
      const dataset = await openDataset(project);
      flipByte(dataset.tables.get('person').file);
      await assert.rejects(computeAgeSum(dataset, 'adjacency'), { code: 'damaged_cache' });
      assert.equal(await computeAgeSum(await openDataset(project), 'adjacency'), 25);
    });

    it('is private when it is created, and becomes private if it was not', async () => {
      const [cache, project] = [useCacheDirectory(), createProject()];
      await openDataset(project);
      assert.equal(getMode(cache), 0o700);
      chmodSync(cache, 0o755);
      await openDataset(project);
      assert.equal(getMode(cache), 0o700);
    });
  });

  it('keeps the mode of a directory that holds other files, and restricts its own sections', () => {
    const cache = useCacheDirectory(createScratchDirectory({ 'notes.txt': '', 'tables/entry': '' }));
    chmodSync(cache, 0o755);
    ensurePrivateCache();
    assert.deepEqual(
      [cache, join(cache, 'tables'), join(cache, 'memos')].map(getMode),
      [0o755, 0o700, 0o700],
    );
  });

  it('is left as it is with HIFUN_CACHE_SHARED', () => {
    const cache = useCacheDirectory();
    process.env.HIFUN_CACHE_SHARED = '1';
    ensurePrivateCache();
    delete process.env.HIFUN_CACHE_SHARED;
    assert.equal(existsSync(cache), false);
  });
});

describe('a code digest', () => {
  const MODULES = {
    'root.ts': `import { a } from './a.ts';\nimport type {\n  T,\n} from './types.ts';\nawait import('./lazy/b.ts');`,
    'a.ts': `export { c } from './lazy/c.ts';`,
    'lazy/b.ts': `import { a } from '../a.ts';`,
    'lazy/c.ts': '',
    'types.ts': '',
    'unrelated.ts': '',
  };
  const computeDigest = (changes = {}) =>
    getCodeDigest(pathToFileURL(join(createScratchDirectory({ ...MODULES, ...changes }), 'root.ts')).href);

  it('changes with exactly the modules that run', () => {
    const affectingModules = Object.entries(MODULES).filter(
      ([file, text]) => computeDigest({ [file]: `${text}\n// edited` }) !== computeDigest(),
    );
    assert.deepEqual(
      affectingModules.map(([file]) => file),
      ['root.ts', 'a.ts', 'lazy/b.ts', 'lazy/c.ts'],
    );
  });
});
