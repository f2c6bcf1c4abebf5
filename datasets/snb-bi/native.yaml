# LDBC's SQL for Umbra with its precomputed tables, from a copy of ldbc_snb_bi in the manifest's `repositories` directory.
baselines:
  - engine: duckdb
    only: bi-*
    queries: $repositories/ldbc_snb_bi/umbra/queries/$query.sql
    parameters: substitute
    loadDataset: false
    setup:
      - $repositories/ldbc_snb_bi/umbra/ddl/schema-composite-merged-fk.sql
      - ../ldbc/load-umbra.sql
      - $repositories/ldbc_snb_bi/umbra/dml/maintain-views.sql
      - $repositories/ldbc_snb_bi/umbra/dml/create-static-materialized-views.sql
      - $repositories/ldbc_snb_bi/umbra/dml/precomp/bi-4.sql
      - $repositories/ldbc_snb_bi/umbra/dml/precomp/bi-6.sql
      - $repositories/ldbc_snb_bi/umbra/dml/precomp/bi-19.sql
      - $repositories/ldbc_snb_bi/umbra/dml/precomp/bi-20.sql
    replace:
      'WITH \(storage = paged\)|FORCEORDER': ''
      # DuckDB is slower with time zones, and every time is in UTC.
      ' with time zone': ''
