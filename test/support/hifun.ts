import { execa } from 'execa';
import { resolvePackagePath } from '../../harness/common/paths.ts';

/** The arguments with which Node runs the command from source. */
export const HIFUN_NODE_ARGS = [
  '--import',
  import.meta.resolve('tsx'),
  resolvePackagePath('harness', 'cli', 'main.ts'),
];

export function runHifun(args: string[], options: { cwd?: string; input?: string } = {}) {
  return execa(process.execPath, [...HIFUN_NODE_ARGS, ...args], { reject: false, ...options });
}

export function parseJsonLines(text: string) {
  return text.split('\n').map((line) => JSON.parse(line));
}
