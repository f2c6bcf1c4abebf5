# Progressive answers beside exact engines, the coverage of their intervals, scaling rules and partition counts.
# The speed claims are for scale factor 10: --profile sf10, which needs about 15 GB of disk, and an hour on two cores.
# Polars is timed if python3 can import it, and PostgreSQL if HIFUN_POSTGRES_ADDRESS names a server.
name: progressive
description: Estimates with error bars for the 22 queries of TPC-H. The data is synthetic, and results are derived from TPC-H.

datasets:
  - { name: sf1, source: tpch, parameters: { scale: 1 }, templates: [], queries: &queries [../datasets/tpch/queries.yaml] }
  - &skewed { name: skewed, source: tpch, parameters: { scale: 1, skew: 1 }, templates: [], queries: *queries }

# A study takes the first dataset unless it names another.
studies:
  progressive-coverage:
    trials: 6
    layouts:
      - { name: shuffled, dataset: sf1, shuffle: true }
      - { name: sorted, dataset: sf1, sortBy: l_shipdate }
      - { name: skewed, dataset: skewed }
  progressive-scaling: { trials: 3 }
  progressive-speed: {}
  progressive-peers: { repetitions: 1 }
  progressive-partitions: {}

claims:
  - { headline: progressive.coverage, atLeast: 0.93 }
  - { headline: progressive.width_ratio, atMost: 2 }

profiles:
  sf10:
    datasets:
      - { name: sf10, source: tpch, parameters: { scale: 10 }, templates: [], queries: *queries }
      - *skewed
    studies:
      progressive-coverage:
        layouts:
          - { name: shuffled, dataset: sf10, shuffle: true }
          - { name: sorted, dataset: sf10, sortBy: l_shipdate }
          - { name: skewed sf1, dataset: skewed }
    claims:
      - { headline: progressive.first_sooner, atLeast: 10 }
      - { headline: progressive.good_sooner, atLeast: 4 }
      - { headline: progressive.exact_later, atMost: 1.3 }
      - { headline: progressive.memory_ratio, atMost: 1 }
      - { headline: progressive.coverage, atLeast: 0.93 }
      - { headline: progressive.width_ratio, atMost: 2 }
