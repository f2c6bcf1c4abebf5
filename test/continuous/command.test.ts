import assert from 'node:assert/strict';
import { appendFileSync, existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { execa } from 'execa';
import { jsonRowsOf } from '../../harness/common/batch.ts';
import { queriesOf } from '../../harness/frontend/query.ts';
import { openDataset } from '../../harness/ingest/open-dataset.ts';
import { createDatasetFeed } from '../../harness/modes/continuous/dataset-feed.ts';
import { type FollowOptions, followFeed } from '../../harness/modes/continuous/follow.ts';
import { watch } from '../../harness/modes/continuous/open-watcher.ts';
import { aggregate, buildQuery, filter, sort } from '../engines/suite/build-query.ts';
import { createScratchDirectory } from '../support/files.ts';
import { HIFUN_NODE_ARGS, parseJsonLines, runHifun } from '../support/hifun.ts';

const TOTALS = buildQuery(aggregate('sale', ['city'], ['SUM', 'weight', 'total'], ['MAX', 'price', 'top']));
const WATCH = ['watch', 'totals.json', '--dataset', 'dataset.yaml'];

const createShopDirectory = (files: Record<string, string> = {}) =>
  createScratchDirectory({
    'dataset.yaml': `tables:
      sale: { path: sale.csv, primaryKey: id, columns: { price: "decimal(6,2)", weight: double } }
      cheap: { sql: FROM sale WHERE price < 5 }`,
    'sale.csv': 'id,city,price,weight\n1,Oslo,9.50,0.5\n2,Oslo,3.00,0.25\n',
    'totals.json': JSON.stringify(TOTALS),
    ...files,
  });
const formatInsert = (id: number, city = 'Lima') =>
  `{"op":"insert","table":"sale","row":[${id},"${city}",1,${id / 10}]}\n`;

async function runFeed(directory: string, options?: FollowOptions, query = TOTALS) {
  const feed = await createDatasetFeed(await openDataset(directory), await queriesOf(query), {
    updates: join(directory, 'updates.jsonl'),
  });
  return { ...(await followFeed(feed, options)), rows: jsonRowsOf(feed.watcher.snapshot()[0]) };
}

async function waitUntil(condition: () => boolean) {
  while (!condition()) await setTimeout(20);
}

describe('hifun watch', () => {
  it('prints signed changes for standard input, and a snapshot on request', async () => {
    const input = '{"op":"delete","table":"sale","key":1}\n{"op":"snapshot"}\n';
    const { stdout } = await runHifun([...WATCH, '--updates', '-'], { cwd: createShopDirectory(), input });
    const [before, after] = [
      { city: 'Oslo', total: 0.75, top: 9.5 },
      { city: 'Oslo', total: 0.25, top: 3 },
    ];
    assert.deepEqual(parseJsonLines(stdout), [
      { query_id: 'query', batch: 0, diff: 1, row: before },
      { query_id: 'query', batch: 1, diff: -1, row: before },
      { query_id: 'query', batch: 1, diff: 1, row: after },
      { query_id: 'query', batch: 1, columns: ['city', 'total', 'top'], rows: [['Oslo', 0.25, 3]] },
    ]);
  });

  it('accepts the usual key and op aliases, and long integers without loss', async () => {
    const lines = [
      '\ufeff{"op":"+","table":"sale","values":{"id":9007199254740993,"price":"1.5"}}\r',
      '{"Operation":"INSERT","table":"sale","data":{"id":"9007199254740992","city":7},"ts":5}',
      '{"op":"update","table":"sale","key":{"id":2},"row":{"city":"Rome"}}',
      '',
      '{"op":-1,"table":"sale","row":{"id":1,"city":"stale"}}',
    ];
    const { rows } = await runFeed(
      createShopDirectory({ 'updates.jsonl': lines.join('\n') }),
      {},
      buildQuery(filter('sale')),
    );
    assert.deepEqual(rows.sort(), [
      [2, 'Rome', 3, 0.25],
      ['9007199254740992', '7', null, null],
      ['9007199254740993', null, 1.5, null],
    ]);
  });

  it('keeps the digits of long numbers, and leaves those in a text alone', async () => {
    const city = 'a\\":1234567890123456789,[1234567890123456789';
    const row = `[ -9007199254740993,"${city}", 1.2500000000000000,1.2345678901234567e-7]`;
    const directory = createShopDirectory({ 'updates.jsonl': `{"op":"insert","table":"sale","row":${row}}` });
    assert.deepEqual((await runFeed(directory, {}, buildQuery(filter('sale')))).rows.at(-1), [
      '-9007199254740993',
      JSON.parse(`"${city}"`),
      1.25,
      1.2345678901234566e-7,
    ]);
  });

  it('reports the line of each invalid update, and leaves the state unchanged', async () => {
    const expectedCodes = {
      '{"op":"insert","table":"sale","row":{"id":1}}': 'repeated_key',
      '{"op":"delete","table":"sale","key":8}': 'absent_key',
      '{"op":"update","table":"sale","key":1,"row":{"id":5}}': 'bad_update',
      '{"op":"insert","table":"sale","row":{"city":"Rome"}}': 'bad_update',
      '{"op":"insert","table":"sale","row":{"id":8,"price":1.005}}': 'bad_value',
      '{"op":"insert","table":"sale","row":{"id":8,"price":10000}}': 'bad_value',
      '{"op":"insert","table":"sale","row":{"id":9223372036854775808}}': 'bad_value',
      '{"op":"insert","table":"sale","row":{"id":8,"town":"Rome"}}': 'unknown_column',
      '{"op":"insert","table":"sales","row":{"id":8}}': 'unknown_table',
      '{"op":"insert","table":"cheap","row":{"id":8}}': 'bad_update',
      '{"op":"insert","table":"sale","row":[8]}': 'bad_update',
      '{"op":"insert"': 'bad_update',
      '[1]': 'bad_update',
      '{"op":{"toString":1}}': 'bad_update',
    };
    const actualErrors: unknown[] = [];
    const directory = createShopDirectory({ 'updates.jsonl': Object.keys(expectedCodes).join('\n') });
    const { rows, updates } = await runFeed(directory, {
      onBadUpdate: ({ code, place }) => actualErrors.push([place?.line, code]),
    });
    assert.deepEqual(
      actualErrors,
      Object.values(expectedCodes).map((code, index) => [index + 1, code]),
    );
    assert.deepEqual([updates, rows], [0, [['Oslo', 0.75, 9.5]]]);
  });

  it('prints the batches before an overflow, and stops at its line even with --skip-bad', async () => {
    const cwd = createShopDirectory({ 'powers.hifun': 'powers = ((), id * id * id * id, sum) from sale' });
    const { stdout, stderr, exitCode } = await runHifun(
      ['watch', 'powers.hifun', '--dataset', 'dataset.yaml', '--updates', '-', '--skip-bad'],
      { cwd, input: formatInsert(3) + formatInsert(2 ** 40) + formatInsert(4) },
    );
    assert.deepEqual(
      parseJsonLines(stdout).map(({ diff, row }) => [diff, ...Object.values(row)]),
      [
        [1, 17],
        [-1, 17],
        [1, 98],
      ],
    );
    assert.match(stderr, /standard input:2/);
    assert.equal(exitCode, 1);
  });

  it('names the operation or table that it cannot maintain', async () => {
    const dataset = await openDataset(createShopDirectory());
    await assert.rejects(
      watch(dataset, await queriesOf(buildQuery(sort('sale', ['id'], 1)))),
      /SORT \(operation "s1"\)/,
    );
    await assert.rejects(
      watch(dataset, await queriesOf(buildQuery(filter('cheap')))),
      /"cheap", which is derived by SQL/,
    );
  });

  it('resumes from a corrected line, and refuses another stream, query or file as its checkpoint', async () => {
    const directory = createShopDirectory({ 'updates.jsonl': formatInsert(5) + formatInsert(5) });
    const options = { checkpoint: join(directory, 'state') };
    assert.equal((await runFeed(directory, options)).error?.place?.line, 2);
    writeFileSync(join(directory, 'updates.jsonl'), formatInsert(5) + formatInsert(10));
    const { updates, rows } = await runFeed(directory, options);
    assert.deepEqual([updates, rows.sort()[0]], [2, ['Lima', 1.5, 1]]);
    writeFileSync(join(directory, 'updates.jsonl'), formatInsert(6) + formatInsert(10) + formatInsert(11));
    assert.equal((await runFeed(directory, options)).error?.code, 'changed_stream');
    await assert.rejects(runFeed(directory, options, buildQuery(filter('sale'))), /for other queries/);
    await assert.rejects(runFeed(directory, { checkpoint: join(directory, 'sale.csv') }), /not a checkpoint/);
    appendFileSync(options.checkpoint, 'x');
    await assert.rejects(runFeed(directory, options), /damaged/);
  });

  it('writes the same output across a kill -9 as without one', async () => {
    const lines = Array.from({ length: 9000 }, (_, index) =>
      index % 3 === 2
        ? `{"op":"delete","table":"sale","key":${index + 8}}\n`
        : formatInsert(index + 10, `city ${index % 7}`),
    );
    const cwd = createShopDirectory({ 'updates.jsonl': lines.join('') });
    const uninterrupted = await runHifun([...WATCH, '--updates', 'updates.jsonl', '--batch', '7'], { cwd });
    const args = [...WATCH, '--updates', '-', '--batch', '7', '--checkpoint', 'state', '--out', 'out.jsonl'];
    const child = execa(process.execPath, [...HIFUN_NODE_ARGS, ...args, '--checkpoint-every', '0.001'], {
      cwd,
      reject: false,
    });
    const getFileSize = (name: string) => statSync(join(cwd, name), { throwIfNoEntry: false })?.size ?? 0;
    let sentCount = 0;
    await waitUntil(() => getFileSize('state') > 0);
    await waitUntil(() => {
      if (sentCount < 8000) child.stdin.write(lines.slice(sentCount, sentCount + 70).join(''));
      sentCount += 70;
      return getFileSize('state') > 5000;
    });
    child.kill('SIGKILL');
    assert.equal((await child).signal, 'SIGKILL');
    appendFileSync(join(cwd, 'out.jsonl'), '{"torn');
    assert.equal((await runHifun(args, { cwd, input: lines.join('') })).exitCode, 0);
    assert.equal(readFileSync(join(cwd, 'out.jsonl'), 'utf8'), `${uninterrupted.stdout}\n`);
  });

  it('applies batch files as they appear in a directory, each once', async () => {
    const cwd = createShopDirectory();
    mkdirSync(join(cwd, 'in'));
    const args = [...WATCH, '--updates', 'in', '--checkpoint', 'state'];
    const child = execa(process.execPath, [...HIFUN_NODE_ARGS, ...args], { cwd, reject: false });
    let output = '';
    child.stdout.on('data', (chunk) => {
      output += chunk;
    });
    await waitUntil(() => existsSync(join(cwd, 'state')));
    writeFileSync(join(cwd, 'in', '1.jsonl'), formatInsert(5) + formatInsert(10));
    writeFileSync(join(cwd, 'in', '2.jsonl.part'), '{"op"');
    await waitUntil(() => output.includes('"batch":1,"diff":1,"row":{"city":"Lima","total":1.5'));
    child.kill('SIGTERM');
    assert.equal((await child).exitCode, 0);
    writeFileSync(join(cwd, 'in', '10.jsonl'), '{"op":"delete","table":"sale","key":20}');
    writeFileSync(join(cwd, 'in', '9.jsonl'), formatInsert(20));
    const lines = parseJsonLines((await runHifun([...args, '--once'], { cwd })).stdout);
    assert.deepEqual(lines[0], { resumed_after_batch: 1 });
    assert.deepEqual(
      lines.slice(1).map(({ batch, row }) => [batch, row.total]),
      [
        [2, 1.5],
        [2, 3.5],
        [3, 3.5],
        [3, 1.5],
      ],
    );
  });
});
