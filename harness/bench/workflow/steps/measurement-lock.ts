import { withLock } from '../../../common/lock.ts';
import { resolveCachePath } from '../../../common/paths.ts';
import type { StepContext } from './step.ts';

/** Serializes measurement across runs that share a cache, so that they do not distort each other's timings. */
export function withMeasurementLock<Result>(
  { signal, progress }: StepContext,
  callback: () => Promise<Result>,
): Promise<Result> {
  const onWait = (): void => progress('waiting for another run to finish measuring');
  return withLock(resolveCachePath('locks', 'measuring'), callback, { signal, onWait });
}
