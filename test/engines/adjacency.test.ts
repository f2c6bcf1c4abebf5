import { defineEngineSuite } from './suite/engine-suite.ts';

defineEngineSuite('adjacency', { maxUnsupportedFraction: 0.1, maxExternalUnsupportedFraction: 0 });
