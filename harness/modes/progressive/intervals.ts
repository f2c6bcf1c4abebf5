import { type Batch, getColumnVector } from '../../common/batch.ts';
import { getDecimalScale } from '../../common/values.ts';
import { getColumn } from '../../plan/walk.ts';
import type { Formula } from './formulas.ts';
import { REPLICATE_COUNT } from './hash-partitioning.ts';
import { computeMargins, type Interval, type Margins } from './jackknife.ts';
import type { ReplicatedEstimate } from './replicates.ts';

/** The probability that an interval, or the bound on a whole snapshot, misses the exact answer. */
export const RISK = 0.05;
/** The relative error that floating-point summation may add. */
const SUMMATION_ERROR = 1e-11;

/** For each estimated column that can have them, an interval or null for each row. */
export type Intervals = ReadonlyMap<string, readonly (Interval | null)[]>;

export type CallFormula = Formula & { kind: 'call' };

/** Computes the intervals of a batch's estimated cells from the replicates of the aggregates behind them. */
export class IntervalCalculator {
  readonly #batch: Batch;
  readonly #estimates: ReadonlyMap<string, Formula | null>;
  readonly #fraction: number;
  readonly #getReplicates: (call: CallFormula, groupId: unknown) => ReplicatedEstimate | undefined;

  /** `fraction` of the units has been read. `getReplicates` returns undefined for a call without an interval. */
  constructor(
    batch: Batch,
    estimates: ReadonlyMap<string, Formula | null>,
    fraction: number,
    getReplicates: (call: CallFormula, groupId: unknown) => ReplicatedEstimate | undefined,
  ) {
    this.#batch = batch;
    this.#estimates = estimates;
    this.#fraction = fraction;
    this.#getReplicates = getReplicates;
  }

  /** Each interval misses its exact value with probability `risk`. */
  computeIntervals(risk: number): Intervals {
    return new Map(
      [...this.#estimates].flatMap(([name, formula]) =>
        formula ? [[name, this.#computeColumnIntervals(name, formula, risk)] as const] : [],
      ),
    );
  }

  #computeColumnIntervals(columnName: string, formula: Formula, risk: number): (Interval | null)[] {
    const { type } = getColumn(this.#batch, columnName);
    return Array.from(getColumnVector(this.#batch, columnName), (cell, rowIndex) => {
      const replicated = cell === null ? undefined : this.#evaluateFormula(formula, rowIndex, risk);
      if (!replicated) return null;
      const { value, floor = Number.NEGATIVE_INFINITY } = replicated;
      const [below, above] = this.#computeMargins(replicated, risk);
      // The cell differs from `value` if it is rounded, or if its group is small and was scaled less.
      const estimate = Number(cell) / 10 ** getDecimalScale(type);
      const low = Math.min(estimate, Math.max(value - below, floor));
      const high = Math.max(estimate, value + above);
      if (!Number.isFinite(high - low)) return null;
      return type.kind === 'integer' ? [Math.floor(low), Math.ceil(high)] : [low, high];
    });
  }

  #computeMargins(replicated: ReplicatedEstimate, risk: number): Margins {
    const extraMargin = replicated.extraMargin + Math.abs(replicated.value) * SUMMATION_ERROR;
    const [below, above] = computeMargins(replicated, this.#fraction, risk);
    return [below + extraMargin, above + extraMargin];
  }

  #evaluateFormula(formula: Formula, rowIndex: number, risk: number): ReplicatedEstimate | undefined {
    switch (formula.kind) {
      case 'call':
        return this.#getReplicates(formula, getColumnVector(this.#batch, formula.idColumn)[rowIndex]);
      case 'constant': {
        const value = getColumnVector(this.#batch, formula.column)[rowIndex] as number;
        const without = new Array<number>(REPLICATE_COUNT).fill(value);
        return { value, without, support: REPLICATE_COUNT, maxInfluence: [0, 0], extraMargin: 0 };
      }
      case 'coalesce': {
        const operand = this.#evaluateFormula(formula.operand, rowIndex, risk);
        // Without support the operand may be NULL so far, and one unread row would replace the default.
        return operand?.support === 0 ? undefined : operand;
      }
      case 'round': {
        const operand = this.#evaluateFormula(formula.operand, rowIndex, risk);
        // The estimate and the exact value are each rounded by up to half of the last digit.
        return (
          operand && {
            ...operand,
            floor: undefined,
            extraMargin: operand.extraMargin + 10 ** -formula.digits,
          }
        );
      }
      default: {
        const [left, right] = [formula.left, formula.right].map((operand) =>
          this.#evaluateFormula(operand, rowIndex, risk),
        );
        return left && right && this.#combineOperands(formula.kind, left, right, risk);
      }
    }
  }

  /** Applies `operator` to each replicate, and carries the worst-case terms through its partial derivatives. */
  #combineOperands(
    operator: keyof typeof OPERATORS,
    left: ReplicatedEstimate,
    right: ReplicatedEstimate,
    risk: number,
  ): ReplicatedEstimate | undefined {
    const { apply, differentiate } = OPERATORS[operator];
    const value = apply(left.value, right.value);
    // A quotient's error is its linearized error times the estimated divisor over the exact one.
    let inflation = 1;
    if (operator === '/') {
      const marginTowardZero = this.#computeMargins(right, risk)[right.value > 0 ? 0 : 1];
      inflation = 1 / (1 - marginTowardZero / Math.abs(right.value));
      if (!(inflation > 0 && Number.isFinite(inflation))) return undefined;
    }
    // The derivatives omit the product of the two errors, which dominates where both factors are near 0.
    const getMaxMargin = (operand: ReplicatedEstimate): number =>
      Math.max(...this.#computeMargins(operand, risk));
    const secondOrderError = operator === '*' ? getMaxMargin(left) * getMaxMargin(right) : 0;
    const slopes = differentiate(left.value, right.value).map((slope) => slope * inflation);
    const sumOperands = (getTerm: (operand: ReplicatedEstimate, slope: number) => number): number =>
      Math.abs(slopes[0]) * getTerm(left, slopes[0]) + Math.abs(slopes[1]) * getTerm(right, slopes[1]);
    const sumInfluences = (side: number): number =>
      sumOperands(({ maxInfluence }, slope) => maxInfluence[slope < 0 ? 1 - side : side]);
    return {
      value,
      without: left.without.map(
        (leftValue, index) => value + (apply(leftValue, right.without[index]) - value) * inflation,
      ),
      support: Math.min(left.support, right.support),
      maxInfluence: [sumInfluences(0), sumInfluences(1)],
      extraMargin: sumOperands(({ extraMargin }) => extraMargin) + secondOrderError,
    };
  }
}

interface Operator {
  apply(left: number, right: number): number;
  differentiate(left: number, right: number): [byLeft: number, byRight: number];
}

const OPERATORS: Record<'+' | '-' | '*' | '/', Operator> = {
  '+': { apply: (left, right) => left + right, differentiate: () => [1, 1] },
  '-': { apply: (left, right) => left - right, differentiate: () => [1, -1] },
  '*': { apply: (left, right) => left * right, differentiate: (left, right) => [right, left] },
  '/': {
    apply: (left, right) => left / right,
    differentiate: (left, right) => [1 / right, -left / right ** 2],
  },
};

export function findCalls(formula: Formula | null): CallFormula[] {
  if (!formula || formula.kind === 'constant') return [];
  if (formula.kind === 'call') return [formula];
  return ('operand' in formula ? [formula.operand] : [formula.left, formula.right]).flatMap(findCalls);
}
