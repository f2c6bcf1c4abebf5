# Trains the learned_cost and adaptive models that ship with the package (npm run models).
# It has no query and no dataset of a standard workload, so that standard.yaml tests the models on unseen queries.
name: training
description: Random patterns, scans, joins and aggregates, and the templates, on WordNet and three synthetic datasets.

engines:
  sql: duckdb
  graph: [adjacency]

datasets:
  - { source: social, scales: [0.3, 10] }
  - { source: commerce, scales: [3] }
  - road
  - wordnet

workload:
  queriesPerTemplate: 2
  random: { cypher: 60, sql: 35 }

protocol:
  # A cold run includes index builds, which must not time out.
  timeoutMs: 4000
  warmUps: 3
  repetitions: 2
  maxRepetitions: 6
  repeatForMs: 20
  cutOffFloorMs: 100
  referenceRows: 0
  witnessRows: 0
  remeasureShare: 0.02

strategies: [learned_cost, adaptive]

studies: {}
