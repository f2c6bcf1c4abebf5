import { mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

/** Creates a temporary directory that contains `files`. It is removed when the test process exits. */
export function createScratchDirectory(files: Record<string, string | Uint8Array> = {}) {
  const directory = mkdtempSync(join(process.env.HIFUN_TEST_SCRATCH as string, 'scratch-'));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(directory, name)), { recursive: true });
    writeFileSync(join(directory, name), content);
  }
  return directory;
}

export function resolveExternalDataPath(...segments: string[]) {
  return join(process.env.HIFUN_TEST_DATA ?? '', ...segments);
}

/** For suites on data that the project may not ship. They are reported as skipped without HIFUN_TEST_DATA. */
export const describeExternal = (title: string, suite: (this: Mocha.Suite) => void) =>
  (process.env.HIFUN_TEST_DATA ? describe : describe.skip)(title, suite);
