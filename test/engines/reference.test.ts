import { defineEngineSuite } from './suite/engine-suite.ts';

defineEngineSuite('reference', { randomQueries: 500 });
