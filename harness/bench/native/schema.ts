import type { FromSchema } from 'json-schema-to-ts';
import type { NativeSetup } from '../../engines/native.ts';

const TEXT = { type: 'string', minLength: 1 } as const;
const TEXTS = { type: 'array', items: TEXT, maxItems: 1000 } as const;

const BASELINE_SCHEMA = {
  type: 'object',
  additionalProperties: false,
  required: ['engine', 'queries'],
  properties: {
    engine: TEXT,
    only: { ...TEXT, description: 'A glob of the query names that it applies to. By default, all.' },
    queries: {
      ...TEXT,
      description:
        'The path of each text, in which $query is the name of the query and $number the number that ends it.',
    },
    setup: {
      ...TEXTS,
      description: 'Scripts to run first. In them, {{TABLE}} is the path of a Parquet file of TABLE.',
    },
    replace: {
      type: 'object',
      additionalProperties: { type: 'string' },
      description: 'Regular expressions to replace in the set-up scripts. Query texts are never changed.',
    },
    session: { ...TEXTS, description: 'Statements to run on each connection.' },
    loadDataset: {
      type: 'boolean',
      description: "Whether the dataset's tables are loaded before the set-up. By default, true.",
    },
    parameters: {
      enum: ['bind', 'substitute'],
      description: 'Whether $name is bound, which is the default, or :name is replaced by an SQL literal.',
    },
    columns: {
      type: 'object',
      additionalProperties: { type: 'array', items: { type: 'integer', minimum: 0 } },
      description:
        "By query name, the text's column for each column of the answer, from 1. 0 leaves a column unchecked.",
    },
  },
} as const;

export const NATIVE_FILE_SCHEMA = {
  title: 'hifun-bench native baselines',
  type: 'object',
  additionalProperties: false,
  required: ['baselines'],
  properties: { baselines: { type: 'array', items: BASELINE_SCHEMA, minItems: 1, maxItems: 100 } },
} as const;

export type NativeFile = FromSchema<typeof NATIVE_FILE_SCHEMA>;
export type BaselineDefinition = FromSchema<typeof BASELINE_SCHEMA>;

/** An engine's own text for a query. */
export interface NativeBaseline extends Pick<BaselineDefinition, 'engine' | 'parameters'> {
  readonly text: string;
  readonly setup: NativeSetup;
  /** The 1-based column of the text for each column of the answer, or 0. */
  readonly columns?: readonly number[];
}
