import assert from 'node:assert/strict';
import { readFileSync, renameSync, writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { findDataLiterals } from '../../harness/bench/kit/data-literals.ts';
import { exportRun } from '../../harness/bench/kit/export-run.ts';
import { loadPrivateData } from '../../harness/bench/kit/kit-data.ts';
import { type Kit, makeKit } from '../../harness/bench/kit/make-kit.ts';
import { Redaction } from '../../harness/bench/kit/redaction.ts';
import { verifyKit } from '../../harness/bench/kit/verify.ts';
import { type RunRecord, readRun } from '../../harness/bench/measure/record.ts';
import { listFilesRecursively, publishRun, readFileList } from '../../harness/bench/measure/run-directory.ts';
import { createAddressScrubber } from '../../harness/bench/measure/scrub.ts';
import { compareRecords, compareRuns } from '../../harness/bench/workflow/compare/compare-runs.ts';
import { runWorkflow } from '../../harness/bench/workflow/run-workflow.ts';
import { sha256 } from '../../harness/common/hash.ts';
import { openDataset } from '../../harness/ingest/open-dataset.ts';
import { createScratchDirectory } from '../support/files.ts';
import { createOutputPath, unpackKit } from './kit-support.ts';
import { readTextFile } from './project.ts';

const getEmail = (index: number) => `patient${index % 8}@clinic.example`;
const PATIENTS = Array.from({ length: 8 }, (_, index) => [
  getEmail(index),
  `SECRETDX${index % 4}`,
  String(7_391_001_007 + index * 13),
  `1961-03-1${index}`,
  `8${index}.40625`,
]);
const CONTACTS = PATIENTS.map((_, index) => [getEmail(index), getEmail(index + 1), `SECRETKIND${index % 2}`]);
const CELLS = [...PATIENTS, ...CONTACTS].flat();
const formatCsv = (header: string, rows: string[][]) => `${[header, ...rows].join('\n')}\n`;

const FILES = {
  'data/patient.csv': formatCsv('email,diagnosis,salary,born,weight', PATIENTS),
  'data/contact.csv': formatCsv('src,dst,kind', [
    ...CONTACTS,
    [getEmail(0), 'SECRETSTRANGER', 'SECRETKIND0'],
  ]),
  'data/dataset.yaml': `
tables: { patient: { path: patient.csv, primaryKey: email, columns: { weight: double } }, contact: { path: contact.csv } }
graphs:
  contacts:
    vertices: { table: patient, key: email }
    edges: [{ table: contact, from: src, to: dst, labelColumn: kind, dangling: drop }]
`,
  'templates.yaml': `
templates:
  - id: drawn
    draw:
      start: { vertices: contacts }
      pay: { values: patient.salary }
      dates: { range: patient.born, share: 0.9 }
      code: { values: patient.diagnosis }
    operations:
      - op_id: near
        type: TRAVERSAL
        source: contacts
        traversal: { start_vertex_filter: { column: email, value: $start }, edge_label: "*", direction: BOTH, max_hops: 2, return_fields: [salary, born, diagnosis] }
      - { op_id: paid, type: FILTER, source: near, predicate: "salary <> $pay OR diagnosis = $code" }
      - { op_id: dated, type: FILTER, source: paid, predicate: { column: born, operator: BETWEEN, value: $dates } }
`,
  'queries.yaml': `
- query_id: weight-of-${getEmail(3)}
  operations:
    - { op_id: one, type: FILTER, source: patient, predicate: "email = '${getEmail(3)}'" }
    - { op_id: weight, type: MAP, source: one, fields: [weight] }
`,
  'workflow.yaml': `name: clinic
resources: { threads: 1, memoryMb: 512 }
engines:
  settings:
    postgres: { address: "postgres://alice@db.corp.invalid:5432/bench" }
    spark: { master: "spark://cluster.corp.invalid:7077", conf: { spark.driver.host: workstation7, spark.sql.shuffle.partitions: 4 } }
datasets: [{ name: clinic, source: data/dataset.yaml, templates: [templates.yaml], queries: [queries.yaml] }]
protocol: { repeatForMs: 0, remeasureShare: 0 }
strategies: [always_sql, learned_dt]
studies: [correctness]
`,
};

/** Each of `values` that a file below `directory` holds, with that file. */
async function findValues(directory: string, values: string[]) {
  return (await listFilesRecursively(directory)).flatMap((path) => {
    const text = readFileSync(join(directory, path), 'latin1');
    return values.filter((value) => text.includes(value)).map((value) => `${path}: ${value}`);
  });
}

describe("a kit without its user's data", () => {
  let directory: string;
  let record: RunRecord;
  let kit: Kit;
  let unpacked: string;

  before(async () => {
    directory = createScratchDirectory(FILES);
    await runWorkflow(join(directory, 'workflow.yaml'), { out: join(directory, 'run') });
    record = await readRun(join(directory, 'run'));
    renameSync(join(directory, 'data'), join(directory, 'moved'));
    kit = await makeKit(record.folder, { out: createOutputPath('kit.tar.gz') });
    unpacked = unpackKit(kit.file);
  });

  it('holds no text, number or date of the data, though the run does', async () => {
    const values = [...CELLS, 'SECRETSTRANGER'];
    const matchesInRun = (await findValues(record.folder, values)).join('\n');
    for (const pattern of [
      /queries.*: 7391/,
      /queries.*: 1961/,
      /samples.*: 83\.4/,
      /models.*: SECRETKIND/,
      /tables.*@/,
    ])
      assert.match(matchesInRun, pattern);
    assert.deepEqual(await findValues(unpacked, values), []);
  });

  it('holds no hash that a guess can be tested against, and not the key', async () => {
    const hashes = record.queries.flatMap(({ judge }) => JSON.stringify(judge).match(/[\da-f]{64}/g) ?? []);
    const { dataKey } = JSON.parse(readTextFile(record.folder, 'queries/private/clinic.json'));
    const { data = {} } = (await readFileList(record.folder)).parts;
    const fileHashes = [data['queries/clinic.json'], sha256(FILES['queries.yaml'])];
    assert.ok(hashes.length > 0);
    assert.deepEqual(await findValues(unpacked, [...hashes, ...fileHashes, dataKey]), []);
  });

  it('encrypts only the query file that contains a cell value', async () => {
    assert.deepEqual(kit.encryptedInputs, ['inputs/2-queries.yaml']);
    assert.equal(readTextFile(unpacked, 'run/inputs/1-templates.yaml'), FILES['templates.yaml']);
  });

  it('verifies, and reruns with every answer compared for someone who has the data', async () => {
    const warnings: string[] = [];
    const { failures, rerun } = await verifyKit(kit.file, {
      rerun: true,
      out: createOutputPath(),
      dataset: [`clinic=${join(directory, 'moved')}`],
      set: ['engines.settings.spark.conf='],
      onWarning: (message) => warnings.push(message),
    });
    assert.deepEqual(failures, []);
    assert.deepEqual(rerun?.comparison.answers, { exact: 2, tolerance: 0, wrong: [] });
    assert.match(warnings.join('\n'), /authors also set engines\.settings\.postgres\.address/);
  });

  it('is not reproduced on other data', async () => {
    const other = createScratchDirectory({
      ...FILES,
      'data/patient.csv': FILES['data/patient.csv'].replace('DX1', 'DX9'),
    });
    const options = { rerun: true, dataset: [join(other, 'data')], set: ['engines.settings={}'] };
    const { failures } = await verifyKit(kit.file, { ...options, out: createOutputPath() });
    assert.deepEqual(failures, ["the data of clinic is not the authors'"]);
  });

  it('compares with its run and with itself, and distinguishes rounding from a wrong answer', async () => {
    for (const other of [record.folder, unpacked])
      assert.equal((await compareRuns(other, unpacked)).answers.exact, 2);
    const redacted = await readRun(join(unpacked, 'run'));
    const compareScaled = async (factor: number) => {
      const queries = record.queries.map((query) => {
        if (!query.judge?.checksum.doubleSums.length) return query;
        const doubleSums = query.judge.checksum.doubleSums.map(
          ([sum, size]) => [sum * factor, size] as const,
        );
        return {
          ...query,
          judge: { ...query.judge, checksum: { ...query.judge.checksum, sha256: 'other', doubleSums } },
        };
      });
      const { answers } = await compareRecords(redacted, { ...record, queries });
      return [answers.tolerance, answers.wrong.length];
    };
    assert.deepEqual(
      [await compareScaled(1 + 1e-13), await compareScaled(1.001)],
      [
        [1, 0],
        [0, 1],
      ],
    );
  });

  it("leaves out engines' errors, notes and logs, which may quote a cell", async () => {
    const paths = Object.keys((await readFileList(record.folder)).parts.data ?? {});
    const files = Object.fromEntries(paths.map((path) => [path, readTextFile(record.folder, path)]));
    const info = { ...record.info, datasets: [{ ...record.info.datasets[0], notes: ['has "SECRETNOTE"'] }] };
    const run = createScratchDirectory();
    await publishRun(run, {
      data: createScratchDirectory({
        ...files,
        'run.json': JSON.stringify(info),
        'logs/clinic.postgres.log': 'ERROR: invalid input "SECRETLOG"',
        'samples/clinic.jsonl': files['samples/clinic.jsonl'].replaceAll(
          '"status":"ok"',
          '"status":"ok","reason":"cannot cast SECRETERROR"',
        ),
      }),
    });
    const edited = await readRun(run);
    const exported = await exportRun(edited, await loadPrivateData(edited, []), createOutputPath());
    assert.deepEqual(await findValues(exported, ['SECRET']), []);
  });

  it('finds cells of every type in literals, expressions, sweeps and comments, and no others', async () => {
    const dataset = await openDataset(join(directory, 'moved'));
    const file = createOutputPath('queries.yaml');
    for (const [text, expected] of [
      ['value: [7391001020, 5]', ['7391001020']],
      ['predicate: weight > 81.406250', ['81.406250']],
      [`predicate: "born < DATE '1961-03-12'"`, ['1961-03-12']],
      ['query_id: born-on-1961-03-14', ['1961-03-14']],
      ['edge_label: SECRETKIND1', ['SECRETKIND1']],
      ['sweep: { code: [SECRETDX2], hops: [1, 2] }', ['SECRETDX2']],
      [`a: 1 # slow for ${getEmail(5)}.`, [getEmail(5)]],
      ['value: [SECRETDX7, 1961-04-01, 91000]', []],
    ] as const) {
      writeFileSync(file, text);
      assert.deepEqual(await findDataLiterals([file], dataset), [expected], text);
    }
  });

  it("has a run that records no server's address, host or user", async () => {
    assert.deepEqual(await findValues(record.folder, ['alice', 'corp.invalid', 'workstation7']), []);
    assert.deepEqual(record.info.manifest.engines.settings.spark, {
      conf: { 'spark.sql.shuffle.partitions': 4 },
    });
    assert.match(readTextFile(unpacked, 'README.md'), /--set engines\.settings\.spark\.conf=VALUE/);
    const scrub = createAddressScrubber({
      postgres: { address: 'postgres://al%20ice@db.corp.invalid:5432/bench' },
    });
    assert.equal(
      scrub(
        `postgres at postgres://x@y/z: role "al ice" on db.corp.invalid (192.0.2.7:5432) from ${hostname()}`,
      ),
      'postgres at <address>: role "<name>" on <name> (<address>) from <name>',
    );
  });
});

describe('a query id in a redacted kit', () => {
  it('is a digest if it has a cell in another case or with other separators', () => {
    const privateData = { dataKey: 'key', literals: { 'inputs/1-queries.yaml': ['Ada Lovelace'] } };
    const redaction = new Redaction(new Map([['people', privateData]]), []);
    for (const queryId of ['orders-of-ada-lovelace', 'ADA_LOVELACE'])
      assert.match(redaction.redactQueryNames({ queryId }).queryId, /^redacted-[\da-f]+$/);
    assert.equal(redaction.redactQueryNames({ queryId: 'all-orders' }).queryId, 'all-orders');
  });
});
