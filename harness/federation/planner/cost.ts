import {
  type CardinalityEstimate,
  getCertainVariables,
  getVariables,
  intersectVariables,
  type JoinAlgorithm,
  listRequests,
  type Operation,
  type OperationOfKind,
} from '../algebra.ts';
import { MAX_PARTITIONS } from '../sources/partitions.ts';
import type { Term } from '../terms.ts';
import { estimateDistinctCount, estimateJoinSize, estimateSize } from './cardinality.ts';

/** Cost coefficients in milliseconds. Only their ratios to each other and to measured latencies matter. */
const REQUEST_MS = 2;
const KEY_TRANSFER_MS = 0.02;
const TERM_TRANSFER_MS = 0.006;
const ROW_HASHED_MS = 0.0004;
/** Weight of the time to the first row, relative to the time to the last row. */
const FIRST_ROW_WEIGHT = 0.1;
const CONCURRENT_REQUESTS = 4;
/** For a request without keys that its endpoint is expected to cut off, so that any keyed plan is cheaper. */
const TRUNCATION_PENALTY_MS = 1e9;

/** A physical plan with its estimates. `waitMs` of parallel inputs overlaps, and `workMs` is summed. */
export interface CostedPlan {
  readonly operation: Operation;
  readonly variables: readonly Term[];
  readonly certain: readonly Term[];
  readonly size: CardinalityEstimate;
  readonly firstMs: number;
  readonly waitMs: number;
  readonly workMs: number;
}

type TimeEstimate = Pick<CostedPlan, 'firstMs' | 'waitMs' | 'workMs'>;

export function computeCost({ firstMs, waitMs, workMs }: TimeEstimate): number {
  return waitMs + workMs + FIRST_ROW_WEIGHT * firstMs;
}

/** Estimates the cost of a non-join operation from its costed `inputs`. */
export function estimatePlan(logical: Operation, inputs: readonly CostedPlan[]): CostedPlan {
  const operation = { ...logical, inputs: inputs.map((input) => input.operation) };
  const times = operation.kind === 'request' ? estimateRequestTimes(operation) : combineTimes(inputs);
  return {
    ...times,
    operation,
    variables: getVariables(operation),
    certain: getCertainVariables(operation),
    size: estimateSize(operation),
  };
}

/** The cheapest join of `left` and `right` in this order. `forcedAlgorithm` is used if applicable. */
export function findCheapestJoin(
  left: CostedPlan,
  right: CostedPlan,
  forcedAlgorithm?: JoinAlgorithm,
  outer: Pick<OperationOfKind<'pair'>, 'optional' | 'condition'> = {},
): CostedPlan {
  const keys = intersectVariables(left.certain, right.certain);
  const size = estimateJoinSize(left.size, right.size, outer.optional);
  const combinedTimes = combineTimes([left, right]);
  const options = new Map<JoinAlgorithm, TimeEstimate>();
  options.set('hash', {
    firstMs: Math.max(left.firstMs, right.waitMs + right.workMs),
    waitMs: combinedTimes.waitMs,
    workMs: combinedTimes.workMs + ROW_HASHED_MS * (left.size.rows + 2 * right.size.rows),
  });
  if (!outer.optional)
    options.set('symmetric', {
      ...combinedTimes,
      workMs: combinedTimes.workMs + ROW_HASHED_MS * 3 * (left.size.rows + right.size.rows),
    });
  if (keys.length > 0 && acceptsKeys(right.operation)) {
    const keyCount = estimateDistinctCount(left.size, keys);
    const bindTimes = combineTimes(
      listRequests(right.operation).map((request) =>
        estimateRequestTimes(
          request,
          keyCount,
          Math.min(1, keyCount / estimateDistinctCount(request.size, keys)),
        ),
      ),
    );
    options.set('bind', {
      firstMs: left.firstMs + bindTimes.firstMs,
      waitMs: left.waitMs + bindTimes.waitMs,
      workMs: left.workMs + bindTimes.workMs + ROW_HASHED_MS * left.size.rows,
    });
  }
  const [algorithm, times] = [...options]
    .filter(([name]) => !forcedAlgorithm || !options.has(forcedAlgorithm) || name === forcedAlgorithm)
    .reduce((best, next) => (computeCost(next[1]) < computeCost(best[1]) ? next : best));
  return {
    ...times,
    workMs: times.workMs + ROW_HASHED_MS * size.rows,
    operation: { kind: 'pair', algorithm, keys, ...outer, inputs: [left.operation, right.operation] },
    variables: [...new Set([...left.variables, ...right.variables])],
    certain: outer.optional ? left.certain : [...new Set([...left.certain, ...right.certain])],
    size,
  };
}

function acceptsKeys(operation: Operation): boolean {
  if (operation.kind === 'request') return !operation.closed;
  return (operation.kind === 'union' || operation.kind === 'filter') && operation.inputs.every(acceptsKeys);
}

/** Estimates a request for all its rows, or for the `fraction` of them that `keyCount` keys select. */
function estimateRequestTimes(
  { sources, size, variables, blanks }: OperationOfKind<'request'>,
  keyCount = 0,
  fraction = 1,
): TimeEstimate {
  const rows = (size.rows * fraction) / sources.length;
  return combineTimes(
    sources.map((source) => {
      const { latencyMs, keysPerRequest, rowsPerRequest, rowLimit = Infinity } = source.getProfile();
      const batchCount = Math.max(1, Math.ceil(keyCount / keysPerRequest));
      const pageCount = Math.max(1, Math.ceil(rows / batchCount / rowsPerRequest));
      const transferMs = keyCount * KEY_TRANSFER_MS + rows * Math.max(1, variables.length) * TERM_TRANSFER_MS;
      const maxPartitions = blanks.some((blank) => blank.source === source) ? 1 : MAX_PARTITIONS / 2;
      const failureMs = keyCount === 0 && rows >= rowLimit * maxPartitions ? TRUNCATION_PENALTY_MS : 0;
      return {
        firstMs: latencyMs + transferMs / (batchCount * pageCount),
        waitMs: latencyMs * Math.ceil(batchCount / CONCURRENT_REQUESTS) * pageCount,
        workMs: batchCount * pageCount * REQUEST_MS + transferMs + failureMs,
      };
    }),
  );
}

function combineTimes(parts: readonly TimeEstimate[]): TimeEstimate {
  return {
    firstMs: Math.max(0, ...parts.map(({ firstMs }) => firstMs)),
    waitMs: Math.max(0, ...parts.map(({ waitMs }) => waitMs)),
    workMs: parts.reduce((total, { workMs }) => total + workMs, 0),
  };
}
