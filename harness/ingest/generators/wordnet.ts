import { shuffle } from 'simple-statistics';
import { type Batch, createBatchFromRows } from '../../common/batch.ts';
import { createSeededRandom } from '../../common/random.ts';
import { INTEGER, STRING, type Value, type ValueType } from '../../common/values.ts';
import { withSession } from '../../duckdb/session.ts';
import { checkScale, type Generator, type GeneratorParameters } from './generator.ts';
import { LEXICONS, readSenses, readSynsets, type Sense, type Synset } from './wordnet-files.ts';
import { writeTable } from './write-table.ts';

const ATTRIBUTION = 'WordNet 3.1, copyright 2011 by Princeton University, used under the WordNet licence';

const HYPERNYM_KINDS = new Set(['HYPERNYM', 'INSTANCE_HYPERNYM']);

export const wordnet: Generator = {
  version: 1,
  getProvenance: ({ scale, seed }) =>
    scale < 1
      ? `Real data: a part of ${ATTRIBUTION}. It holds a share of ${scale} of the synsets, drawn with seed ${seed}.`
      : `Real data: the whole of ${ATTRIBUTION}.`,
  async generate(directory, parameters, { resources, onProgress }): Promise<void> {
    checkScale(parameters.scale);
    onProgress?.('Reading WordNet');
    const tables = createTables(sampleSynsets(await readSynsets(), parameters), await readSenses());
    await withSession(
      async (session) => {
        for (const [table, batch] of Object.entries(tables)) {
          await session.storeBatch('staged', batch);
          await writeTable(session, directory, table, 'FROM staged');
        }
      },
      { resources },
    );
  },
};

/**
 * Samples synsets with their transitive hypernyms, so that every path to a root is complete. It also includes the first
 * pointer of each kind, so that the sample has every edge label.
 */
function sampleSynsets(synsets: Synset[], { scale, seed }: GeneratorParameters): Synset[] {
  if (scale >= 1) return synsets;
  const byId = new Map(synsets.map((synset) => [synset.id, synset]));
  const selectedIds = new Set<number>();
  const selectWithHypernyms = (id: number): void => {
    if (selectedIds.has(id)) return;
    selectedIds.add(id);
    for (const { kind, target } of byId.get(id)?.pointers ?? [])
      if (HYPERNYM_KINDS.has(kind)) selectWithHypernyms(target);
  };
  const seenKinds = new Set<string>();
  for (const { id, pointers } of synsets) {
    for (const { kind, target } of pointers) {
      if (!seenKinds.has(kind)) [id, target].forEach(selectWithHypernyms);
      seenKinds.add(kind);
    }
  }
  for (const { id } of shuffle(synsets, createSeededRandom(seed, 'wordnet'))) {
    if (selectedIds.size >= scale * synsets.length) break;
    selectWithHypernyms(id);
  }
  return synsets.filter(({ id }) => selectedIds.has(id));
}

function createTables(synsets: readonly Synset[], allSenses: readonly Sense[]): Record<string, Batch> {
  const synsetIds = new Set(synsets.map(({ id }) => id));
  const senses = allSenses.filter(({ synset }) => synsetIds.has(synset));
  const lemmas = [...new Set(senses.map(({ lemma }) => lemma))];
  const wordIds = new Map(lemmas.map((lemma, index) => [lemma, index + 1]));
  return {
    lexicon: createTableBatch(
      { id: INTEGER, name: STRING },
      LEXICONS.map((name, id) => [id, name]),
    ),
    synset: createTableBatch(
      { id: INTEGER, name: STRING, part_of_speech: STRING, lexicon_id: INTEGER, gloss: STRING },
      synsets.map(({ id, name, partOfSpeech, lexicon, gloss }) => [id, name, partOfSpeech, lexicon, gloss]),
    ),
    word: createTableBatch(
      { id: INTEGER, lemma: STRING },
      lemmas.map((lemma, index) => [index + 1, lemma]),
    ),
    sense: createTableBatch(
      { word_id: INTEGER, synset_id: INTEGER, sense_number: INTEGER, tag_count: INTEGER },
      senses.map(({ lemma, synset, senseNumber, tagCount }) => [
        wordIds.get(lemma) ?? null,
        synset,
        senseNumber,
        tagCount,
      ]),
    ),
    pointer: createTableBatch(
      { source_id: INTEGER, target_id: INTEGER, kind: STRING },
      synsets.flatMap(({ id, pointers }) =>
        pointers.filter(({ target }) => synsetIds.has(target)).map(({ kind, target }) => [id, target, kind]),
      ),
    ),
  };
}

function createTableBatch(columns: Record<string, ValueType>, rows: readonly Value[][]): Batch {
  return createBatchFromRows(
    Object.entries(columns).map(([name, type]) => ({ name, type })),
    rows,
  );
}
