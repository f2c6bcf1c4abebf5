import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { formatNumber } from '../../harness/bench/report/format.ts';
import { getMacroName } from '../../harness/bench/report/latex.ts';
import { escapeLatex } from '../../harness/bench/report/latex-text.ts';
import { formatCsvTable, formatMarkdownTable } from '../../harness/bench/report/table-text.ts';
import { createSetupSection } from '../../harness/bench/studies/common-sections/setup.ts';
import { writeReport } from '../../harness/bench/studies/run-report.ts';
import { createHopWorkload, createSyntheticRun } from '../studies/synthetic-run.ts';
import { createScratchDirectory } from '../support/files.ts';

const MARKUP = '</svg><script>alert("x")</script>&amp;';
const TEX = String.raw`[\input{nothing}] 100% $x_1^2 #&~`;
const NAMES = [MARKUP, TEX, "=1+1,'; datum.x\u0007\n| é 東京 😀", 'constructor'];

describe('tables as text', () => {
  const table = {
    name: 'names',
    caption: 'Names.',
    columns: [{ name: 'name' }, { name: 'share', format: 'percent' as const }],
    rows: [
      { name: '=cmd|calc', share: -0.1 - 0.2 },
      { name: 'a_b "c",\n<b>*d*</b> [e](http://f)', share: Number.NaN },
    ],
  };

  it('escapes formulas in CSV text, but not negative numbers', () => {
    assert.equal(
      formatCsvTable(table),
      'name,share\n\'=cmd|calc,-0.3\n"a_b ""c"",\n<b>*d*</b> [e](http://f)",\n',
    );
  });

  it('escapes Markdown syntax', () => {
    assert.deepEqual(formatMarkdownTable(table).split('\n').slice(2, 4), [
      String.raw`| =cmd\|calc | -30.0% |`,
      String.raw`| a_b "c", \<b\>\*d\*\</b\> \[e\](http\://f) |  |`,
    ]);
  });

  it('escapes LaTeX syntax', () => {
    assert.equal(
      escapeLatex('[a_b] 5% \\x{} -- é'),
      String.raw`{[}a\_b] 5\% \textbackslash{}x\{\} -{}- \'{e}`,
    );
    assert.equal(escapeLatex('-1.5 [-2, 3] q-1'), '$-$1.5 {[}$-$2, 3] q-1');
    assert.equal(getMacroName('f1.learned_cost'), String.raw`\hifunFOneLearnedCost`);
  });

  it('rounds numbers for display', () => {
    const texts = [
      formatNumber(0.012345, 'ms'),
      formatNumber(12345.6, 'ms'),
      formatNumber(-1e-9, 'percent'),
      formatNumber(2, 'ratio'),
    ];
    assert.deepEqual(texts, ['0.0123', '12,346', '0.0%', '2.00×']);
  });
});

describe('the findings', () => {
  it('warn when many queries were measured on a noisy machine', async () => {
    const run = await createSyntheticRun(
      { shop: createHopWorkload((hops) => hops > 2).slice(0, 16) },
      { studies: {} },
    );
    const createSectionWithNoisyQueries = (noisyCount: number) =>
      createSetupSection({
        ...run,
        queries: run.queries.map((query, index) => ({ ...query, noisy: index < noisyCount })),
      });
    assert.deepEqual(createSectionWithNoisyQueries(1).findings, []);
    assert.match(String(createSectionWithNoisyQueries(2).findings), /noisy while 2 of 16 queries/);
  });
});

describe('a report on data with special characters in names', () => {
  let reportDirectory: string;
  const readReportFile = (path: string) => readFileSync(join(reportDirectory, path), 'latin1');

  before(async () => {
    const workloads = NAMES.map((name, index) => [
      index < 2 ? `${MARKUP}${TEX}@${index + 1}` : name,
      createHopWorkload((hops) => hops > 2, NAMES[Math.max(index, 1)]).slice(0, 16),
    ]);
    const strategy = 'learned_dt';
    const studies = {
      baselines: { control: strategy },
      'cross-dataset': { strategy, repeats: 1 },
      correctness: {},
      scale: { strategy },
    };
    const claims = [{ title: TEX + MARKUP, metric: 'regret', strategy: 'threshold', atMost: 0.5 }];
    const run = await createSyntheticRun(Object.fromEntries(workloads), {
      strategies: ['always_sql', 'threshold'],
      studies,
      claims,
    });
    reportDirectory = createScratchDirectory();
    await writeReport(run, reportDirectory);
  });

  it('is one page without scripts or external resources, with the names escaped', () => {
    const page = readReportFile('index.html');
    assert.doesNotMatch(page, /<(script|link|img|iframe)|href="(?![#\w./-]+")|url\((?!#|data:)/);
    assert.ok(page.includes('&lt;/svg&gt;&lt;script&gt;alert(&quot;x&quot;)&lt;/script&gt;&amp;amp;'));
    assert.match(page, /<title>Trained on: constructor\nTested on: constructor\nF1: /);
    for (const [, path] of page.matchAll(/href="([^#][^"]*)"/g))
      assert.ok(readReportFile(path).length > 0, path);
  });

  it('draws two annotated heatmaps as SVG, PNG and vector PDF with its font', () => {
    assert.equal(
      readReportFile('figures/cross-dataset.svg').match(/>([01]\.\d\d|n\/a)<\/text>/g)?.length,
      2 * 3 * 3,
    );
    assert.equal(readReportFile('figures/cross-dataset.png').slice(1, 4), 'PNG');
    const pdf = readReportFile('figures/cross-dataset.pdf');
    assert.match(pdf, /^%PDF.*FontFile2/s);
    assert.doesNotMatch(pdf, /Subtype \/Image|Helvetica/);
  });

  it('compiles with pdfLaTeX, where that is installed', async function () {
    const options = ['-interaction=nonstopmode', '-halt-on-error', '-no-shell-escape', 'report.tex'];
    const { code, exitCode, stdout } = await execa('pdflatex', options, {
      cwd: reportDirectory,
      reject: false,
    });
    if (code === 'ENOENT') this.skip();
    assert.equal(exitCode, 0, stdout.slice(-2000));
  });
});
