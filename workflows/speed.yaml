# The side-by-side benchmark: learned_cost over three engines, against DuckDB alone and LadybugDB alone.
name: speed
description: Routing over DuckDB, the adjacency engine and LadybugDB, on WordNet and on three synthetic datasets.

engines:
  sql: duckdb
  graph: [adjacency, ladybug]

datasets:
  - { source: social, scales: [0.1, 1, 10] }
  - road
  - { source: commerce, scales: [3] }
  - wordnet

workload:
  queriesPerTemplate: 3

protocol:
  timeoutMs: 5000

strategies: [always_sql, trivial_rule, threshold, learned_cost, adaptive]

studies:
  # At these scales, social has about 2, 6 and 20 million edges.
  speed: { buildScales: [10, 30, 100] }
  handwritten: {}
  baselines: {}

claims:
  - { headline: speed.templates.geometric_per_query, atLeast: 5 }
  - { headline: speed.templates.total_per_query, atLeast: 2.5 }
  - { headline: speed.dataset.geometric_per_query, atLeast: 5 }
  - { headline: speed.dataset.total_per_query, atLeast: 2.5 }
  - { headline: speed.templates.relational_allowance, atMost: 1 }
  - { headline: handwritten.worst, atMost: 1.2 }
  - { metric: regret, strategy: learned_cost, atMost: 0.03 }
  - { metric: regret, strategy: learned_cost, below: threshold, times: 0.5 }
