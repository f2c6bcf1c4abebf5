import { definePluginEngineSuite } from '../engines/suite/index.ts';
import { getExamplePath } from './support.ts';

definePluginEngineSuite(getExamplePath('pglite.mjs'), 'pglite', {
  maxUnsupportedFraction: 0.01,
  randomQueries: 40,
});
