import { defineEngineSuite } from './suite/engine-suite.ts';

defineEngineSuite('duckdb', { maxDeclinedPlanFraction: 0 });
