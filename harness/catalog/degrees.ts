import { closeSync, openSync, readSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Value } from '../common/values.ts';
import type { Direction } from '../plan/nodes.ts';
import { type Dataset, type Graph, getGraph } from './dataset.ts';
import {
  DEGREE_FILE,
  DEGREE_OFFSETS,
  ENTRY_WORDS,
  encodeKey,
  findSlot,
  NEIGHBOR_SUM_OFFSET,
} from './degree-layout.ts';

const PAGE_BITS = 14;

const readers = new WeakMap<Graph, (index: number) => number>();

/** The number of distinct neighbors of the vertex `key`, or undefined if there is no such vertex. */
export function getVertexDegree(
  dataset: Dataset,
  graphName: string,
  labelIndex: number,
  direction: Direction,
  key: Value,
): number | undefined {
  return lookUpEntryWord(getGraph(dataset, graphName), labelIndex, DEGREE_OFFSETS[direction], key);
}

/**
 * The sum of the degrees of the neighbors of `key` (the edges visited at hop 2), or undefined for an unknown vertex.
 */
export function getNeighborDegreeSum(
  dataset: Dataset,
  graphName: string,
  labelIndex: number,
  direction: Direction,
  key: Value,
): number | undefined {
  return lookUpEntryWord(
    getGraph(dataset, graphName),
    labelIndex,
    DEGREE_OFFSETS[direction] + NEIGHBOR_SUM_OFFSET,
    key,
  );
}

function lookUpEntryWord(
  graph: Graph,
  labelIndex: number,
  wordOffset: number,
  key: Value,
): number | undefined {
  if (key === null || (typeof key === 'number' && !Number.isInteger(key))) return undefined;
  const readWord = readers.get(graph) ?? createPagedReader(graph);
  const slotOffset = findSlot(encodeKey(key), readWord);
  const start = readWord(slotOffset + 2);
  if (start === 0) return undefined;
  const end = start + readWord(slotOffset + 3) * ENTRY_WORDS;
  for (let entryOffset = start; entryOffset < end; entryOffset += ENTRY_WORDS) {
    if (readWord(entryOffset) === labelIndex) return readWord(entryOffset + wordOffset);
  }
  return 0;
}

/** Returns a word reader that loads pages of the degree file on demand, so one lookup costs about three page reads. */
function createPagedReader(graph: Graph): (index: number) => number {
  const file = join(dirname(graph.edgeFile), DEGREE_FILE);
  const pages = new Map<number, Uint32Array>();
  const readPage = (pageIndex: number): Uint32Array => {
    const page = new Uint32Array(1 << PAGE_BITS);
    const fileDescriptor = openSync(file, 'r');
    try {
      readSync(fileDescriptor, page, 0, page.byteLength, pageIndex * page.byteLength);
    } finally {
      closeSync(fileDescriptor);
    }
    pages.set(pageIndex, page);
    return page;
  };
  const readWord = (index: number): number =>
    (pages.get(index >>> PAGE_BITS) ?? readPage(index >>> PAGE_BITS))[index & ((1 << PAGE_BITS) - 1)];
  readers.set(graph, readWord);
  return readWord;
}
