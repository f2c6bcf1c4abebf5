function createObjectSchema(properties: Readonly<Record<string, object>>): object {
  return { type: 'object', required: Object.keys(properties), properties };
}

const STRING_SCHEMA = { type: 'string' };
const ARRAY_SCHEMA = { type: 'array' };

/** The structure of a `Tree`. `isValidTree` validates the array contents. */
export const TREE_SCHEMA = createObjectSchema({
  left_children: ARRAY_SCHEMA,
  right_children: ARRAY_SCHEMA,
  split_indices: ARRAY_SCHEMA,
  split_conditions: ARRAY_SCHEMA,
  default_left: ARRAY_SCHEMA,
  sum_hessian: ARRAY_SCHEMA,
  base_weights: ARRAY_SCHEMA,
});

/** The subset of XGBoost's model format that `parseForest` reads. */
export const BOOSTER_SCHEMA = createObjectSchema({
  learner: createObjectSchema({
    feature_names: { type: 'array', items: STRING_SCHEMA },
    gradient_booster: createObjectSchema({
      name: STRING_SCHEMA,
      model: createObjectSchema({ trees: { type: 'array', items: TREE_SCHEMA } }),
    }),
    learner_model_param: createObjectSchema({
      base_score: STRING_SCHEMA,
      num_feature: { type: 'string', pattern: '^\\d{1,6}$' },
    }),
    objective: createObjectSchema({ name: STRING_SCHEMA }),
  }),
});
