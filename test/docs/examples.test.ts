import assert from 'node:assert/strict';
import { chmodSync, readFileSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { execa } from 'execa';
import { resolvePackagePath } from '../../harness/common/paths.ts';
import { createScratchDirectory } from '../support/files.ts';
import { HIFUN_NODE_ARGS } from '../support/hifun.ts';

const quoteShellWord = (word: string) => `'${word.replaceAll("'", "'\\''")}'`;

/**
 * Runs the examples of `page`: saves each block that names a `file=`, and runs each `sh` and `ts` block.
 * A `text` block must be a substring of the preceding block's stdout.
 */
async function runPageExamples(page: string, cwd: string) {
  const blocks = readFileSync(resolvePackagePath('docs', page), 'utf8').matchAll(
    /^```(\w+)(?: file=(\S+))?\n(.*?)^```/gms,
  );
  const bin = createScratchDirectory({
    hifun: `#!/bin/sh\nexec ${[process.execPath, ...HIFUN_NODE_ARGS].map(quoteShellWord).join(' ')} "$@"`,
  });
  chmodSync(join(bin, 'hifun'), 0o755);
  const run = execa({ cwd, env: { PATH: `${bin}${delimiter}${process.env.PATH}` } });
  let lastOutput = '';
  let checkedOutputCount = 0;
  for (const [, language, file, code] of blocks) {
    if (file) writeFileSync(join(cwd, file), code);
    else if (language === 'sh') lastOutput = (await run`sh -ec ${code}`).stdout;
    else if (language === 'ts') {
      const source = JSON.stringify(pathToFileURL(resolvePackagePath('harness', 'index.ts')));
      writeFileSync(join(cwd, 'example.mts'), code.replace("'hifun-bench'", source));
      lastOutput = (await run`${process.execPath} --import ${import.meta.resolve('tsx')} example.mts`).stdout;
    } else {
      assert.equal(language, 'text', `a block of ${page} is neither saved, run nor compared`);
      assert.ok(
        `${lastOutput}\n`.includes(code),
        `${page} shows\n${code}but this was printed:\n${lastOutput}`,
      );
      checkedOutputCount++;
    }
  }
  assert.ok(checkedOutputCount > 0);
}

describe('the examples in the docs', function () {
  this.timeout(600_000);

  it('run and print what the tutorial and then the API page show', async () => {
    const directory = createScratchDirectory();
    await runPageExamples('tutorial.md', directory);
    await runPageExamples('api.md', directory);
  });
});
