import type { FromSchema } from 'json-schema-to-ts';

const MAX_ELEMENT_TABLES = 1000;

const NAME = { type: 'string', minLength: 1 } as const;
const NAME_LIST = { type: 'array', items: NAME, uniqueItems: true } as const;

const PROPERTY_KEYS = {
  properties: {
    anyOf: [NAME_LIST, { type: 'object', additionalProperties: NAME }],
    description: 'The columns that are properties, or the column of each property name',
  },
  lists: {
    type: 'object',
    additionalProperties: NAME,
    description: 'The separator of each text column that holds a list',
  },
} as const;

const VERTICES = {
  type: 'object',
  additionalProperties: false,
  properties: {
    key: { ...NAME, description: 'A unique column. By default, the primary key' },
    label: {
      anyOf: [NAME, NAME_LIST],
      description: 'The labels of every row. By default, the name of the table',
    },
    labelColumn: { ...NAME, description: 'A column whose value is a label of its row' },
    labelValues: {
      type: 'object',
      additionalProperties: { type: ['string', 'integer', 'boolean'] },
      description: 'The value of `labelColumn` for each label, if that is not the label itself',
    },
    ...PROPERTY_KEYS,
  },
} as const;

const ENDPOINT = {
  anyOf: [
    NAME,
    {
      type: 'object',
      additionalProperties: false,
      required: ['column', 'table'],
      properties: { column: NAME, table: NAME },
    },
  ],
  description:
    'A column with a reference, or a column and the table whose keys it holds. By default, the row itself',
} as const;

const EDGES = {
  type: 'object',
  additionalProperties: false,
  required: ['table'],
  properties: {
    type: NAME,
    typeColumn: { ...NAME, description: 'A column whose value is the type of its row' },
    table: NAME,
    from: ENDPOINT,
    to: ENDPOINT,
    ...PROPERTY_KEYS,
  },
} as const;

export const PROPERTY_GRAPH = {
  type: 'object',
  additionalProperties: false,
  description:
    'The graph that Cypher queries read. Tables and references that it does not name keep their defaults',
  properties: {
    vertices: { type: 'object', additionalProperties: VERTICES, maxProperties: MAX_ELEMENT_TABLES },
    edges: { type: 'array', items: EDGES, maxItems: MAX_ELEMENT_TABLES },
    exclude: { ...NAME_LIST, description: 'Tables that are not part of the graph' },
  },
} as const;

export type PropertyGraphDescriptor = FromSchema<typeof PROPERTY_GRAPH>;
export type VertexTableDescriptor = FromSchema<typeof VERTICES>;
export type EdgeTableDescriptor = FromSchema<typeof EDGES>;
