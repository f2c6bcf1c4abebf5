# LSQB, SNB Interactive, SNB BI and TPC-H, routed by the shipped model. Nothing is trained.
#
#   hifun run standard.yaml --dataset snb=PATH --set repositories=DIRECTORY [--profile lsqb]
#
# Without --dataset, LDBC's generator makes scale factor 0.1, which needs Docker. DIRECTORY holds your copies of LDBC's
# repositories, whose texts are the native baselines. The results are not an audited LDBC or TPC benchmark.
name: standard
description: The standard workloads, routed over DuckDB and the adjacency engine, against DuckDB alone and LadybugDB alone.

engines:
  sql: duckdb
  graph: [adjacency, ladybug]

datasets:
  - &snb
    name: snb
    source: ldbc
    queries: [lsqb, snb-interactive, snb-bi]
    native: [lsqb, snb-interactive, snb-bi]
  - &tpch
    name: tpch
    source: tpch
    queries: [tpch]
    native: [tpch]

workload:
  queriesPerTemplate: 2

protocol:
  routeOver: [duckdb, adjacency]
  timeoutMs: 10000
  # Generated code runs slowly until V8 has optimized it.
  warmUps: 4
  cutOffFactor: 4
  cutOffFloorMs: 1000
  remeasureShare: 0.05

strategies: []

studies:
  standard: { workloads: [lsqb, interactive, bi, tpch] }

# The targets are for scale factor 1.
claims:
  - &lsqb-sql { headline: standard.lsqb.sql_speedup, atLeast: 10 }
  - &lsqb-best { headline: standard.lsqb.best_speedup, atLeast: 3 }
  - &interactive-sql { headline: standard.interactive.sql_speedup, atLeast: 10 }
  - &interactive-best { headline: standard.interactive.best_speedup, atLeast: 5 }
  - &bi-sql { headline: standard.bi.sql_speedup, atLeast: 2 }
  - &bi-best { headline: standard.bi.best_speedup, atLeast: 2 }
  - &slowdown { title: No query takes more than 1.2 times DuckDB's time plus 0.3 ms, headline: standard.allowance, atMost: 1 }
  - &regret { headline: standard.regret, atMost: 0.03 }

profiles:
  lsqb:
    datasets: [{ name: snb, source: ldbc, queries: [lsqb], native: [lsqb] }]
    claims: [*lsqb-sql, *lsqb-best, *slowdown, *regret]
  interactive:
    datasets: [{ name: snb, source: ldbc, queries: [snb-interactive], native: [snb-interactive] }]
    claims: [*interactive-sql, *interactive-best, *slowdown, *regret]
  bi:
    datasets: [{ name: snb, source: ldbc, queries: [snb-bi], native: [snb-bi] }]
    claims: [*bi-sql, *bi-best, *slowdown, *regret]
  snb:
    datasets: [*snb]
  tpch:
    datasets: [*tpch]
    claims: [*slowdown, *regret]
