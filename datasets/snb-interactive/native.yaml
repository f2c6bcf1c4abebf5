# LDBC's SQL for Umbra, from a copy of ldbc_snb_interactive_v2_impls in the manifest's `repositories` directory.
baselines:
  - engine: duckdb
    only: interactive-*
    queries: $repositories/ldbc_snb_interactive_v2_impls/umbra/queries/$query.sql
    parameters: substitute
    loadDataset: false
    setup:
      - $repositories/ldbc_snb_interactive_v2_impls/umbra/ddl/schema-composite-merged-fk.sql
      - ../ldbc/load-umbra.sql
      - $repositories/ldbc_snb_interactive_v2_impls/umbra/dml/maintain-views.sql
      - $repositories/ldbc_snb_interactive_v2_impls/umbra/dml/create-static-materialized-views.sql
    replace:
      'WITH \(storage = paged\)|FORCEORDER': ''
      # DuckDB is slower with time zones, and every time is in UTC.
      ' with time zone': ''
      'CREATE INDEX ON (\w+) \((\w+)': CREATE INDEX $1_$2 ON $1 ($2
    session: [SET integer_division = true]
    columns:
      interactive-short-4: [2, 1]
      # Any cheapest path is a correct answer.
      interactive-complex-14: [0, 2]
