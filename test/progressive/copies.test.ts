import assert from 'node:assert/strict';
import { readFileSync, truncateSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { globSync } from 'tinyglobby';
import type { Dataset } from '../../harness/catalog/dataset.ts';
import { withLock } from '../../harness/common/lock.ts';
import { withSession } from '../../harness/duckdb/session.ts';
import { queriesOf } from '../../harness/frontend/query.ts';
import { openDataset } from '../../harness/ingest/open-dataset.ts';
import { evictCopies } from '../../harness/modes/progressive/copy-cache.ts';
import { progressiveAnswers } from '../../harness/modes/progressive/progressive.ts';
import type { Snapshot } from '../../harness/modes/progressive/snapshot.ts';
import { aggregate, buildQuery, filter, sort } from '../engines/suite/build-query.ts';
import { createScratchDirectory } from '../support/files.ts';
import { collectSnapshots, createParquetDirectory } from './support.ts';

const ROW_COUNT = 1_200_000;

describe('the shuffled copy of a large table', () => {
  let baseDataset: Dataset;
  before(async () => {
    const directory = await createParquetDirectory(
      {
        event: `SELECT n % 100 AS slot, n % 3 AS kind, draw(n, 4) ** (-1 / 1.3) AS claim FROM range(${ROW_COUNT}) t(n)`,
      },
      { 'dataset.yaml': 'name: events\ntables: { event: { path: event.parquet } }' },
    );
    baseDataset = await openDataset(join(directory, 'dataset.yaml'));
  });
  const createUncachedDataset = (name = 'cache'): Dataset => ({
    ...baseDataset,
    folder: join(createScratchDirectory(), name),
  });
  const listSegmentFiles = ({ folder: directory }: Dataset) =>
    globSync('**/rows.duckdb', { cwd: directory, absolute: true }).sort();
  const createCountQuery = (slot: number) => aggregate(filter('event', `slot < ${slot}`), [], ['COUNT', '*']);
  const getLastSnapshot = (snapshots: Snapshot[]) => snapshots.at(-1) as Snapshot;

  it('is made only as far as a query reads, and serves other constants', async () => {
    const dataset = createUncachedDataset();
    await collectSnapshots(createCountQuery(10), dataset, { until: 0.5 });
    assert.equal(listSegmentFiles(dataset).length, 1);
    const snapshots = await collectSnapshots(createCountQuery(20), dataset);
    assert.deepEqual(
      [snapshots.length, snapshots[0].stageMs.shuffle, getLastSnapshot(snapshots).rows],
      [11, 0, [[ROW_COUNT / 5]]],
    );
    assert.equal(listSegmentFiles(dataset).length, 3);
    assert.equal(getLastSnapshot(await collectSnapshots(createCountQuery(30), dataset)).stageMs.shuffle, 0);
  });

  it('holds each row once, though the extreme ones are in the first segment', async () => {
    const query = aggregate('event', [], ['COUNT', '*'], ['MAX', 'claim']);
    const snapshots = await collectSnapshots(query, createUncachedDataset());
    const [[count, maxClaim]] = getLastSnapshot(snapshots).rows;
    assert.deepEqual([count, snapshots[0].rows[0][1]], [ROW_COUNT, maxClaim]);
    for (const { rows } of snapshots) assert.ok(Math.abs(Number(rows[0][0]) - ROW_COUNT) <= 1, `${rows}`);
  });

  it('is ordered by the column that is filtered', async () => {
    const dataset = createUncachedDataset();
    await collectSnapshots(createCountQuery(10), dataset);
    const spreadSql =
      'SELECT (max(rowid) - min(rowid)) / count(*) AS spread FROM dealt WHERE _partition = 13 AND "event.slot" < 10';
    const file = listSegmentFiles(dataset).at(-1);
    const [{ spread }] = await withSession((session) => session.records(spreadSql), { file, readOnly: true });
    assert.ok(Number(spread) < 2, `the rows take ${spread} times their own size`);
  });

  it('rebuilds a corrupt segment, in a directory with any name', async () => {
    const dataset = createUncachedDataset("it's [a] cache?");
    await collectSnapshots(createCountQuery(10), dataset);
    for (const segmentFile of listSegmentFiles(dataset).slice(0, 2)) truncateSync(segmentFile, 100);
    assert.deepEqual(getLastSnapshot(await collectSnapshots(createCountQuery(10), dataset)).rows, [
      [ROW_COUNT / 10],
    ]);
  });

  it('gives the same snapshots after any of its files or summaries is overwritten at the same size', async () => {
    const dataset = createUncachedDataset();
    const query = sort(aggregate('event', ['kind'], ['SUM', 'slot']), ['kind']);
    const runQuery = async () =>
      (await collectSnapshots(query, dataset, { partitions: 3 })).map(({ rows, relativeError }) => [
        rows,
        relativeError,
      ]);
    const expected = await runQuery();
    for (const pattern of ['**/rows.duckdb', '**/contents.json', '**/rows.parquet']) {
      const files = globSync(pattern, { cwd: dataset.folder, absolute: true });
      assert.ok(files.length > 0, pattern);
      for (const file of files) {
        const bytes = readFileSync(file);
        writeFileSync(file, bytes.fill('1', bytes.length >> 1));
      }
      assert.deepEqual(await runQuery(), expected);
    }
  });

  it('gives the same estimates whether or not partitions are read ahead', async () => {
    const dataset = createUncachedDataset();
    const step = aggregate('event', ['slot'], ['SUM', 'kind']);
    const serializeCells = ({ rows, intervals }: Snapshot) =>
      rows.map((row, rowIndex) => JSON.stringify([row, intervals[rowIndex]])).sort();
    const expected = (await collectSnapshots(step, dataset)).map(serializeCells);
    const [query] = await queriesOf(buildQuery(step));
    // Each statement of a snapshot waits until the next partition has surely been appended.
    const instrument = async (session) => ({
      run: (sql) => session.run(sql),
      fetch: (sql) => setTimeout(40).then(() => session.fetch(sql)),
      records: (sql) => setTimeout(40).then(() => session.records(sql)),
    });
    for await (const snapshot of progressiveAnswers(dataset, query, { instrument }))
      assert.deepEqual(serializeCells(snapshot), expected.shift());
    assert.equal(expected.length, 0);
  });

  it('can be aborted while another process is building it', async () => {
    const dataset = createUncachedDataset();
    await collectSnapshots(createCountQuery(10), dataset, { until: 0.5 });
    const controller = new AbortController();
    const onProgress = (message: string) => /waiting/.test(message) && controller.abort(new Error('enough'));
    await withLock(join(listSegmentFiles(dataset)[0], '..', '..', '1.lock'), () =>
      assert.rejects(
        collectSnapshots(createCountQuery(10), dataset, { signal: controller.signal, onProgress }),
        /enough/,
      ),
    );
  });

  it('is evicted once it is neither recent nor in use', async () => {
    const dataset = createUncachedDataset();
    const extremes = aggregate('event', [], ['MAX', 'claim']);
    const runWithSeed = (seed: number) => collectSnapshots(extremes, dataset, { seed, partitions: 2 });
    const listCopies = () =>
      globSync('shuffled/*/*', {
        cwd: dataset.folder,
        onlyDirectories: true,
        absolute: true,
        expandDirectories: false,
      });
    await runWithSeed(1);
    const [oldest] = listCopies();
    for (const seed of [2, 3, 4]) await runWithSeed(seed);
    await evictCopies(dataset, 0);
    assert.equal(listCopies().length, 4);
    for (const directory of listCopies()) utimesSync(directory, 1, 1);
    await runWithSeed(1);
    await evictCopies(dataset, 0);
    assert.ok(listCopies().length < 4 && listCopies().includes(oldest), `${listCopies().length} are left`);
  });

  it('is not charged for the time that a caller holds a snapshot', async () => {
    const [query] = await queriesOf(buildQuery(createCountQuery(10)));
    const snapshots = progressiveAnswers(createUncachedDataset(), query, { partitions: 2 });
    await snapshots.next();
    await setTimeout(100);
    const { elapsedMs, stageMs } = (await snapshots.next()).value as Snapshot;
    await snapshots.next();
    assert.ok(elapsedMs - Object.values(stageMs).reduce((total, ms) => total + ms) > 90);
  });

  it('is not corrupted by an abort during its build', async () => {
    const dataset = createUncachedDataset();
    const controller = new AbortController();
    const onProgress = () => void setTimeout(30).then(() => controller.abort(new Error('enough')));
    await assert.rejects(
      collectSnapshots(createCountQuery(10), dataset, { signal: controller.signal, onProgress }),
      /enough/,
    );
    assert.deepEqual(getLastSnapshot(await collectSnapshots(createCountQuery(10), dataset)).rows, [
      [ROW_COUNT / 10],
    ]);
  });
});
