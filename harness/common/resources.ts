import { availableParallelism, totalmem } from 'node:os';

/** The resource limits of one engine. They are equal for all engines in a run. */
export interface Resources {
  readonly threads: number;
  readonly memoryBytes: number;
}

/** All cores, and a third of the memory: a router holds up to three embedded engines at once. */
export function getDefaultResources(): Resources {
  const totalMemoryBytes = Math.min(totalmem(), process.constrainedMemory() || Number.POSITIVE_INFINITY);
  return { threads: availableParallelism(), memoryBytes: Math.floor(totalMemoryBytes / 3) };
}
