import type { FromSchema } from 'json-schema-to-ts';

export const WORKLOAD_SETTINGS_SCHEMA = {
  type: 'object',
  additionalProperties: false,
  properties: {
    queriesPerTemplate: {
      description:
        'How many queries each template gives. Without it, one for each point of its sweep or set of its parameter files.',
      type: 'integer',
      minimum: 1,
      maximum: 1000,
    },
    random: {
      description: "Adds this many random queries over the dataset's property graph and tables.",
      type: 'object',
      additionalProperties: false,
      properties: {
        cypher: { type: 'integer', minimum: 0, maximum: 5000 },
        sql: { type: 'integer', minimum: 0, maximum: 5000 },
      },
    },
    only: {
      description: 'The ids of the templates to use. Without it, all of them.',
      type: 'array',
      items: { type: 'string' },
      minItems: 1,
    },
  },
} as const;

export type WorkloadSettings = Readonly<FromSchema<typeof WORKLOAD_SETTINGS_SCHEMA>>;
