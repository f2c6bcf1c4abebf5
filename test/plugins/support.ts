import { pathToFileURL } from 'node:url';
import { execa } from 'execa';
import { resolvePackagePath } from '../../harness/common/paths.ts';

export const getExamplePath = (name: string) => resolvePackagePath('docs', 'examples', name);

const toImportSpecifier = (...path: string[]) => JSON.stringify(pathToFileURL(resolvePackagePath(...path)));

/**
 * Returns the JSON result of an async function `body`, which sees `api` and `observations` (the test helpers).
 * It runs in a new process, which has its own working directory, environment and module cache.
 */
export async function evaluateInChild(
  body: string,
  options: { cwd?: string; env?: Record<string, string> } = {},
) {
  const input = `const api = await import(${toImportSpecifier('harness', 'index.ts')});
const observations = await import(${toImportSpecifier('test', 'router', 'observations.ts')});
const { loadPlugins } = await import(${toImportSpecifier('harness', 'router', 'plugins', 'load.ts')});
const { createStrategy } = await import(${toImportSpecifier('harness', 'router', 'model.ts')});
const getError = (promise) => promise.then(() => null, ({ code, message }) => ({ code, message }));
console.log(JSON.stringify(await (async () => { ${body} })()));`;
  const args = ['--import', import.meta.resolve('tsx'), '--input-type=module'];
  return JSON.parse((await execa(process.execPath, args, { input, ...options })).stdout);
}

/** Trains an example's strategy where the graph engine wins small traversals, and decides a small and a large one. */
export function decideWithExample(file: string, strategy: string, env?: Record<string, string>) {
  return evaluateInChild(
    `const registry = await api.loadRegistry([${JSON.stringify(getExamplePath(file))}]);
    const observe = (size) => observations.createSyntheticObservation('t' + size, [
      { features: { has_traversal: 1, reached_log: size / 10 }, sqlMs: 25.5, graphMs: size + 1 },
    ]);
    const engines = observations.ENGINES;
    const model = api.trainModel('${strategy}', Array.from({ length: 50 }, (_, size) => observe(size)), { engines, seed: 1 }, registry);
    const trained = createStrategy(JSON.parse(JSON.stringify(model)), registry);
    return [3.5, 45.5].flatMap((size) => trained.decide(observe(size).profile, engines).assignment);`,
    { env },
  );
}
