import { createRequire } from 'node:module';
import type * as Matrices from 'ml-matrix';

/** Loads ml-matrix lazily, since prediction does not need it, and with `require`, since training is synchronous. */
export function loadMatrixLibrary(): typeof Matrices {
  return createRequire(import.meta.url)('ml-matrix');
}
