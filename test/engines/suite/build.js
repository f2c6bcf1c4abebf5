// Bundles the suite as dist/testing.js. Its imports of the harness point into dist/, so both share one registry.
import { build } from 'esbuild';

const HARNESS_MODULE = /^(?:\.\.\/)+harness\/(.*)\.ts$/;

await build({
  entryPoints: ['test/engines/suite/index.ts'],
  outfile: 'dist/testing.js',
  bundle: true,
  format: 'esm',
  platform: 'node',
  packages: 'external',
  plugins: [
    {
      name: 'compiled-harness',
      setup: ({ onResolve }) =>
        onResolve({ filter: HARNESS_MODULE }, ({ path }) => ({
          path: path.replace(HARNESS_MODULE, './$1.js'),
          external: true,
        })),
    },
  ],
});
