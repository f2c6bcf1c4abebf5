# DuckDB runs the workload's own SQL text, on the dataset's tables.
baselines:
  - { engine: duckdb, only: tpch-*, queries: queries/q$number.sql }
