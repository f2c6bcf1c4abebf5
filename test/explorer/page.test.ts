import assert from 'node:assert/strict';
import type { Browser, Page } from 'playwright-core';
import {
  describeWithChromium,
  finishJob,
  getButton,
  getCard,
  getEditor,
  launchChromium,
  typeQuery,
} from './browser.ts';
import {
  BY_REGION_QUERY,
  createScanQuery,
  type Fixture,
  LONG_RUNNING_QUERY,
  MARKUP,
  SPENDING_QUERY,
  startFixture,
} from './fixture.ts';

describeWithChromium('the explorer page, in Chromium', () => {
  let server: Fixture;
  let browser: Browser;
  let page: Page;
  const pageErrors: string[] = [];

  before(async () => {
    server = await startFixture();
    browser = await launchChromium();
    page = await browser.newPage({ viewport: { width: 1280, height: 720 } });
    page.setDefaultTimeout(100_000);
    page.on('pageerror', (error) => pageErrors.push(error.message));
    page.on('console', (message) => message.type() === 'error' && pageErrors.push(message.text()));
    page.on('request', (request) => {
      if (!request.url().startsWith(new URL('/', server.url).href) && !request.url().startsWith('data:'))
        pageErrors.push(request.url());
    });
    await page.goto(server.url);
  });
  after(async () => {
    await browser?.close();
    await server?.close();
  });
  afterEach(() => assert.deepEqual(pageErrors.splice(0), []));

  const locateEditor = () => getEditor(page);
  const locateButton = (name: string) => getButton(page, name);
  const locateCard = (name: string) => getCard(page, name);
  const readCells = () => locateCard('Rows').getByRole('cell').allTextContents();
  const enterQuery = (text: string) => typeQuery(page, text);
  const runJob = (startJob: () => Promise<void>) => finishJob(page, startJob);

  it('runs a sample by keyboard alone, at laptop width, and shows data as text', async () => {
    await locateEditor().waitFor();
    const isRunFocused = () => locateButton('Run').evaluate((element) => element.matches(':focus'));
    for (let pressCount = 0; !(await isRunFocused()); pressCount++) {
      assert.ok(pressCount < 15, 'Tab does not reach Run');
      await page.keyboard.press('Tab');
    }
    await runJob(() => page.keyboard.press('Enter'));
    assert.deepEqual((await readCells()).sort(), ['30000', '30000', MARKUP, 'Ann']);
    assert.equal(await page.locator('main img').count(), 0);
    assert.match(await locateCard('Fragments').innerText(), /f0\s*(duckdb|adjacency)\s+near/);
    assert.match(await locateCard('Decisions').innerText(), /predicted [\d.,]+ ms\s+baseline.+output/s);
    assert.match(await locateCard('Results').innerText(), /[\d.]+ µs/);
    assert.ok((await locateCard('Statements').locator('pre').first().innerText()).length > 20);
    for (const box of [page.locator('html'), locateCard('Results')]) {
      assert.ok(await box.evaluate((element) => element.scrollWidth <= element.clientWidth));
    }
  });

  it('highlights an error at its location, and clears it after a fix', async () => {
    await enterQuery(SPENDING_QUERY.replace('[name]', '[nme]'));
    await page.getByRole('button', { name: /Line 14.*Did you mean "name"/ }).waitFor();
    assert.equal(await page.locator('.cm-lintRange-error').innerText(), 'nme');
    await enterQuery(SPENDING_QUERY);
    await page.locator('.errors button').waitFor({ state: 'detached' });
  });

  it('converts to JSON, and races the engines', async () => {
    await locateButton('JSON').click();
    await locateEditor().getByText('"query_id"').waitFor();
    await runJob(() => locateEditor().press('Control+Shift+Enter'));
    assert.match(
      await locateCard('Race').innerText(),
      /(The router was (right|wrong)|A tie|Too noisy).*The checksums agree.*router's choice/s,
    );
  });

  it('runs the chosen query of a HIFUN script, on a forced engine', async () => {
    await locateButton('HIFUN').click();
    await page.getByRole('combobox', { name: 'Query' }).selectOption('by_buyer');
    await page.getByLabel('Route with').selectOption({ label: 'duckdb' });
    await runJob(() => locateButton('Run').click());
    assert.deepEqual((await readCells()).sort(), ['1', '2', '3', '4', '96', '97', '98', '99']);
    assert.ok(await locateButton('Race the engines').isDisabled());
  });

  it('runs Cypher with completion and parameters, and keeps the text of each language', async () => {
    await enterQuery('MATCH (p:person {id: $id}) RETURN [p.name] AS names, p.nme');
    await page.locator('.errors button').waitFor();
    await locateButton('Cypher').click();
    await page.getByLabel('$id').fill('2');
    await page.getByRole('button', { name: /Line 1.*Did you mean "name"/ }).waitFor();
    await locateEditor().press('Control+End');
    for (const _ of 'nme') await page.keyboard.press('Backspace');
    await page.keyboard.type('na');
    await page.getByRole('option', { name: /^name/ }).click();
    await runJob(() => locateButton('Run').click());
    assert.deepEqual(await readCells(), [`['${MARKUP}']`, MARKUP]);
    assert.equal(await page.locator('main img').count(), 0);

    await locateButton('SQL').click();
    await enterQuery('SELECT name FROM person WHERE id = :id - 1');
    await runJob(() => locateButton('Run').click());
    assert.deepEqual(await readCells(), ['Ann']);
    await page.reload();
    await locateButton('Cypher').click();
    await locateEditor().getByText('MATCH').waitFor();
    assert.equal(await page.getByLabel('$id').inputValue(), '2');
    await locateButton('HIFUN').click();
  });

  it('draws progressive estimates with their intervals', async () => {
    await enterQuery(BY_REGION_QUERY);
    await runJob(() => locateButton('Progressive').click());
    assert.equal(await page.getByRole('img', { name: /: 1,980,000$/ }).count(), 3);
    assert.ok((await page.locator('.whisker').count()) >= 3);
  });

  it('cancels with Escape, and then pages through a large answer', async () => {
    await enterQuery(LONG_RUNNING_QUERY);
    await locateButton('Run').click();
    await page.getByText('Running…').waitFor();
    await page.keyboard.press('Escape');
    await page.getByText('Cancelled.').waitFor();
    await enterQuery(createScanQuery('sale'));
    await runJob(() => locateEditor().press('Control+Enter'));
    await locateButton('Next rows').click();
    await locateCard('Rows').getByText('101 to 200 of the first 1,000 of 120,000 rows').waitFor();
  });

  it('keeps an edit over a reload', async () => {
    await enterQuery(createScanQuery('knows'));
    await page.reload();
    assert.equal(await locateEditor().innerText(), createScanQuery('knows'));
  });

  it("opens a report with one click, without its scripts or the page's origin", async () => {
    const link = page.getByRole('link', { name: `Latest report: ${MARKUP}` });
    const [report] = await Promise.all([page.context().waitForEvent('page'), link.click()]);
    await report.getByRole('link').waitFor();
    assert.ok(
      !String(await report.evaluate('location.href + document.referrer')).includes(server.url.slice(-20)),
    );
    assert.deepEqual([await report.title(), await report.evaluate('origin')], ['report', 'null']);
    const [table] = await Promise.all([report.waitForResponse('**/a.csv'), report.getByRole('link').click()]);
    assert.equal(table.status(), 200);
  });
});
