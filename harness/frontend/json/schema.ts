import type { FromSchema } from 'json-schema-to-ts';

const name = { type: 'string', minLength: 1 } as const;
const names = { type: 'array', items: name } as const;
const oneOrMoreNames = { type: ['string', 'array'], minLength: 1, items: name } as const;
const count = { type: 'integer', minimum: 0, maximum: Number.MAX_SAFE_INTEGER } as const;
const expression = { ...name, description: 'An SQL expression' } as const;

/** Typed as an empty schema, since a type cannot be derived from a recursive one. */
const predicate: Record<never, never> = { $ref: '#/definitions/predicate' };
const predicates = { type: 'array', items: predicate, minItems: 1 } as const;

function createObjectSchema<
  const Properties extends object,
  const Required extends readonly (keyof Properties)[],
>(
  properties: Properties,
  required: Required,
): { type: 'object'; properties: Properties; required: Required; additionalProperties: false } {
  return { type: 'object', properties, required, additionalProperties: false };
}

const OPERATORS = [
  ...(['=', '!=', '<>', '<', '<=', '>', '>='] as const),
  ...(['IN', 'NOT IN', 'LIKE', 'NOT LIKE', 'BETWEEN', 'NOT BETWEEN', 'IS NULL', 'IS NOT NULL'] as const),
] as const;

const structuredPredicate = createObjectSchema(
  { column: name, operator: { enum: OPERATORS }, value: {}, and: predicates, or: predicates, not: predicate },
  [],
);

const join = createObjectSchema(
  {
    right_source: name,
    left_key: oneOrMoreNames,
    right_key: oneOrMoreNames,
    join_type: { enum: ['INNER', 'LEFT', 'RIGHT', 'FULL', 'SEMI', 'ANTI', 'CROSS'] },
    condition: predicate,
  },
  ['right_source'],
);

const aggregateFunction = createObjectSchema(
  {
    func: { enum: ['SUM', 'COUNT', 'AVG', 'MIN', 'MAX', 'COUNT_DISTINCT'] },
    column: name,
    expression,
    alias: name,
  },
  ['func'],
);

const aggregate = createObjectSchema(
  { group_by: names, functions: { type: 'array', items: aggregateFunction } },
  [],
);

const traversal = createObjectSchema(
  {
    start_vertex_filter: predicate,
    start_from: createObjectSchema({ source: name, column: name }, ['source', 'column']),
    edge_label: { ...oneOrMoreNames, minItems: 1 },
    direction: { enum: ['OUT', 'IN', 'BOTH'] },
    min_hops: count,
    max_hops: count,
    return_fields: names,
    distance_as: name,
  },
  ['edge_label', 'direction', 'max_hops'],
);

const union = createObjectSchema({ sources: { ...names, minItems: 1 }, distinct: { type: 'boolean' } }, [
  'sources',
]);

const sortKey = {
  ...createObjectSchema({ column: name, direction: { enum: ['ASC', 'DESC'] } }, ['column']),
  type: ['string', 'object'],
} as const;

const sort = createObjectSchema({ by: { type: 'array', items: sortKey }, limit: count }, []);

const compute = {
  type: 'object',
  propertyNames: name,
  additionalProperties: { ...expression, type: ['string', 'number', 'boolean'] },
} as const;

const rename = { type: 'object', additionalProperties: name } as const;

const commonProperties = { op_id: name, source: name, fields: names, depends_on: names } as const;
const requiredKeys = ['op_id', 'type', 'source'] as const;

const OPERATIONS = [
  createObjectSchema({ ...commonProperties, type: { const: 'FILTER' }, predicate }, requiredKeys),
  createObjectSchema({ ...commonProperties, type: { const: 'MAP' }, compute, rename }, requiredKeys),
  createObjectSchema({ ...commonProperties, type: { const: 'JOIN' }, join }, [...requiredKeys, 'join']),
  createObjectSchema({ ...commonProperties, type: { const: 'AGGREGATE' }, aggregate }, [
    ...requiredKeys,
    'aggregate',
  ]),
  createObjectSchema({ ...commonProperties, type: { const: 'TRAVERSAL' }, traversal }, [
    ...requiredKeys,
    'traversal',
  ]),
  createObjectSchema({ ...commonProperties, type: { const: 'UNION' }, union }, [...requiredKeys, 'union']),
  createObjectSchema({ ...commonProperties, type: { const: 'DISTINCT' } }, requiredKeys),
  createObjectSchema({ ...commonProperties, type: { const: 'SORT' }, sort }, [...requiredKeys, 'sort']),
] as const;

const operation = {
  type: 'object',
  properties: { type: { enum: OPERATIONS.map(({ properties }) => properties.type.const) } },
  required: ['type'],
  discriminator: { propertyName: 'type' },
  oneOf: OPERATIONS,
} as const;

const federatedSource = createObjectSchema(
  {
    sparql: { ...name, description: 'A SELECT query' },
    columns: {
      type: 'object',
      additionalProperties: name,
      minProperties: 1,
      description: 'Types by variable',
    },
    federation: { ...name, description: 'The federation file, relative to this one' },
    rows: { ...count, description: 'About how many rows it has, for routing' },
  },
  ['sparql', 'columns'],
);

/** The JSON schema of one query. */
export const QUERY_SCHEMA = {
  ...createObjectSchema(
    {
      $schema: { type: 'string' },
      query_id: { type: ['string', 'number'], minLength: 1 },
      description: { type: ['string', 'null'] },
      sources: { type: 'object', additionalProperties: federatedSource },
      operations: { type: 'array', items: operation, minItems: 1 },
    },
    ['operations'],
  ),
  definitions: { predicate: { ...structuredPredicate, type: ['string', 'object'], minLength: 1 } },
} as const;

export type PredicateSpec = string | FromSchema<typeof structuredPredicate>;

type Derived<Schema> = Schema extends (typeof OPERATIONS)[number] ? FromSchema<Schema> : never;

export type OperationSpec = Derived<(typeof OPERATIONS)[number]>;
export type OperationOf<Type extends OperationSpec['type']> = Extract<OperationSpec, { type: Type }>;

export interface QuerySpec {
  readonly sources?: Readonly<Record<string, FromSchema<typeof federatedSource>>>;
  readonly operations: readonly OperationSpec[];
}
