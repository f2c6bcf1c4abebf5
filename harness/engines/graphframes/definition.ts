import type { EngineDefinition } from '../engine.ts';
import { createSparkEngineDefinition } from '../spark/definition.ts';

/** Searches are GraphFrames' Pregel. A GraphFrame is two DataFrames, so the other operations are Spark's. */
export const graphframes: EngineDefinition = createSparkEngineDefinition('graph', 'pregel');
