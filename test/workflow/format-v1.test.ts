import assert from 'node:assert/strict';
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { readRun } from '../../harness/bench/measure/record.ts';
import { renderReportTexts } from '../../harness/bench/studies/run-report.ts';
import { compareRuns } from '../../harness/bench/workflow/compare/compare-runs.ts';
import { loadManifest } from '../../harness/bench/workflow/manifest/load-manifest.ts';
import { sha256 } from '../../harness/common/hash.ts';
import { resolvePackagePath } from '../../harness/common/paths.ts';
import { readModel } from '../../harness/router/model.ts';
import { createScratchDirectory } from '../support/files.ts';

/** A real run of three queries, without its report. Never edit or regenerate it. */
const FIXTURE = resolvePackagePath('test', 'fixtures', 'run-v1');

describe('a run of format version 1', () => {
  it('gives the figures that it gave when it was written', async () => {
    const strategies = (await renderReportTexts(await readRun(FIXTURE))).get('tables/strategies.csv');
    assert.match(String(strategies), /^always_sql,8\.1589385,9\.72952675,20\.1673055,0\.5,0,0\.38708/m);
  });

  it('points to its kit if its authors added an engine', async () => {
    const directory = createScratchDirectory();
    cpSync(FIXTURE, directory, { recursive: true });
    const [info, list] = ['run.json', 'files.json'].map((name) =>
      readFileSync(join(directory, name), 'utf8'),
    );
    const edited = info.replaceAll('"duckdb"', '"theirs"');
    writeFileSync(join(directory, 'run.json'), edited);
    writeFileSync(join(directory, 'files.json'), list.replace(sha256(info), sha256(edited)));
    await assert.rejects(readRun(directory), /engine "theirs", which this hifun-bench lacks.*its kit/);
  });

  it('has a model and a manifest that open, and can be compared', async () => {
    assert.equal((await readModel(join(FIXTURE, 'models', 'learned_dt.json'))).strategy, 'learned_dt');
    const { manifest } = await loadManifest(join(FIXTURE, 'manifest.yaml'), { dataset: [FIXTURE] });
    assert.equal(manifest.protocol.repetitions, 3);
    assert.equal((await compareRuns(FIXTURE, FIXTURE)).answers.exact, 3);
  });
});
