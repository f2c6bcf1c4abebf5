import { formatMegabytes, MemoryLimitError } from '../../../common/memory-budget.ts';
import type { Value } from '../../../common/values.ts';
import { allocateShared } from '../storage/arrays.ts';

/** Columns of values or of codes. A column may be longer than `count`. */
export interface RowData {
  readonly count: number;
  readonly columns: readonly ArrayLike<Value>[];
}

export interface MemoryUser {
  /** Names it in the error at the limit. */
  readonly operator: string;
  readonly byteSize: number;
}

/** What one thread needs to run a pipeline. It can be sent to a worker. */
export interface RunInput {
  readonly constants: readonly Value[];
  /** By stage index. */
  readonly relations: readonly (RowData | undefined)[];
  readonly limitBytes: number;
  /** Shared by the threads of one pipeline, and indexed by `Control`. */
  readonly control?: Int32Array;
}

export const Control = { nextMorsel: 0, isAborted: 1 } as const;

/** Thrown out of a pipeline that was aborted or passed its deadline. */
export class InterruptedError extends Error {}

const MIN_SHARED_ROWS = 2000;
const TICKS_PER_POLL = 1 << 15;
const MAX_POOLED_BYTES = 1 << 28;

/** Zeroed arrays by length, so that a short query does not pay to allocate one for each vertex of a large graph. */
const arrayPool = new Map<number, Int32Array[]>();
let pooledBytes = 0;

/** One thread's run of one pipeline. Generated code reports its work here, so that it can be limited and stopped. */
export class Run {
  readonly constants: readonly Value[];
  readonly relations: RunInput['relations'];
  readonly #input: RunInput;
  readonly #deadline: number;
  readonly #memoryUsers: MemoryUser[] = [];
  readonly #borrowedArrays: { readonly array: Int32Array; readonly clear: () => void }[] = [];
  #ticks = TICKS_PER_POLL;
  #morsel = 0;
  #claimedMorsel = -1;

  constructor(input: RunInput, deadline = Number.POSITIVE_INFINITY) {
    this.constants = input.constants;
    this.relations = input.relations;
    this.#input = input;
    this.#deadline = deadline;
  }

  /** Counts `iterations` of work. */
  tick(iterations: number): void {
    this.#ticks -= iterations;
    if (this.#ticks < 0) this.poll();
  }

  /** Whether this thread runs the next morsel. Every thread asks about the same morsels, in the same order. */
  claimMorsel(): boolean {
    const { control } = this.#input;
    if (!control) return true;
    if (this.#claimedMorsel < this.#morsel) this.#claimedMorsel = Atomics.add(control, Control.nextMorsel, 1);
    return this.#morsel++ === this.#claimedMorsel;
  }

  track<User extends MemoryUser>(user: User): User {
    this.#memoryUsers.push(user);
    return user;
  }

  /** A zeroed array. `clear` must zero it again when the run ends. */
  borrowArray(minLength: number, clear: () => void): Int32Array {
    const length = 2 ** Math.ceil(Math.log2(minLength));
    const pooledArray = arrayPool.get(length)?.pop();
    pooledBytes -= pooledArray?.byteLength ?? 0;
    const array = pooledArray ?? new Int32Array(length);
    this.#borrowedArrays.push({ array, clear });
    return array;
  }

  end(): void {
    for (const { array, clear } of this.#borrowedArrays) {
      if (pooledBytes + array.byteLength > MAX_POOLED_BYTES) continue;
      clear();
      pooledBytes += array.byteLength;
      if (!arrayPool.get(array.length)?.push(array)) arrayPool.set(array.length, [array]);
    }
  }

  poll(): void {
    this.#ticks = TICKS_PER_POLL;
    const { control, limitBytes } = this.#input;
    if (control && Atomics.load(control, Control.isAborted)) throw new InterruptedError();
    if (performance.now() > this.#deadline) throw new InterruptedError();
    const bytes = this.#memoryUsers.reduce((total, { byteSize }) => total + byteSize, 0);
    if (bytes <= limitBytes) return;
    const [{ operator }] = this.#memoryUsers.toSorted((left, right) => right.byteSize - left.byteSize);
    throw new MemoryLimitError(
      `adjacency's ${operator} would need more than its ${formatMegabytes(limitBytes)} of working memory: at least ${formatMegabytes(bytes)}`,
    );
  }
}

/** Copies columns of codes to shared memory, which passes between threads far faster than an array is cloned. */
export function shareCodes<Data extends RowData>(rows: Data, isEncoded: readonly boolean[]): Data {
  if (rows.count < MIN_SHARED_ROWS) return rows;
  const columns = rows.columns.map((column, index) => {
    if (!isEncoded[index] || !Array.isArray(column)) return column;
    const codes = allocateShared(rows.count);
    for (let row = 0; row < rows.count; row++) codes[row] = column[row];
    return codes;
  });
  return { ...rows, columns };
}
