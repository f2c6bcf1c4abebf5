# The cross-dataset study with a directory of official LDBC SNB generator output, in any of its layouts:
#
#   hifun run ldbc.yaml --dataset PATH
#
# The results are "on LDBC SNB data". They are not an LDBC benchmark.
name: ldbc
description: DuckDB and LadybugDB on LDBC SNB data, beside a synthetic social network and WordNet.
seed: 1

engines:
  sql: duckdb
  graph: [ladybug]

datasets:
  - name: ldbc
    templates: [ldbc]
  - social
  - wordnet

protocol:
  timeoutMs: 5000

studies: [baselines, cross-dataset, correctness]
