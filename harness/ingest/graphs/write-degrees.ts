import { writeFile } from 'node:fs/promises';
import {
  DEGREE_OFFSETS,
  ENTRY_WORDS,
  encodeKey,
  findSlot,
  NEIGHBOR_SUM_OFFSET,
  SLOT_WORDS,
} from '../../catalog/degree-layout.ts';
import type { Batch } from '../../common/batch.ts';
import type { LabelGraph } from './adjacency.ts';

/** One label's entries of the degree file, in the order of `rows`. */
export interface LabelDegrees {
  readonly rows: Int32Array;
  readonly entries: Uint32Array;
}

export function computeLabelDegrees(label: number, { rows, adjacency }: LabelGraph): LabelDegrees {
  const entries = new Uint32Array(rows.length * ENTRY_WORDS);
  for (const direction of ['OUT', 'IN', 'BOTH'] as const) {
    const { offsets, targets } = adjacency[direction];
    const isCopy = direction !== 'OUT' && adjacency[direction] === adjacency.OUT;
    const degreeOffset = DEGREE_OFFSETS[direction];
    for (let vertex = 0, entryOffset = 0; vertex < rows.length; vertex++, entryOffset += ENTRY_WORDS) {
      let sum = isCopy ? entries[entryOffset + DEGREE_OFFSETS.OUT + NEIGHBOR_SUM_OFFSET] : 0;
      for (let edge = offsets[vertex]; !isCopy && edge < offsets[vertex + 1]; edge++) {
        sum += offsets[targets[edge] + 1] - offsets[targets[edge]];
      }
      entries[entryOffset] = label;
      entries[entryOffset + degreeOffset] = offsets[vertex + 1] - offsets[vertex];
      entries[entryOffset + degreeOffset + NEIGHBOR_SUM_OFFSET] = sum;
    }
  }
  return { rows, entries };
}

/** `keys` are those of all vertices, in row order. */
export async function writeDegrees(
  file: string,
  labels: readonly LabelDegrees[],
  keys: AsyncIterable<Batch>,
  vertexCount: number,
): Promise<void> {
  const slotCount = Math.ceil(vertexCount * 1.5) + 1;
  const entryOffsets = new Uint32Array(vertexCount + 1);
  entryOffsets[0] = 1 + slotCount * SLOT_WORDS;
  for (const { rows } of labels) for (const row of rows) entryOffsets[row + 1] += ENTRY_WORDS;
  for (let row = 0; row < vertexCount; row++) entryOffsets[row + 1] += entryOffsets[row];

  const words = new Uint32Array(entryOffsets[vertexCount]);
  words[0] = slotCount;
  const writeOffsets = entryOffsets.slice();
  for (const { rows, entries } of labels) {
    for (let wordIndex = 0; wordIndex < entries.length; wordIndex++)
      words[writeOffsets[rows[Math.floor(wordIndex / ENTRY_WORDS)]]++] = entries[wordIndex];
  }
  const readWord = (index: number): number => words[index];
  let row = 0;
  for await (const { vectors, rowCount } of keys) {
    for (let index = 0; index < rowCount; index++, row++) {
      const key = encodeKey(vectors[0][index]);
      const slotOffset = findSlot(key, readWord);
      words[slotOffset] = key[0];
      words[slotOffset + 1] = key[1];
      words[slotOffset + 2] = entryOffsets[row];
      words[slotOffset + 3] = (entryOffsets[row + 1] - entryOffsets[row]) / ENTRY_WORDS;
    }
  }
  await writeFile(file, words);
}
