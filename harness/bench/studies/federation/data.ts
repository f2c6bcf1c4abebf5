import type { FromSchema } from 'json-schema-to-ts';

export const SETTINGS = {
  type: 'object',
  properties: {
    people: {
      type: 'integer',
      minimum: 50,
      maximum: 100_000,
      default: 500,
      description: 'Each brings about 18 triples',
    },
    delaysMs: {
      type: 'array',
      items: { type: 'number', minimum: 0, maximum: 1000 },
      minItems: 1,
      uniqueItems: true,
      default: [0, 20],
      description: 'Added by the stores to every request',
    },
  },
  additionalProperties: false,
} as const;

export type FederationSettings = FromSchema<typeof SETTINGS>;

export interface Traffic {
  readonly requests: number;
  /** Result rows in all responses, including source selection probes. */
  readonly rows: number;
}

export interface FederationSample extends Traffic {
  readonly phase: string;
  readonly ms: number;
  readonly firstMs: number;
  readonly stopped?: boolean;
}

export interface FederationData {
  readonly triples: number;
  /** Null if Comunica was not measured. */
  readonly peerVersion: string | null;
  readonly series: readonly {
    readonly query: string;
    readonly shape: string;
    readonly delayMs: number;
    readonly system: string;
    readonly answerRows: number;
    readonly samples: readonly FederationSample[];
  }[];
}
