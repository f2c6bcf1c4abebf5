import type { FromSchema } from 'json-schema-to-ts';
import { PARAMETER_PROPERTIES } from './generators/parameters.ts';
import { PROPERTY_GRAPH } from './property-graph/descriptor.ts';

const MAX_TABLES = 1000;

const NAME = { type: 'string', minLength: 1 } as const;
const NAMES = { anyOf: [NAME, { type: 'array', items: NAME, minItems: 1 }] } as const;

const READER_OPTIONS = {
  type: 'object',
  additionalProperties: false,
  properties: {
    delimiter: {
      type: 'string',
      pattern: '^([^\\r\\n]{1,4}|whitespace)$',
      description: 'Up to four characters, or `whitespace` for any run of spaces and tabs',
    },
    quote: { type: 'string', maxLength: 1, description: 'Empty if quotes are ordinary characters' },
    escape: { type: 'string', maxLength: 1, description: 'Escapes a quote. The default is the quote itself' },
    comment: { type: 'string', maxLength: 1, description: 'Starts a comment line' },
    encoding: { enum: ['utf-8', 'utf-16', 'latin-1'] },
    header: {
      type: 'boolean',
      description: 'Whether the first row holds the column names. True by default, except for tbl',
    },
    columnNames: {
      type: 'array',
      items: NAME,
      minItems: 1,
      uniqueItems: true,
      description: 'All column names in order. The file has no header, unless `header` is true',
    },
    skip: {
      type: 'integer',
      minimum: 0,
      description: 'Lines above the header in each file, without comment lines',
    },
    footer: { type: 'integer', minimum: 0, description: 'Non-empty lines below the table, such as totals' },
    keepTotals: { type: 'boolean', description: 'Read rows that look like totals as data' },
    nullValues: { type: 'array', items: { type: 'string' }, description: 'Spellings of NULL, such as NA' },
    keepEmptyStrings: {
      type: 'boolean',
      description: 'Read "" as empty text, and never a quoted cell as NULL',
    },
    keepEmptyRows: { type: 'boolean', description: 'Keep rows whose cells are all empty' },
    padShortRows: { type: 'boolean', description: 'Fill missing cells at the end of a row with NULL' },
    unionByName: { type: 'boolean', description: 'Fill columns that a part lacks with NULL' },
    decimalSeparator: { enum: ['.', ','] },
    dateFormat: { ...NAME, description: 'A strptime format, such as %d/%m/%Y' },
    timestampFormat: { ...NAME, description: 'A strptime format, such as %d/%m/%Y %H:%M' },
  },
} as const;

const TABLE = {
  type: 'object',
  additionalProperties: false,
  properties: {
    description: { type: 'string' },
    path: { ...NAMES, description: 'Files, directories or globs, relative to the descriptor' },
    sql: { ...NAME, description: 'A SELECT over the other tables, in place of `path`' },
    table: { ...NAME, description: 'Its name in a SQLite or DuckDB file, if that differs' },
    format: { enum: ['csv', 'tsv', 'tbl', 'jsonl', 'parquet'] },
    columns: { type: 'object', additionalProperties: NAME, description: 'Types by column name, or `ignore`' },
    primaryKey: NAMES,
    references: { type: 'object', additionalProperties: NAME, description: 'TABLE.COLUMN by column name' },
    options: READER_OPTIONS,
  },
} as const;

const EDGES = {
  type: 'object',
  additionalProperties: false,
  required: ['table', 'from', 'to'],
  properties: {
    table: NAME,
    from: NAME,
    to: NAME,
    label: NAME,
    labelColumn: NAME,
    undirected: { type: 'boolean', description: 'Store each edge both ways' },
    dangling: { enum: ['error', 'drop'], description: 'What to do with an edge to a missing vertex' },
  },
} as const;

const GRAPH = {
  type: 'object',
  additionalProperties: false,
  required: ['vertices', 'edges'],
  properties: {
    description: { type: 'string' },
    vertices: {
      type: 'object',
      additionalProperties: false,
      required: ['table', 'key'],
      properties: { table: NAME, key: NAME },
    },
    edges: { type: 'array', items: EDGES, minItems: 1, maxItems: MAX_TABLES },
  },
} as const;

export const DESCRIPTOR_SCHEMA = {
  title: 'hifun-bench dataset descriptor',
  type: 'object',
  additionalProperties: false,
  properties: {
    name: NAME,
    description: { type: 'string' },
    provenance: { type: 'string', description: 'Where the data comes from; reports print it' },
    layout: {
      enum: ['ldbc', 'tpch'],
      description: "Reads the descriptor's directory as LDBC SNB or TPC-H files",
    },
    extends: {
      ...NAME,
      description: 'A directory of LDBC SNB or TPC-H files, whose tables and graphs it adds to',
    },
    generator: {
      type: 'object',
      additionalProperties: false,
      required: ['name'],
      properties: { name: NAME, ...PARAMETER_PROPERTIES },
    },
    tables: { type: 'object', additionalProperties: TABLE, minProperties: 1, maxProperties: MAX_TABLES },
    graphs: { type: 'object', additionalProperties: GRAPH, maxProperties: MAX_TABLES },
    views: {
      ...NAMES,
      description: 'Files of CREATE VIEW statements for SQL queries, or lsqb, interactive or bi',
    },
    propertyGraph: PROPERTY_GRAPH,
  },
} as const;

export type Descriptor = FromSchema<typeof DESCRIPTOR_SCHEMA>;
export type TableDescriptor = FromSchema<typeof TABLE>;
export type GraphDescriptor = FromSchema<typeof GRAPH>;
export type EdgeDescriptor = FromSchema<typeof EDGES>;
export type ReaderOptions = FromSchema<typeof READER_OPTIONS>;
export type FileFormat = NonNullable<TableDescriptor['format']>;
