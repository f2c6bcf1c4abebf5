import { join } from 'node:path';
import type { Dataset } from '../../harness/catalog/dataset.ts';
import type { Batch } from '../../harness/common/batch.ts';
import type { Random } from '../../harness/common/random.ts';
import { getColumnNames } from '../../harness/common/values.ts';
import { openDataset } from '../../harness/ingest/open-dataset.ts';
import { createScratchDirectory } from '../support/files.ts';

/** `person.boss` has NULLs, `note.person` dangles, and `link` has a loop, a cycle and parallel edges. */
export const FILES = {
  'dataset.yaml': `
tables:
  city: { path: city.csv, primaryKey: id }
  person: { path: person.csv, primaryKey: id, references: { city: city.id, boss: person.id } }
  link: { path: link.csv, references: { src: person.id, dst: person.id } }
  note: { path: note.csv, primaryKey: [person, position], references: { person: person.id } }
graphs:
  social:
    vertices: { table: person, key: id }
    edges: [{ table: link, from: src, to: dst, label: LINK }]
`,
  'city.csv': 'id,size\n1,2\n2,\n3,2\n',
  'person.csv': 'id,city,boss,age\n1,1,,3\n2,1,1,1\n3,2,1,\n4,2,3,3\n5,1,,2\n',
  'link.csv': 'src,dst\n1,2\n2,3\n3,1\n1,2\n4,4\n3,4\n',
  'note.csv': 'person,position,score\n1,1,2\n1,2,\n3,1,2\n9,1,4\n',
};

export const SEED = Number(process.env.HIFUN_TEST_SEED ?? 1);

let dataset: Promise<Dataset> | undefined;

export function openOptimizerFixture() {
  dataset ??= openDataset(join(createScratchDirectory(FILES), 'dataset.yaml'));
  return dataset;
}

/** The same constraints with each table's statistics scaled, so that cost-based rules decide differently. */
export function scaleStatistics(original: Dataset, getFactor: (table: string) => number): Dataset {
  const tables = [...original.tables].map(([name, table]) => {
    const factor = getFactor(name);
    const schema = table.schema.map((column) => {
      const { nullCount, distinctCount } = column.statistics;
      const statistics = {
        ...column.statistics,
        nullCount: nullCount * factor,
        distinctCount: distinctCount * factor,
        frequent: [],
        width: 100,
      };
      return { ...column, statistics };
    });
    return [name, { ...table, schema, rowCount: table.rowCount * factor }] as const;
  });
  return { ...original, tables: new Map(tables) };
}

export const pickItem = <Item>(random: Random, items: readonly Item[]) =>
  items[Math.floor(random() * items.length)];

/** The column names and the rows as text, for `deepEqual`. */
export function listRows({ schema, rowCount, vectors }: Batch, keepsOrder = false) {
  const rows = Array.from({ length: rowCount }, (_, row) =>
    JSON.stringify(vectors.map((vector) => vector[row])),
  );
  return [getColumnNames(schema), keepsOrder ? rows : rows.sort()];
}
