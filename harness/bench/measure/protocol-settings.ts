import type { FromSchema } from 'json-schema-to-ts';

export const PROTOCOL_SCHEMA = {
  type: 'object',
  additionalProperties: false,
  properties: {
    warmUps: {
      description: 'Runs before the measured ones. The first is reported as the cold run.',
      type: 'integer',
      minimum: 1,
      maximum: 100,
      default: 2,
    },
    repetitions: {
      description: 'The minimum number of measured runs, except for a plan that exceeds loserFactor.',
      type: 'integer',
      minimum: 2,
      maximum: 1000,
      default: 3,
    },
    maxRepetitions: {
      description: 'The maximum number of measured runs that repeatForMs can cause.',
      type: 'integer',
      minimum: 2,
      maximum: 1000,
      default: 12,
    },
    repeatForMs: {
      description: 'A query is repeated further until its measured runs have taken this long together.',
      type: 'number',
      minimum: 0,
      default: 50,
    },
    timeoutMs: {
      description: 'No run may take longer. A timeout is kept as a lower bound.',
      type: 'number',
      minimum: 1,
      maximum: 86_400_000,
      default: 30_000,
    },
    loserFactor: {
      description: 'A plan whose first two runs exceed this multiple of the best time is not repeated.',
      type: 'number',
      minimum: 1.5,
      default: 3,
    },
    loserFloorMs: {
      description: 'A plan that takes less than this is repeated regardless of loserFactor.',
      type: 'number',
      minimum: 0,
      default: 10,
    },
    cutOffFactor: {
      description: 'A plan that mixes engines is cut off at this many times the best, as a lower bound.',
      type: 'number',
      minimum: 2,
      default: 20,
    },
    cutOffFloorMs: {
      description: 'No run is cut off before this. Set it to timeoutMs to measure every run to its end.',
      type: 'number',
      minimum: 0,
      default: 250,
    },
    routeOver: {
      description:
        'Also times each query routed over these engines by the shipped model. Only the plans that its regret needs are then timed, and no fragments.',
      type: 'array',
      items: { type: 'string' },
      minItems: 2,
      uniqueItems: true,
    },
    tieShare: {
      description: 'Medians that differ by no more than this fraction are a tie.',
      type: 'number',
      minimum: 0,
      maximum: 1,
      default: 0.1,
    },
    referenceRows: {
      description:
        'The reference engine verifies datasets of up to this many rows; above, DuckDB runs the unoptimized plan.',
      type: 'integer',
      minimum: 0,
      default: 50_000,
    },
    witnessRows: {
      description: 'Up to this many rows, the reference verifies an answer that no two engines agreed on.',
      type: 'integer',
      minimum: 0,
      default: 2_000_000,
    },
    noiseFactor: {
      description:
        'The machine counts as noisy while the calibration query takes this many times its usual time.',
      type: 'number',
      minimum: 1.05,
      default: 2,
    },
    remeasureShare: {
      description:
        'At most this fraction of the queries is measured again because of noise, the noisiest first.',
      type: 'number',
      minimum: 0,
      maximum: 1,
      default: 0.15,
    },
  },
} as const;

export type Protocol = Readonly<FromSchema<typeof PROTOCOL_SCHEMA>>;

export const DEFAULT_PROTOCOL = Object.fromEntries(
  Object.entries(PROTOCOL_SCHEMA.properties).flatMap(([name, property]) =>
    'default' in property ? [[name, property.default]] : [],
  ),
) as unknown as Protocol;
