import assert from 'node:assert/strict';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Browser, BrowserContext, Page } from 'playwright-core';
import { DEFAULT_PROTOCOL } from '../../harness/bench/measure/protocol-settings.ts';
import { resolveCachePath } from '../../harness/common/paths.ts';
import { type Explorer, startExplorer } from '../../harness/explorer/server.ts';
import { evaluateRace } from '../../harness/explorer/worker/verdict.ts';
import { createScratchDirectory } from '../support/files.ts';
import {
  describeWithChromium,
  finishJob,
  getButton,
  getCard,
  getEditor,
  launchChromium,
  typeQuery,
} from './browser.ts';
import { createNoisyPlans, LONG_RUNNING_QUERY, SALE_COUNT } from './fixture.ts';

const SHOP_DESCRIPTOR = `
tables:
  sale:
    sql: >
      SELECT i AS id, 1 AS shop, (1.1 + i % 2)::DECIMAL(9, 2) AS price, 9007199254740993 + (i = 0)::INT AS big
      FROM range(${SALE_COUNT}) t(i)
`;
const YAML_DRAFT =
  '# my note\noperations: [{ op_id: a, type: FILTER, source: sale, predicate: { column: price, operator: "=", value: 1.10 } }]';
const SCRIPT = 'low: (shop, price, min) from sale\nhigh: (shop, price, max) from sale';

const BLOCK_STORAGE = `for (const name of ['localStorage', 'sessionStorage'])
  Object.defineProperty(window, name, { get() { throw new DOMException('denied', 'SecurityError'); } });`;
const FILL_STORAGE = `for (let size = 2 ** 22; size >= 1; size /= 2)
  try { localStorage.setItem('filler', (localStorage.getItem('filler') ?? '') + 'x'.repeat(size)); } catch {}`;

describeWithChromium("the explorer page's state, in Chromium", () => {
  let datasets: string[];
  let server: Explorer;
  let browser: Browser;
  let context: BrowserContext;
  let page: Page;
  const pageErrors: string[] = [];

  before(async () => {
    const directory = createScratchDirectory({
      'shop/dataset.yaml': SHOP_DESCRIPTOR,
      'other/dataset.yaml': 'tables: { item: { sql: SELECT 1 AS id } }',
    });
    datasets = ['shop', 'other'].map((name) => join(directory, name));
    [server, browser] = await Promise.all([startExplorer({ datasets }), launchChromium()]);
  });
  beforeEach(async () => {
    rmSync(resolveCachePath('drafts'), { recursive: true, force: true, maxRetries: 3 });
    context = await browser.newContext({ viewport: { width: 1280, height: 720 } });
    context.on('weberror', (error) => pageErrors.push(error.error().message));
    page = await openTab();
  });
  afterEach(async () => {
    await context.close();
    assert.deepEqual(pageErrors.splice(0), []);
  });
  after(async () => {
    await browser?.close();
    await server?.close();
  });

  async function openTab() {
    const tab = await context.newPage();
    await tab.goto(server.url);
    await getEditor(tab).waitFor();
    return tab;
  }

  async function assertEditorText(expected: string, tab = page) {
    const readText = async () => (await getEditor(tab).locator('.cm-line').allTextContents()).join('\n');
    for (let attempt = 0; attempt < 200 && (await readText()) !== expected; attempt++)
      await tab.waitForTimeout(50);
    assert.equal(await readText(), expected);
  }

  async function openDraftList(tab = page) {
    await tab.getByRole('button', { name: /^Drafts/ }).click();
    return tab.getByRole('dialog', { name: 'Drafts' }).getByRole('article');
  }

  async function typeAndUpload(text: string) {
    const uploaded = page.waitForResponse(
      (response) => response.request().postDataJSON()?.text === text && response.url().endsWith('/drafts'),
    );
    await Promise.all([uploaded, typeQuery(page, text)]);
  }

  const getSelect = (name: string) => page.getByRole('combobox', { name });
  const runQuery = (action = 'Run') => finishJob(page, () => getButton(page, action).click());

  it('keeps typed text through a sample, an overwrite, another dataset and a reload', async () => {
    await typeQuery(page, YAML_DRAFT);
    await getSelect('Sample').selectOption('1');
    await typeQuery(page, SCRIPT);
    await typeQuery(page, '# overwritten');
    await getSelect('Dataset').selectOption(datasets[1]);
    await getEditor(page).getByText('item').first().waitFor();
    await page.reload();
    assert.equal(await getSelect('Dataset').inputValue(), datasets[1]);
    await getSelect('Dataset').selectOption(datasets[0]);
    await assertEditorText('# overwritten');
    const drafts = await openDraftList();
    assert.deepEqual(await drafts.locator('pre').allTextContents(), ['# overwritten', SCRIPT, YAML_DRAFT]);
    await drafts.last().getByRole('button', { name: 'Open' }).click();
    await assertEditorText(YAML_DRAFT);
  });

  it('returns to the typed text of a notation, with its comments and its decimals', async () => {
    await typeQuery(page, YAML_DRAFT);
    await getButton(page, 'JSON').click();
    await getEditor(page).getByText('"value": 1.10').waitFor();
    await getButton(page, 'HIFUN').click();
    await typeQuery(page, SCRIPT);
    await page.reload();
    await getButton(page, 'YAML').click();
    await assertEditorText(YAML_DRAFT);
    await getButton(page, 'HIFUN').click();
    await assertEditorText(SCRIPT);
  });

  it('keeps the text and the choices of two tabs apart', async () => {
    await typeQuery(page, '# shared');
    const second = await openTab();
    await assertEditorText('# shared', second);
    for (const [tab, suffix] of [
      [second, ' second'],
      [page, ' first'],
    ] as const) {
      await getEditor(tab).press('End');
      await tab.keyboard.type(suffix);
    }
    await second.getByLabel('Route with').selectOption({ label: 'duckdb' });
    await Promise.all([page.reload(), second.reload()]);
    await assertEditorText('# shared first');
    await assertEditorText('# shared second', second);
    assert.equal(await getSelect('Route with').inputValue(), '0');
  });

  for (const [condition, script] of [
    ['available', ''],
    ['blocked', BLOCK_STORAGE],
    ['full', FILL_STORAGE],
  ]) {
    it(`restores the text and every choice where storage is ${condition}`, async () => {
      await context.addInitScript(script);
      await page.reload();
      await typeAndUpload(SCRIPT);
      await getSelect('Query').selectOption('high');
      await getSelect('Route with').selectOption({ label: 'duckdb' });
      const isSchemaOpen = () => page.getByText('120,000 rows').isVisible();
      const wasSchemaOpen = await isSchemaOpen();
      await page.getByText('1 table and 0 graphs').click();
      await page.waitForFunction("'isSchemaOpen' in history.state");
      // The chosen query must run even before the restored text has been checked.
      await page.route('**/api/check', () => {});
      await page.reload();
      await assertEditorText(SCRIPT);
      await runQuery();
      assert.match(await getCard(page, 'Results').innerText(), /of high.*forced on duckdb/s);
      assert.deepEqual(await getCard(page, 'Rows').getByRole('cell').allTextContents(), ['1', '2.10']);
      assert.equal(await isSchemaOpen(), !wasSchemaOpen);
    });
  }

  it('deletes a draft permanently', async () => {
    await typeAndUpload(SCRIPT);
    await getSelect('Sample').selectOption('0');
    page.once('dialog', (dialog) => dialog.accept());
    await (await openDraftList()).getByRole('button', { name: 'Delete' }).click();
    await page.reload();
    await getButton(page, 'Drafts (0)').waitFor();
  });

  it('marks results as stale under another query, routing or dataset, until that is undone', async () => {
    const waitForStale = (input: string) => page.getByText(`Stale results: the ${input} changed`).waitFor();
    const waitForCurrent = () => page.locator('[data-stale=false]').waitFor();
    await typeQuery(page, SCRIPT);
    await runQuery();
    for (const [name, other, input] of [
      ['Query', 'high', 'query'],
      ['Route with', '1', 'routing'],
      ['Dataset', datasets[1], 'dataset'],
    ]) {
      const original = await getSelect(name).inputValue();
      await getSelect(name).selectOption(other);
      await waitForStale(input);
      await getSelect(name).selectOption(original);
      await waitForCurrent();
    }
    await getEditor(page).press('x');
    await waitForStale('query');
    await getEditor(page).press('Backspace');
    await waitForCurrent();
  });

  it('cancels on Escape only if there is nothing to close', async () => {
    await typeQuery(page, LONG_RUNNING_QUERY);
    await getButton(page, 'Run').click();
    await page.getByText('Running…').waitFor();
    const overlays = {
      '#runs': () => getButton(page, 'Past runs').click(),
      '#drafts': openDraftList,
      '.cm-tooltip-autocomplete': () => getEditor(page).press('Control+Space'),
      '.cm-search': () => getEditor(page).press('ControlOrMeta+f'),
    };
    for (const [selector, open] of Object.entries(overlays)) {
      await open();
      await page.locator(selector).waitFor();
      await page.keyboard.down('Escape');
      await page.locator(selector).waitFor({ state: 'hidden' });
      // A second `down` is an auto-repeat.
      await page.keyboard.down('Escape');
      await page.keyboard.up('Escape');
      assert.equal(await getCard(page, 'Results').getAttribute('data-phase'), 'running', selector);
    }
    await page.keyboard.press('Escape');
    await page.getByText('Cancelled.').waitFor();
  });

  it('shows every digit of an exact progressive answer', async () => {
    await typeQuery(page, 'q: (shop, {big, sum}, {price, sum}) from sale');
    await runQuery('Progressive');
    const total = 9007199254740993n * BigInt(SALE_COUNT) + 1n;
    assert.deepEqual(await getCard(page, 'Rows').getByRole('cell').allTextContents(), [
      '1',
      `${total}`,
      '192000.00',
    ]);
    assert.equal(await page.locator('figcaption b').innerText(), total.toLocaleString('en-US'));
    await getSelect('Column').selectOption('sum_price');
    await page.reload();
    await runQuery('Progressive');
    assert.equal(await page.locator('figcaption b').innerText(), '192,000.00');
  });

  it('reports a race with overlapping timings as noisy, and shows their spread', async () => {
    const race = evaluateRace(createNoisyPlans(), ['f0'], DEFAULT_PROTOCOL);
    await page.route('**/api/job', async (route) => {
      const response = await route.fetch({ postData: { ...route.request().postDataJSON(), action: 'run' } });
      await route.fulfill({ body: `${await response.text()}${JSON.stringify({ race })}\n` });
    });
    await runQuery('Race the engines');
    const text = await getCard(page, 'Race').innerText();
    assert.match(text, /Too noisy.*16\.3 ms \(middle half 11\.0 to 19\.0 ms\).*10\.4 ms.*8\.00 to 25\.0 ms/s);
    assert.doesNotMatch(text, /\btie|was right/);
  });

  it('explains a restart in a stale tab, and loses no draft', async () => {
    await server.close();
    await typeQuery(page, SCRIPT);
    await page
      .getByRole('alert')
      .getByText(/does not answer.*drafts are kept/)
      .waitFor();
    server = await startExplorer({ datasets, port: Number(new URL(server.url).port) });
    await page.reload();
    await page
      .getByRole('alert')
      .getByText(/earlier start of the server/)
      .waitFor();
    assert.equal(await (await openDraftList()).locator('pre').innerText(), SCRIPT);
    await page.goto(server.url);
    await assertEditorText(SCRIPT);
    assert.equal(await page.getByRole('alert').count(), 0);
    assert.deepEqual(await context.cookies(), []);
  });

  it('warns about text that could not be saved, and keeps it through a restart and a new port', async () => {
    await context.addInitScript(BLOCK_STORAGE);
    await page.reload();
    await getEditor(page).waitFor();
    await server.close();
    await typeQuery(page, SCRIPT);
    await page.getByText('exists only in this tab').waitFor();
    server = await startExplorer({ datasets, port: Number(new URL(server.url).port) });
    await page.goto(server.url);
    await page.getByText('exists only in this tab').waitFor({ state: 'detached' });
    const previous = server;
    server = await startExplorer({ datasets });
    await previous.close();
    await assertEditorText(SCRIPT, await openTab());
  });
});
