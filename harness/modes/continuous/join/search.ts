import type { Value } from '../../../common/values.ts';
import type { Evaluator } from '../../../execution/evaluate.ts';
import type { SharedRows, Sink } from '../operators/change-stream.ts';
import type { RowIndex } from '../store/row-index.ts';
import type { RowStore } from '../store/row-store.ts';
import type { Statistic } from './statistic.ts';

export interface Alias {
  readonly rows: RowStore;
  /** Set if the rows are a table's own, which other aliases may read too. */
  readonly shared: SharedRows | undefined;
  /** Pairs of a column of `rows` and its index in the output. */
  outputs: Int32Array;
  /** The row that the search has currently bound. */
  boundRowId: number;
  /** The epoch of the last table change that this alias has processed. */
  changeEpoch: number;
  /** The first step of the searches from here. It is missing until it is needed, and after each revision. */
  firstStep: Step | undefined;
}

/** Finds the rows of one alias that agree with the bound row of another. */
export interface Probe {
  readonly from: Alias;
  readonly columns: Int32Array;
  /** The only one of `columns`, or -1. */
  readonly column: number;
  readonly index: RowIndex;
  readonly degree: Statistic;
}

export interface Step {
  readonly alias: Alias;
  /** The aliases that are bound before it, from the start on. */
  readonly boundAliases: readonly Alias[];
  readonly probe: Probe;
  /** The probes from the other bound aliases adjacent to `alias`. */
  readonly otherProbes: readonly Probe[];
  /** Whether the probes use different indexes, so that each row of one bucket must be compared with the other keys. */
  readonly comparesKeys: boolean;
  /** The conditions whose last column this step binds. */
  readonly checks: readonly Evaluator<undefined>[];
  readonly selectivity: Statistic;
  readonly next: Step | undefined;
}

/** The depth-first search for the matches of one row. */
export class JoinSearch {
  readonly #output: Value[];
  readonly #collectsStatistics: boolean;
  /** The number of bound aliases already decoded into the output. The rest are decoded on a match. */
  #decodedAliasCount = 0;

  constructor(output: Value[], collectsStatistics: boolean) {
    this.#output = output;
    this.#collectsStatistics = collectsStatistics;
  }

  /** The start alias's `boundRowId` must be set. */
  run(first: Step, weight: number, sink: Sink): void {
    this.#decodedAliasCount = 0;
    this.#extend(first, weight, sink);
  }

  #extend(step: Step, weight: number, sink: Sink): void {
    const { probe } = step;
    const head = findBucketHead(probe);
    const size = probe.index.getBucketSize(head);
    if (this.#collectsStatistics === true) probe.degree.observe(size);
    if (step.otherProbes.length > 0) this.#intersect(step, head, size, weight, sink);
    else if (size > 0) this.#scanBucket(step, probe, head, size, weight, sink);
  }

  /** Intersects the buckets of all probes, by scanning the smallest and comparing its rows with the other keys. */
  #intersect(step: Step, first: number, firstSize: number, weight: number, sink: Sink): void {
    const { otherProbes } = step;
    let scannedProbe = step.probe;
    let head = first;
    let minSize = firstSize;
    let candidates = firstSize;
    for (let index = 0; index < otherProbes.length; index++) {
      const probe = otherProbes[index];
      const bucketHead = findBucketHead(probe);
      const size = probe.index.getBucketSize(bucketHead);
      if (this.#collectsStatistics === true) probe.degree.observe(size);
      candidates += size;
      if (step.comparesKeys === false && bucketHead !== first) head = -1;
      else if (size < minSize) {
        minSize = size;
        scannedProbe = probe;
        head = bucketHead;
      }
    }
    if (candidates > 0) this.#scanBucket(step, scannedProbe, head, candidates, weight, sink);
  }

  /** Binds each row of the bucket that satisfies the step's keys and conditions. */
  #scanBucket(
    step: Step,
    scannedProbe: Probe,
    head: number,
    candidates: number,
    weight: number,
    sink: Sink,
  ): void {
    const { alias, next } = step;
    const { rows, shared, outputs } = alias;
    const { cells, stride } = rows;
    const { linkOffset } = scannedProbe.index;
    const depth = step.boundAliases.length;
    const output = this.#output;
    const isChecked = step.comparesKeys === true || step.checks.length > 0;
    const changing = shared === undefined ? -1 : shared.changingRowId;
    const isSet = shared !== undefined && shared.isSet === true;
    let matchCount = 0;
    let nextRowId = head < 0 ? head : cells[head * stride + linkOffset];
    // Reading one link ahead prefetches the next row.
    for (let id = head, prefetchedRowId = -1; id >= 0; id = nextRowId, nextRowId = prefetchedRowId) {
      prefetchedRowId = nextRowId < 0 ? nextRowId : cells[nextRowId * stride + linkOffset];
      alias.boundRowId = id;
      if (isChecked && !matchesStep(id, step, scannedProbe)) continue;
      const multiplicity = isSet && id !== changing ? 1 : getMultiplicity(alias, id);
      if (multiplicity === 0) continue;
      matchCount++;
      if (next === undefined) {
        if (this.#decodedAliasCount < depth) this.#decodeBoundRows(step.boundAliases);
        rows.decode(id, outputs, output);
        sink(output, weight * multiplicity);
      } else {
        if (this.#decodedAliasCount > depth) this.#decodedAliasCount = depth;
        this.#extend(next, weight * multiplicity, sink);
      }
    }
    if (this.#collectsStatistics === true) step.selectivity.observeRatio(matchCount, candidates);
  }

  #decodeBoundRows(aliases: readonly Alias[]): void {
    for (let index = this.#decodedAliasCount; index < aliases.length; index++) {
      const { rows, boundRowId, outputs } = aliases[index];
      rows.decode(boundRowId, outputs, this.#output);
    }
    this.#decodedAliasCount = aliases.length;
  }
}

function findBucketHead({ from, column, columns, index }: Probe): number {
  const { cells, stride } = from.rows;
  const base = from.boundRowId * stride;
  return column >= 0
    ? index.findJoinMatchByCode(cells[base + column])
    : index.findJoinMatch(cells, base, columns);
}

/** An alias sees the pending change of a row only after it has processed that change. */
function getMultiplicity({ rows, shared, changeEpoch }: Alias, id: number): number {
  return (
    rows.getWeight(id) +
    (id === shared?.changingRowId && changeEpoch === shared.changeEpoch ? shared.weightDelta : 0)
  );
}

function matchesStep(id: number, { probe, otherProbes, checks }: Step, scannedProbe: Probe): boolean {
  for (let index = -1; index < otherProbes.length; index++) {
    const other = index < 0 ? probe : otherProbes[index];
    const { rows, boundRowId } = other.from;
    if (
      other !== scannedProbe &&
      !other.index.hasKey(id, rows.cells, boundRowId * rows.stride, other.columns)
    )
      return false;
  }
  for (let index = 0; index < checks.length; index++) if (checks[index](undefined) !== true) return false;
  return true;
}
