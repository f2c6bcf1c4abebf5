import { basename, dirname, relative } from 'node:path';
import { InputError } from '../../common/errors.ts';
import type { Layout, TableDefinition } from '../dataset-definition.ts';
import type { GraphDescriptor } from '../descriptor.ts';
import { getFileFormat } from '../readers/parts.ts';
import { LDBC_PROPERTY_GRAPH } from './ldbc-graph.ts';
import {
  createLdbcRelation,
  type EntityFiles,
  getEntityFiles,
  HADOOP_PART,
  SPARK_PART,
} from './ldbc-rows.ts';
import {
  LDBC_TABLES,
  type LdbcTable,
  MESSAGE_LIKE_SQL,
  MESSAGE_SQL,
  MESSAGE_TAG_SQL,
} from './ldbc-schema.ts';
import { omitAbsentTables } from './omit-absent.ts';

const SECTION_DIRECTORY = /[\\/](static|dynamic)$/;

const GRAPHS = new Map<string, GraphDescriptor>([
  [
    'snb',
    {
      vertices: { table: 'person', key: 'id' },
      edges: [{ table: 'knows', from: 'person1Id', to: 'person2Id', label: 'KNOWS', undirected: true }],
    },
  ],
  [
    'replies',
    {
      vertices: { table: 'message', key: 'id' },
      edges: [{ table: 'message', from: 'id', to: 'parentId', label: 'REPLY_OF' }],
    },
  ],
]);

function defineDerivedTable(name: string, sql: string, targets: Record<string, string>): TableDefinition {
  return {
    name,
    source: { sql, ordered: true },
    types: new Map(),
    options: {},
    primaryKey: [],
    references: Object.entries(targets).map(([column, targetTable]) => ({
      column,
      targetTable,
      targetColumn: 'id',
    })),
  };
}

/** Each derived table, after the tables that it reads. */
const DERIVED_TABLES: readonly [inputs: readonly string[], table: TableDefinition][] = [
  [
    ['post', 'comment'],
    {
      ...defineDerivedTable('message', MESSAGE_SQL, {
        creatorId: 'person',
        countryId: 'place',
        forumId: 'forum',
        parentId: 'message',
      }),
      primaryKey: ['id'],
      hiddenColumns: ['imageFile', 'language'],
    },
  ],
  [
    ['message', 'post_tag', 'comment_tag'],
    {
      ...defineDerivedTable('message_tag', MESSAGE_TAG_SQL, { messageId: 'message', tagId: 'tag' }),
      isInternal: true,
    },
  ],
  [
    ['message', 'post_like', 'comment_like'],
    {
      ...defineDerivedTable('message_like', MESSAGE_LIKE_SQL, { personId: 'person', messageId: 'message' }),
      isInternal: true,
    },
  ],
];

const ENTITIES = new Set(
  LDBC_TABLES.flatMap(({ entities, columns }) => [
    ...entities,
    ...columns.flatMap(({ separateEntities }) => separateEntities ?? []),
  ]),
);

interface EntityLocation {
  readonly entity?: string;
  /** The directory that holds the entity's files or its directory. */
  readonly directory: string;
}

/** Hadoop writes `person_0_0.csv`, and Spark `Person/part-*` or, for updates, `Person/batch_id=DAY/part-*`. */
function locatePartFile(file: string): EntityLocation {
  const directory = dirname(file).replace(/[\\/]batch_id=[^\\/]*$/, '');
  return SPARK_PART.test(basename(file))
    ? { entity: basename(directory), directory: dirname(directory) }
    : { entity: HADOOP_PART.exec(basename(file))?.[1], directory };
}

/** LDBC's converter and its example data have one file for each entity, such as `dynamic/Person.csv`. */
function locateSingleFile(file: string): EntityLocation {
  return { entity: basename(file).split('.')[0], directory: dirname(file) };
}

/** Groups files by the directory that holds their `static` and `dynamic`, and then by entity. */
export function groupEntityFiles(
  files: readonly string[],
  locate = locatePartFile,
): Map<string, EntityFiles> {
  const entitiesByDirectory = new Map<string, Map<string, string[]>>();
  for (const file of files) {
    const location = locate(file);
    const entity = location.entity?.toLowerCase();
    if (!entity || !ENTITIES.has(entity) || !getFileFormat(file)) continue;
    const parent = location.directory.replace(SECTION_DIRECTORY, '');
    const entities = entitiesByDirectory.get(parent) ?? new Map<string, string[]>();
    const parts = entities.get(entity) ?? [];
    parts.push(file);
    entitiesByDirectory.set(parent, entities.set(entity, parts));
  }
  return entitiesByDirectory;
}

/**
 * Prefers part files, which single files may duplicate. Single files also need a relationship file or a `static` or
 * `dynamic` directory, since a name such as `Person.csv` is not specific to LDBC.
 */
function findDatasets(files: readonly string[]): [parent: string, entities: EntityFiles][] {
  const partitioned = groupEntityFiles(files);
  if (partitioned.size > 0) return [...partitioned];
  return [...groupEntityFiles(files, locateSingleFile)].filter(([, entities]) =>
    [...entities].some(([entity, [file]]) => entity.includes('_') || SECTION_DIRECTORY.test(dirname(file))),
  );
}

/** Undefined if none of `files` is the output of an LDBC SNB generator. */
export function detectLdbcLayout(directory: string, files: readonly string[]): Layout | undefined {
  const datasets = findDatasets(files).filter(([parent]) => !/^(inserts|deletes)$/.test(basename(parent)));
  // Every Spark run also leaves its raw output, which includes rows that are deleted later.
  const snapshots = datasets.filter(
    ([parent]) => ![parent, dirname(parent)].some((path) => basename(path) === 'raw'),
  );
  const candidates = snapshots.length > 0 ? snapshots : datasets;
  if (candidates.length === 0) return undefined;
  if (candidates.length > 1) {
    const names = candidates.map(([parent]) => relative(directory, parent) || '.').join(', ');
    throw new InputError('ambiguous', `the directory contains several LDBC datasets: ${names}`, {
      place: { file: directory },
      suggestion: 'Pass the path of one of them.',
    });
  }
  const [[, entities]] = candidates;
  const absent = new Map<string, string>();
  for (const { name, entities: tableEntities } of LDBC_TABLES) {
    if (getEntityFiles(entities, tableEntities).length === 0)
      absent.set(name, `the directory has no ${tableEntities[0]} files for table "${name}"`);
  }
  for (const [inputs, { name }] of DERIVED_TABLES) {
    const missingInput = inputs.find((input) => absent.has(input));
    if (missingInput) absent.set(name, `table "${name}" is absent, since ${absent.get(missingInput)}`);
  }
  const rawNotice =
    snapshots.length === 0 ? ' This is raw output, which includes rows that are deleted later.' : '';
  return omitAbsentTables({
    name: basename(directory),
    provenance: `LDBC SNB data (Linked Data Benchmark Council), a synthetic social network.${rawNotice}`,
    tables: [
      ...LDBC_TABLES.map((table) => createTableDefinition(table, entities, absent)),
      ...DERIVED_TABLES.map(([, table]) => table),
    ],
    builtInPropertyGraph: LDBC_PROPERTY_GRAPH,
    graphs: GRAPHS,
    optionalGraphs: [...GRAPHS.keys()],
    absent,
  });
}

function createTableDefinition(
  table: LdbcTable,
  entities: EntityFiles,
  absent: Layout['absent'],
): TableDefinition {
  // The directory may lack some entities. A separately stored column is optional unless it references a present table.
  const optionalColumns = table.columns.filter(
    ({ separateEntities, target }) => separateEntities && (!target || absent.has(target)),
  );
  const usedEntities = [
    ...table.entities,
    ...table.columns.flatMap(({ separateEntities }) => separateEntities ?? []),
  ];
  return {
    name: table.name,
    source: {
      files: getEntityFiles(entities, usedEntities),
      definition: [table, usedEntities.map((entity) => entities.get(entity)?.length), optionalColumns],
      read: (session, addNote) =>
        createLdbcRelation(session, table, entities, table.columns, (column) => {
          if (!optionalColumns.includes(column)) return false;
          addNote(
            `left out the column "${column.name}", since there are no ${column.separateEntities?.[0]} files`,
          );
          return true;
        }),
    },
    types: new Map(),
    options: {},
    primaryKey: table.primaryKey,
    references: table.columns.flatMap(({ name, target }) =>
      target ? [{ column: name, targetTable: target, targetColumn: 'id' }] : [],
    ),
  };
}
