import type { FromSchema } from 'json-schema-to-ts';
import { WORKLOAD_SETTINGS_SCHEMA } from './settings.ts';

const MAX_DRAWN_VALUES = 10_000;

const NAME = { type: 'string', minLength: 1 } as const;
const FRACTION = { type: 'number', minimum: 0, maximum: 1 } as const;
const COUNT = { type: 'integer', minimum: 1, maximum: MAX_DRAWN_VALUES } as const;

/** By the key that names the kind. A draw is checked against its schema once the sweep's values are in it. */
export const DRAW_SCHEMAS = {
  vertices: {
    description: "Keys of a graph's vertices that have an edge of the label and direction.",
    type: 'object',
    additionalProperties: false,
    required: ['vertices'],
    properties: {
      vertices: NAME,
      label: { type: ['string', 'array'], items: NAME, minItems: 1 },
      direction: { enum: ['OUT', 'IN', 'BOTH'] },
      degree: { enum: ['any', 'low', 'median', 'high', 'hub'] },
      count: COUNT,
    },
  },
  values: {
    description: 'The values of TABLE.COLUMN in random rows.',
    type: 'object',
    additionalProperties: false,
    required: ['values'],
    properties: { values: NAME, count: COUNT },
  },
  quantile: {
    description: 'The value of TABLE.COLUMN that has the share `at` of the rows below it.',
    type: 'object',
    additionalProperties: false,
    required: ['quantile', 'at'],
    properties: { quantile: NAME, at: FRACTION },
  },
  range: {
    description: 'Random bounds on TABLE.COLUMN that keep a `share` of the rows, or a number of `rows`.',
    type: 'object',
    additionalProperties: false,
    required: ['range'],
    properties: { range: NAME, share: FRACTION, rows: { type: 'integer', minimum: 1 } },
  },
} as const;

export type DrawOf<Kind extends keyof typeof DRAW_SCHEMAS> = FromSchema<(typeof DRAW_SCHEMAS)[Kind]>;
export type Draw = DrawOf<'vertices'> | DrawOf<'values'> | DrawOf<'quantile'> | DrawOf<'range'>;

const QUERY_COUNT = WORKLOAD_SETTINGS_SCHEMA.properties.queriesPerTemplate;
const VALUES = { type: 'array', minItems: 1 } as const;
const OPERATIONS = { type: 'array', minItems: 1, items: { type: 'object' } } as const;

export const TEMPLATES_SCHEMA = {
  type: 'object',
  additionalProperties: false,
  required: ['templates'],
  properties: {
    queries_per_template: QUERY_COUNT,
    templates: {
      type: 'array',
      minItems: 1,
      items: {
        type: 'object',
        additionalProperties: false,
        required: ['id', 'operations'],
        properties: {
          id: NAME,
          description: { type: 'string' },
          queries: QUERY_COUNT,
          sweep: {
            description: 'A list of values for each parameter, or a list of such grids.',
            type: ['object', 'array'],
            additionalProperties: VALUES,
            minItems: 1,
            items: { type: 'object', additionalProperties: VALUES },
          },
          draw: {
            description: 'Parameters drawn from the data, each by one of: vertices, values, quantile, range.',
            type: 'object',
            additionalProperties: { type: 'object' },
          },
          operations: { description: 'As in a query, with $NAME for a parameter.', ...OPERATIONS },
          followed_by: {
            description: 'Alternative endings by name. Each makes a template of its own, ID-NAME.',
            type: 'object',
            minProperties: 1,
            additionalProperties: OPERATIONS,
          },
        },
      },
    },
  },
} as const;

export type TemplateFile = FromSchema<typeof TEMPLATES_SCHEMA>;
