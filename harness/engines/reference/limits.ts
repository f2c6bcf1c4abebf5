import { getHeapStatistics } from 'node:v8';
import { HifunError } from '../../common/errors.ts';

/** A larger result would exhaust the heap, and end the process instead of the query. */
const MAX_SIZE = 20_000_000;

/** `unit` names what `size` counts, such as "rows of a join". */
export function checkSize(size: number, unit: string): void {
  if (size > MAX_SIZE)
    throw new HifunError('too_large', `the reference engine holds at most ${MAX_SIZE} ${unit}`);
}

const STEPS_PER_ABORT_CHECK = 200_000;

/** Returns a function that counts steps of work, and calls `checkAbort` periodically. Await its result. */
export function createAbortPoller(
  checkAbort: () => Promise<void>,
): (stepCount: number) => Promise<void> | undefined {
  let pendingSteps = 0;
  return (stepCount) => {
    pendingSteps += stepCount;
    if (pendingSteps < STEPS_PER_ABORT_CHECK) return undefined;
    pendingSteps = 0;
    return checkAbort();
  };
}

const MAX_HEAP_FRACTION = 0.8;

/** The list elements that expressions have built or visited since the current row began. */
let rowElementCount = 0;
let elementsSinceHeapCheck = 0;

/** Counts `count` list elements, and fails before nested lists exhaust the heap or make one row uninterruptible. */
export function recordElements(count: number): void {
  rowElementCount += count;
  checkSize(rowElementCount, 'list elements for one row');
  elementsSinceHeapCheck += count;
  if (elementsSinceHeapCheck < STEPS_PER_ABORT_CHECK) return;
  elementsSinceHeapCheck = 0;
  const { used_heap_size: usedBytes, heap_size_limit: limitBytes } = getHeapStatistics();
  if (usedBytes > MAX_HEAP_FRACTION * limitBytes)
    throw new HifunError(
      'too_large',
      'the lists of the query do not fit in the heap of the reference engine',
    );
}

export function resetElementCount(): void {
  rowElementCount = 0;
}

/** Calls `visit` for each row, and `checkAbort` periodically. */
export async function visitRows(
  rowCount: number,
  checkAbort: () => Promise<void>,
  visit: (row: number) => void,
): Promise<void> {
  const poll = createAbortPoller(checkAbort);
  for (let row = 0; row < rowCount; row++) {
    visit(row);
    const pending = poll(1 + rowElementCount);
    if (pending) await pending;
  }
}
