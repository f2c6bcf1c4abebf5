import { UnsupportedError } from '../../common/errors.ts';
import type { Origin } from '../../plan/nodes.ts';

export function createWatchError(feature: string, suggestion?: string, origin?: Origin): UnsupportedError {
  return new UnsupportedError(
    `watch cannot maintain ${feature}${origin ? ` (operation "${origin.id}")` : ''}`,
    { suggestion },
  );
}
