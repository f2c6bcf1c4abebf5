import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createSeededRandom } from '../../harness/common/random.ts';
import { withSession } from '../../harness/duckdb/session.ts';
import { AJOSC_FILES, type AjoscFiles, createAjoscFeed } from '../../harness/modes/continuous/ajosc-feed.ts';
import {
  type FollowOptions,
  followFeed,
  type OutputListener,
} from '../../harness/modes/continuous/follow.ts';
import { createScratchDirectory, describeExternal, resolveExternalDataPath } from '../support/files.ts';
import { parseJsonLines, runHifun } from '../support/hifun.ts';

const TRIANGLE: AjoscFiles = {
  schema: 'edge 3 id src dst\nother 1 id\n',
  query: '1\nedge\n3\n0 edge\n1 edge\n2 edge\n\n0 dst 1 src\n1 dst 2 src\n2 dst 0 src\n',
  static: '',
  dynamic: '',
  keys: 'edge 1 id\nother 1 id\n',
};

const getAjoscPaths = (directory: string) =>
  Object.fromEntries(AJOSC_FILES.map((name) => [name, join(directory, name)])) as AjoscFiles;
const writeAjoscFiles = (files: Partial<AjoscFiles>) =>
  getAjoscPaths(createScratchDirectory({ ...TRIANGLE, ...files }));
const runFeed = async (files: Partial<AjoscFiles>, options?: FollowOptions) =>
  followFeed(await createAjoscFeed(writeAjoscFiles(files)), options);

describe("AJOSC's five files", () => {
  it('count a row that matches itself once, and print its changes', async () => {
    const files = writeAjoscFiles({ static: 'edge 1,7,7,\n', dynamic: '1 other 1\n0 edge 1,7,7,\n' });
    const lines = parseJsonLines((await runHifun(['watch', '--ajosc', ...Object.values(files)])).stdout);
    assert.deepEqual(
      lines.map(({ batch, diff, row }) => [batch, diff, row['2.src']]),
      [
        [0, 1, '7'],
        [2, -1, '7'],
      ],
    );
  });

  it('emit the same changes with and without buffering', async () => {
    const query = '1 edge 3 0 edge 1 edge 2 edge 0 dst 2 src 2 dst 1 src';
    const dynamic = '1 edge 2,b,a\n1 edge 3,a,a\n0 edge 1\n1 edge 4,,b\n0 edge 3\n';
    const files = writeAjoscFiles({ query, static: 'edge 1,a,b\n', dynamic });
    const collectChanges = async (isOneSigned: boolean) => {
      const changes: unknown[][] = [];
      const listener: OutputListener = {
        snapshot: () => {},
        createChangeSink: (_, getBatchNumber) => (cells, offset, diff) =>
          changes.push([getBatchNumber(), diff, ...cells.slice(offset, offset + 9)]),
      };
      await followFeed({ ...(await createAjoscFeed(files)), isOneSigned }, { listener });
      return changes;
    };
    const changes = await collectChanges(true);
    assert.deepEqual(changes[0], [1, 1, 1, 'a', 'b', 1, 'a', 'b', 2, 'b', 'a']);
    assert.deepEqual(changes, await collectChanges(false));
  });

  it('compare values as text, with quotes, empty values and an optional last comma', async () => {
    const loops = [
      '"a,b","a,b"',
      ',,',
      '"x\\"y,","x\\"y,",',
      '007,7',
      '1.0,1,',
      '"5",5',
      'é,é,\r',
      '12345678901234567890,12345678901234567891',
    ];
    const dynamic = loops.map((endpoints, id) => `1 edge ${id},${endpoints}\n`).join('');
    assert.equal((await runFeed({ dynamic })).matches, 5);
    assert.equal((await runFeed({ dynamic, query: '1 edge 1 0 edge 0 src 0 dst' })).matches, 5);
    assert.equal((await runFeed({ dynamic: `${dynamic}0 edge 0,stale,stale,\n0 edge 1` })).matches, 3);
  });

  it('cross join aliases that no equality connects', async () => {
    const dynamic = '1 other 1,\n1 other 2,\n1 edge 1,2,3,\n1 other 3,\n';
    assert.equal((await runFeed({ dynamic, query: '2 edge other 3 0 other 1 edge 2 other' })).matches, 9);
  });

  for (const [line, code] of [
    ['1 edge 1,2,2,', 'repeated_key'],
    ['0 edge 9,1,1,', 'absent_key'],
    ['0 other 9,', 'absent_key'],
    ['1 edge 2,2', 'bad_update'],
    ['1 edge 2,2,2,2,', 'bad_update'],
    ['1 edge 2,"2,2,', 'bad_update'],
    ['2 edge 2,2,2,', 'bad_update'],
    ['1 egde 2,2,2,', 'unknown_table'],
  ]) {
    it(`give the line of "${line}", and keep the state consistent`, async () => {
      const dynamic = `1 edge 1,1,1,\n\n${line}\n1 edge 2,2,2,\n`;
      const { error, matches } = await runFeed({ dynamic });
      assert.deepEqual([error?.code, error?.place?.line, matches], [code, 3, 1]);
      assert.equal((await runFeed({ dynamic }, { onBadUpdate: () => {} })).matches, 2);
    });
  }

  it('name the cause when lines end in a carriage return alone', async () => {
    const { error } = await runFeed({ dynamic: '1 edge 1,1,1,\r1 edge 2,2,2,\r' });
    assert.match(String(error?.suggestion), /LF or CRLF/);
  });

  it("end on DuckDB's count in any order, while the orders adapt to a drift", async () => {
    const random = createSeededRandom('drift');
    const rows = Array.from({ length: 40_000 }, (_, id) => {
      const [few, many] = [Math.floor(random() * 12), Math.floor(random() * 150)];
      return Math.floor(id / 5000) % 2 ? [id, few, many] : [id, many, few];
    });
    const dynamic = rows
      .map((row, id) => `1 edge ${row},\n${id >= 150 ? `0 edge ${rows[id - 150]},\n` : ''}`)
      .join('');
    const [{ count }] = await withSession((session) =>
      session.records(`WITH edge(id, src, dst) AS (VALUES ${rows.slice(-150).map((row) => `(${row})`)})
        SELECT count(*) AS count FROM edge a, edge b, edge c WHERE a.dst = b.src AND b.dst = c.src AND c.dst = a.src`),
    );
    assert.ok(Number(count) > 0);
    for (const joinOrder of [undefined, [2, 1, 0]]) {
      assert.equal(
        (await followFeed(await createAjoscFeed(writeAjoscFiles({ dynamic }), { joinOrder }))).matches,
        count,
      );
    }
  });
});

describeExternal('the shared update streams', () => {
  it('end on the expected counts', async () => {
    for (const name of readdirSync(resolveExternalDataPath('cases', 'streams'))) {
      const directory = resolveExternalDataPath('cases', 'streams', name);
      const { stdout } = await runHifun([
        'watch',
        '--ajosc',
        ...Object.values(getAjoscPaths(directory)),
        '--summary',
      ]);
      const summary = JSON.parse(stdout);
      assert.deepEqual(Object.keys(summary), ['updates', 'matches', 'elapsed_ms']);
      assert.equal(summary.matches, Number(readFileSync(join(directory, 'expected'), 'utf8')));
    }
  });
});
