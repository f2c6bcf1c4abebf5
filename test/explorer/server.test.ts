import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { statSync, writeFileSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { Readable } from 'node:stream';
import { text as readStreamText } from 'node:stream/consumers';
import { execa } from 'execa';
import { resolveCachePath } from '../../harness/common/paths.ts';
import { listEmbeddedEngines } from '../../harness/explorer/routings.ts';
import { loadSampleQueries } from '../../harness/explorer/samples.ts';
import { startExplorer } from '../../harness/explorer/server.ts';
import { detectNotation } from '../../harness/frontend/notation.ts';
import { openDataset } from '../../harness/ingest/open-dataset.ts';
import { BUILT_IN_REGISTRY } from '../../harness/router/registry.ts';
import { HIFUN_NODE_ARGS, parseJsonLines } from '../support/hifun.ts';
import {
  BY_REGION_QUERY,
  createScanQuery,
  type Fixture,
  getAuthorization,
  LONG_RUNNING_QUERY,
  LONG_RUNNING_TRAVERSAL_QUERY,
  MARKUP,
  SALE_COUNT,
  SECRET,
  SPENDING_QUERY,
  startFixture,
} from './fixture.ts';

describe('the explorer server', () => {
  let server: Fixture;
  before(async () => {
    server = await startFixture();
  });
  after(() => server?.close());

  const getJson = async (path: string) =>
    (await fetch(new URL(path, server.url), { headers: getAuthorization(server.url) })).json();
  const postJson = (path: string, body: object, signal?: AbortSignal) =>
    fetch(new URL(`api/${path}`, server.url), {
      method: 'POST',
      headers: { 'content-type': 'application/json', ...getAuthorization(server.url) },
      body: JSON.stringify(body),
      signal,
    });
  const checkText = async (text: string, overrides = {}) =>
    (await postJson('check', { dataset: server.dataset, text, ...overrides })).json();
  const startJob = (text: string, overrides: object, signal?: AbortSignal) =>
    postJson('job', { action: 'run', dataset: server.dataset, text, ...overrides }, signal);
  const collectEvents = async (text: string, overrides = {}) =>
    parseJsonLines((await (await startJob(text, overrides)).text()).trim());
  const runJob = async (text: string, overrides = {}) =>
    Object.assign({}, ...(await collectEvents(text, overrides)));
  /** Unlike fetch, this sends the path and the headers as they are given. */
  const sendRawRequest = async (path: string, headers = {}, body?: string) => {
    const clientRequest = request(server.url, {
      path,
      headers: { ...getAuthorization(server.url), ...headers },
      method: body ? 'POST' : 'GET',
    }).end(body);
    const [response] = await once(clientRequest, 'response');
    return { status: response.statusCode, headers: response.headers, body: await readStreamText(response) };
  };

  it('offers valid samples from templates and query files, and reports an invalid file', async () => {
    const { samples, notes } = await getJson(`api/dataset?name=${encodeURIComponent(server.dataset)}`);
    assert.deepEqual(
      samples.map(({ id }: { id: string }) => id),
      [
        'circle-1',
        'circle-2',
        'circle-3',
        'spending',
        'by_region',
        'by_buyer',
        'count',
        'counts',
        'count-sql',
        'vertices',
      ],
    );
    for (const { id, text, language, parameters } of samples) {
      const { errors, queryIds } = await checkText(text, { language, parameters });
      assert.deepEqual(errors, []);
      // The text of a Cypher or SQL statement holds no id.
      assert.ok(language ? queryIds.length === 1 : queryIds.includes(id), id);
    }
    assert.match(notes.join(), /No samples from queries\/broken.yaml.*nowhere/);
  });

  it('regenerates its samples when their file has changed', async () => {
    const file = join(server.dataset, 'queries/spending.yaml');
    writeFileSync(file, SPENDING_QUERY.replace('query_id: spending', 'query_id: edited'));
    const { samples } = await loadSampleQueries(await openDataset(server.dataset));
    assert.deepEqual([samples[0].id, samples[3].id], ['circle-1', 'edited']);
  });

  it('reports the line of an error in each notation', async () => {
    const cases = [
      ['{\n "operations": [\n  {"op_id": "a", "type": "FILTER", "source": "persn"}]}', 'JSON', 3, /"person"/],
      [SPENDING_QUERY.replace('[name]', '[nme]'), 'YAML', 14, /"name"/],
      [SPENDING_QUERY.replace('JOIN', 'JION'), 'YAML', 8, /"JOIN"/],
      ['from sale\n\nq = (regon, amount, sum)', 'HIFUN', 3, /"region"/],
      ['from sale\nq = (region, amount', 'HIFUN', 2, /./],
    ] as const;
    for (const [text, notation, line, message] of cases) {
      const [error] = (await checkText(text)).errors;
      assert.deepEqual([detectNotation(text), error.line], [notation, line]);
      assert.match(error.message, message);
    }
  });

  it('converts between YAML and JSON without rounding an integer', async () => {
    const convert = async (text: string, to: string) =>
      (await (await postJson('convert', { text, to })).json()).text;
    const yaml =
      'operations: [{op_id: a, type: FILTER, source: person, predicate: {column: id, operator: "=", value: 9007199254740993}}]';
    const json = await convert(yaml, 'JSON');
    const roundTripped = await convert(json, 'YAML');
    assert.deepEqual([json, roundTripped].map(detectNotation), ['JSON', 'YAML']);
    assert.deepEqual((await runJob(roundTripped)).answer.rows, [['9007199254740993', null]]);
  });

  it('converts a decimal with all of its digits', async () => {
    const text = '{"values": [1.10, 0.12345678901234567890, 2, "3.0"]}';
    const reply = await (await postJson('convert', { text, to: 'YAML' })).json();
    assert.equal(reply.text, 'values: [1.10, 0.12345678901234567890, 2, "3.0"]\n');
  });

  it('stores drafts privately, skips a damaged one, and rejects a path as an id', async () => {
    const draft = { id: randomUUID(), dataset: 'shop', text: 'from sale', updatedAt: 1 };
    await postJson('drafts', draft);
    writeFileSync(resolveCachePath('drafts', 'damaged.json'), '{');
    assert.deepEqual(
      (await getJson('api/drafts')).find(({ id }: typeof draft) => id === draft.id),
      draft,
    );
    assert.equal(statSync(resolveCachePath('drafts', `${draft.id}.json`)).mode & 0o077, 0);
    assert.equal((await postJson('drafts', { ...draft, id: '../outside' })).status, 400);
  });

  it('rejects API and report requests without the current access token', async () => {
    const { authorization } = getAuthorization(server.url);
    const [run] = await getJson('api/runs');
    const signature = run.url.split('/')[3];
    const requests = [
      ...['overview', 'runs', 'drafts', 'dataset?name=x', 'unknown'].map((path) => [`/api/${path}`]),
      ...['check', 'convert', 'job', 'drafts'].map((path) => [`/api/${path}`, '{}']),
      ['/%61pi/overview'],
    ];
    for (const invalid of [
      '',
      'Bearer ',
      authorization.slice(0, -1),
      `${authorization.slice(0, -1)}x`,
      `Bearer ${signature}`,
    ]) {
      for (const [path, body] of requests)
        assert.equal((await sendRawRequest(path, { authorization: invalid }, body)).status, 401, path);
    }
    for (const invalid of [run.url.replace(signature, '0'.repeat(64)), run.url.replace('/runs/', '/runs/0')])
      assert.equal((await sendRawRequest(invalid, { authorization: '' })).status, 403);
    assert.equal(
      (await sendRawRequest(run.url.replace(`/${signature}`, ''), { authorization: '' })).status,
      404,
    );
    for (const path of ['/', '/main.js', '/api/runs', run.url])
      assert.ok(!JSON.stringify(await sendRawRequest(path)).includes(authorization.slice(-48)), path);
  });

  it('explains and answers, with SHAP values that add up to the predicted cost', async () => {
    const { explanation, answer } = await runJob(SPENDING_QUERY);
    assert.deepEqual(answer.rows.sort(), [
      [MARKUP, SALE_COUNT / 4],
      ['Ann', SALE_COUNT / 4],
    ]);
    assert.equal(explanation.fragments.length > 1, true);
    const [{ attribution }] = (await runJob(createScanQuery('person'))).explanation.fragments;
    const output = Object.values<number>(attribution.contributions).reduce(
      (total, value) => total + value,
      attribution.baseline,
    );
    const { predictedMs } = (await runJob(createScanQuery('person'))).explanation;
    assert.ok(Math.abs(Math.exp(output) / predictedMs - 1) < 1e-3);
  });

  it('sends the first rows of a large answer, with the total row count', async () => {
    const { answer } = await runJob(createScanQuery('sale'));
    assert.deepEqual([answer.rows.length, answer.rowCount], [1000, SALE_COUNT]);
  });

  it('races every plan and the other embedded engines, with identical checksums', async () => {
    const { race, error } = await runJob(SPENDING_QUERY, { action: 'race' });
    assert.equal(error, undefined);
    const lanes: { role: string; steps: { engine: string }[]; check?: { sha256: string } }[] = race.lanes;
    const singleEngines = lanes.filter(({ steps }) => steps.length === 1).map(({ steps }) => steps[0].engine);
    assert.deepEqual(singleEngines.sort(), ['adjacency', 'duckdb', 'ladybug']);
    assert.equal(lanes.filter(({ role }) => role === 'chosen').length, 1);
    assert.equal(new Set(lanes.flatMap(({ check }) => check?.sha256 ?? [])).size, 1);
    assert.equal(race.agreement, 'exact');
  });

  it('streams estimates with intervals, followed by the exact answer', async () => {
    const snapshots = (await collectEvents(BY_REGION_QUERY, { action: 'progressive' })).flatMap(
      ({ snapshot }) => snapshot ?? [],
    );
    assert.ok(snapshots.some(({ progress, intervals }) => progress < 1 && intervals[0]?.[1]?.length === 2));
    assert.equal(snapshots.at(-1).progress, 1);
    assert.deepEqual(
      snapshots.at(-1).rows.sort(),
      [0, 1, 2].map((region) => [region, 1_980_000]),
    );
  });

  // Jobs run one at a time, so the second can answer only once the first has really stopped.
  for (const routing of listEmbeddedEngines(BUILT_IN_REGISTRY)) {
    it(`cancels a long query on ${routing}`, async () => {
      const controller = new AbortController();
      const { body } = await startJob(
        routing === 'adjacency' ? LONG_RUNNING_TRAVERSAL_QUERY : LONG_RUNNING_QUERY,
        { routing },
        controller.signal,
      );
      const lines = createInterface(Readable.fromWeb(body as never)).on('error', () => {});
      const receivedLines: string[] = [];
      await new Promise<void>((resolve) => {
        lines.on('close', resolve).on('line', (line) => {
          receivedLines.push(line);
          if (line.includes('"Running"')) setTimeout(resolve, 200);
        });
      });
      assert.deepEqual((await checkText(SPENDING_QUERY)).errors, []);
      assert.equal(receivedLines.at(-1), '{"status":"Running"}');
      controller.abort();
      assert.equal((await runJob(createScanQuery('person'))).answer.rowCount, 5);
    });
  }

  it('refuses other hosts and origins, forms and large requests', async () => {
    const { port } = new URL(server.url);
    const getStatus = async (...args: Parameters<typeof sendRawRequest>) =>
      (await sendRawRequest(...args)).status;
    assert.equal(await getStatus('/api/overview', { host: `localhost:${port}` }), 200);
    const foreignHeaders = [
      { host: `elsewhere.test:${port}` },
      { host: '127.0.0.1:1' },
      { origin: 'http://elsewhere.test' },
      { origin: 'null' },
      { 'sec-fetch-site': 'same-site' },
      { 'sec-fetch-site': 'cross-site', 'sec-fetch-dest': 'iframe' },
    ];
    for (const path of ['/', '/api/overview', '/api/runs']) {
      for (const headers of foreignHeaders) assert.equal(await getStatus(path, headers), 403);
    }
    const link = { 'sec-fetch-site': 'cross-site', 'sec-fetch-dest': 'document' };
    assert.deepEqual([await getStatus('/', link), await getStatus('/api/overview', link)], [200, 403]);
    const body = JSON.stringify({ dataset: server.dataset, text: SPENDING_QUERY });
    assert.equal(await getStatus('/api/check', { 'content-type': 'text/plain' }, body), 400);
    assert.equal(
      await getStatus('/api/check', { 'content-length': 2 ** 21, connection: 'close' }, body),
      413,
    );
  });

  it('reads no dataset or file that it was not started with, and starts no engine with a server', async () => {
    const secret = join(server.directory, 'secret.txt');
    const getErrorCode = async (overrides: object) =>
      (await (await startJob(SPENDING_QUERY, overrides)).json()).error.code;
    assert.equal(await getErrorCode({ dataset: 'social' }), 'unknown_dataset');
    assert.equal(await getErrorCode({ dataset: secret }), 'unknown_dataset');
    assert.equal(await getErrorCode({ routing: 'postgres' }), 'unknown_routing');
    assert.equal(await getErrorCode({ model: secret }), 'unknown_key');
    const createMapQuery = (sql: string) =>
      `operations: [{ op_id: a, type: MAP, source: person, compute: { x: "${sql}" } }]`;
    const federated = `sources: { far: { sparql: 'SELECT * {}', columns: { a: string }, federation: ${secret} } }\n${createScanQuery('far')}`;
    const texts = [
      [federated, /^outside_source$/],
      [
        `[{ ${createScanQuery('person')} }, { query_id: b, ${federated.replace('\n', ', ')} }]`,
        /^outside_source$/,
      ],
      [createScanQuery(secret), /^unknown_table$/],
      [createMapQuery(`(SELECT content FROM read_text('${secret}'))`), /./],
    ] as const;
    for (const [text, code] of texts) {
      const replies = [(await checkText(text)).errors[0], (await runJob(text)).error];
      for (const error of replies) assert.match(error.code, code);
      assert.ok(!JSON.stringify(replies).includes(SECRET));
    }
  });

  it("serves a run's report in a sandbox, and nothing else from its directory", async () => {
    const [run, ...others] = await getJson('api/runs');
    assert.deepEqual([run.name, others], [MARKUP, []]);
    const requestRunFile = (path: string) => sendRawRequest(run.url.replace('index.html', path));
    assert.match(
      (await requestRunFile('index.html')).headers['content-security-policy'],
      /^sandbox allow-downloads;/,
    );
    assert.equal((await requestRunFile('tables/a.csv')).body, 'a\n1\n');
    const hiddenPaths = [
      'run.json',
      'inputs/private.csv',
      'tables/link.csv',
      'figures/secret.txt',
      '../../secret.txt',
      'tables/..%2f..%2f..%2fsecret.txt',
    ];
    for (const path of hiddenPaths) assert.equal((await requestRunFile(path)).status, 404, path);
  });

  it('refuses a port in use, a missing dataset and a missing runs directory', async () => {
    await assert.rejects(startExplorer({ port: Number(new URL(server.url).port) }), /is in use/);
    await assert.rejects(startExplorer({ datasets: ['socal'] }), /Did you mean "social"/);
    await assert.rejects(
      startExplorer({ runs: [join(server.directory, 'none')] }),
      /runs directory does not exist/,
    );
  });

  it('starts as a command on 127.0.0.1 with the shipped datasets, and stops on Ctrl-C', async () => {
    const command = execa(process.execPath, [...HIFUN_NODE_ARGS, 'serve', '--port', '0']);
    try {
      const [url] = await once(createInterface(command.stdout), 'line');
      assert.match(url, /^http:\/\/127\.0\.0\.1:\d+\/#token=[0-9a-f]{48}$/);
      assert.notEqual(new URL(url).hash, new URL(server.url).hash);
      const { datasets } = await (
        await fetch(new URL('api/overview', url), { headers: getAuthorization(url) })
      ).json();
      assert.deepEqual(datasets.slice(0, 4), ['social', 'commerce', 'road', 'wordnet']);
    } finally {
      command.kill('SIGINT');
    }
    assert.equal((await command).exitCode, 0);
  });
});
