import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { extract } from 'tar';
import { hashDirectory } from '../../harness/bench/measure/run-directory.ts';
import { sha256 } from '../../harness/common/hash.ts';
import { resolvePackagePath } from '../../harness/common/paths.ts';
import { createScratchDirectory } from '../support/files.ts';

/**
 * A kit that version 0.1.0 made with --data, without its harness, HTML and images. Its manifest has an address
 * for `postgres`, an engine that the run does not use. Never regenerate it.
 */
export const KIT_V1 = resolvePackagePath('test', 'fixtures', 'kit-v1.tar.gz');
export const WITHOUT_ADDRESS = 'engines.settings.postgres.address=';

export function unpackKit(file: string) {
  const directory = createScratchDirectory();
  extract({ file, cwd: directory, strip: 1, sync: true });
  return directory;
}

/** Unpacks `file` and applies `edits` by path, with all hashes made to match, as a kit's author can. */
export async function editKit(file: string, edits: Record<string, (text: string) => string>) {
  const directory = unpackKit(file);
  const readText = (path: string) => readFileSync(join(directory, path), { encoding: 'utf8', flag: 'a+' });
  const [list, index] = ['run/files.json', 'kit.json'].map((path) => JSON.parse(readText(path)));
  for (const [path, edit] of Object.entries(edits)) {
    mkdirSync(dirname(join(directory, path)), { recursive: true });
    const text = edit(readText(path));
    writeFileSync(join(directory, path), text);
    if (!path.startsWith('run/')) continue;
    const runPath = path.slice('run/'.length);
    list.parts[runPath in list.parts.report ? 'report' : 'data'][runPath] = sha256(text);
  }
  writeFileSync(join(directory, 'run/files.json'), JSON.stringify(list));
  rmSync(join(directory, 'kit.json'));
  writeFileSync(
    join(directory, 'kit.json'),
    JSON.stringify({ ...index, files: await hashDirectory(directory) }),
  );
  return directory;
}

export function createOutputPath(name = 'out') {
  return join(createScratchDirectory(), name);
}
