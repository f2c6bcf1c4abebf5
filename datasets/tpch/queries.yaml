# The 22 queries of TPC-H (Transaction Processing Performance Council), with its validation parameters for
# scale factor 1. Subqueries are written as joins. Results are derived from TPC-H, and are not comparable with
# published TPC-H results. Run them on a directory of dbgen's .tbl files.

- query_id: tpch-q01
  description: Pricing summary report
  operations:
    - op_id: shipped
      type: FILTER
      source: lineitem
      predicate: l_shipdate <= DATE '1998-12-01' - INTERVAL 90 DAY
    - op_id: totals
      type: AGGREGATE
      source: shipped
      aggregate:
        group_by: [l_returnflag, l_linestatus]
        functions:
          - { func: SUM, column: l_quantity, alias: sum_qty }
          - { func: SUM, column: l_extendedprice, alias: sum_base_price }
          - { func: SUM, expression: "l_extendedprice * (1 - l_discount)", alias: sum_disc_price }
          - { func: SUM, expression: "l_extendedprice * (1 - l_discount) * (1 + l_tax)", alias: sum_charge }
          - { func: AVG, column: l_quantity, alias: avg_qty }
          - { func: AVG, column: l_extendedprice, alias: avg_price }
          - { func: AVG, column: l_discount, alias: avg_disc }
          - { func: COUNT, column: "*", alias: count_order }
    - op_id: answer
      type: SORT
      source: totals
      sort: { by: [l_returnflag, l_linestatus] }

- query_id: tpch-q02
  description: Minimum cost supplier
  operations:
    - op_id: chosen_region
      type: FILTER
      source: region
      predicate: r_name = 'EUROPE'
    - op_id: nations
      type: JOIN
      source: nation
      join: { right_source: chosen_region, left_key: n_regionkey, right_key: r_regionkey }
    - op_id: suppliers
      type: JOIN
      source: supplier
      join: { right_source: nations, left_key: s_nationkey, right_key: n_nationkey }
    - op_id: parts
      type: FILTER
      source: part
      predicate: p_size = 15 AND p_type LIKE '%BRASS'
    - op_id: stock
      type: JOIN
      source: partsupp
      join: { right_source: parts, left_key: ps_partkey, right_key: p_partkey }
    - op_id: offers
      type: JOIN
      source: stock
      join: { right_source: suppliers, left_key: ps_suppkey, right_key: s_suppkey }
    - op_id: cheapest
      type: AGGREGATE
      source: offers
      aggregate:
        group_by: [p_partkey]
        functions:
          - { func: MIN, column: ps_supplycost, alias: least_cost }
    - op_id: best
      type: JOIN
      source: offers
      join:
        right_source: cheapest
        left_key: [p_partkey, ps_supplycost]
        right_key: [p_partkey, least_cost]
        join_type: SEMI
      fields: [s_acctbal, s_name, n_name, p_partkey, p_mfgr, s_address, s_phone, s_comment]
    - op_id: answer
      type: SORT
      source: best
      sort: { by: [{ column: s_acctbal, direction: DESC }, n_name, s_name, p_partkey], limit: 100 }

- query_id: tpch-q03
  description: Shipping priority
  operations:
    - op_id: customers
      type: FILTER
      source: customer
      predicate: c_mktsegment = 'BUILDING'
    - op_id: early
      type: FILTER
      source: orders
      predicate: o_orderdate < DATE '1995-03-15'
    - op_id: placed
      type: JOIN
      source: early
      join: { right_source: customers, left_key: o_custkey, right_key: c_custkey }
    - op_id: unshipped
      type: FILTER
      source: lineitem
      predicate: l_shipdate > DATE '1995-03-15'
    - op_id: lines
      type: JOIN
      source: unshipped
      join: { right_source: placed, left_key: l_orderkey, right_key: o_orderkey }
    - op_id: totals
      type: AGGREGATE
      source: lines
      aggregate:
        group_by: [l_orderkey, o_orderdate, o_shippriority]
        functions:
          - { func: SUM, expression: "l_extendedprice * (1 - l_discount)", alias: revenue }
    - op_id: answer
      type: SORT
      source: totals
      sort: { by: [{ column: revenue, direction: DESC }, o_orderdate], limit: 10 }
      fields: [l_orderkey, revenue, o_orderdate, o_shippriority]

- query_id: tpch-q04
  description: Order priority checking
  operations:
    - op_id: quarter
      type: FILTER
      source: orders
      predicate: o_orderdate >= DATE '1993-07-01' AND o_orderdate < DATE '1993-07-01' + INTERVAL 3 MONTH
    - op_id: late
      type: FILTER
      source: lineitem
      predicate: l_commitdate < l_receiptdate
    - op_id: delayed
      type: JOIN
      source: quarter
      join: { right_source: late, left_key: o_orderkey, right_key: l_orderkey, join_type: SEMI }
    - op_id: counts
      type: AGGREGATE
      source: delayed
      aggregate:
        group_by: [o_orderpriority]
        functions:
          - { func: COUNT, column: "*", alias: order_count }
    - op_id: answer
      type: SORT
      source: counts
      sort: { by: [o_orderpriority] }

- query_id: tpch-q05
  description: Local supplier volume
  operations:
    - op_id: chosen_region
      type: FILTER
      source: region
      predicate: r_name = 'ASIA'
    - op_id: nations
      type: JOIN
      source: nation
      join: { right_source: chosen_region, left_key: n_regionkey, right_key: r_regionkey }
    - op_id: customers
      type: JOIN
      source: customer
      join: { right_source: nations, left_key: c_nationkey, right_key: n_nationkey }
    - op_id: that_year
      type: FILTER
      source: orders
      predicate: o_orderdate >= DATE '1994-01-01' AND o_orderdate < DATE '1994-01-01' + INTERVAL 1 YEAR
    - op_id: placed
      type: JOIN
      source: that_year
      join: { right_source: customers, left_key: o_custkey, right_key: c_custkey }
    - op_id: lines
      type: JOIN
      source: lineitem
      join: { right_source: placed, left_key: l_orderkey, right_key: o_orderkey }
    - op_id: local
      type: JOIN
      source: lines
      join:
        right_source: supplier
        left_key: [l_suppkey, c_nationkey]
        right_key: [s_suppkey, s_nationkey]
    - op_id: totals
      type: AGGREGATE
      source: local
      aggregate:
        group_by: [n_name]
        functions:
          - { func: SUM, expression: "l_extendedprice * (1 - l_discount)", alias: revenue }
    - op_id: answer
      type: SORT
      source: totals
      sort: { by: [{ column: revenue, direction: DESC }] }

- query_id: tpch-q06
  description: Forecasting revenue change
  operations:
    - op_id: lines
      type: FILTER
      source: lineitem
      predicate: >-
        l_shipdate >= DATE '1994-01-01' AND l_shipdate < DATE '1994-01-01' + INTERVAL 1 YEAR
        AND l_discount BETWEEN 0.06 - 0.01 AND 0.06 + 0.01 AND l_quantity < 24
    - op_id: answer
      type: AGGREGATE
      source: lines
      aggregate:
        functions:
          - { func: SUM, expression: "l_extendedprice * l_discount", alias: revenue }

- query_id: tpch-q07
  description: Volume shipping
  operations:
    - op_id: pair
      type: FILTER
      source: nation
      predicate: n_name IN ('FRANCE', 'GERMANY')
    - op_id: suppliers
      type: JOIN
      source: supplier
      join: { right_source: pair, left_key: s_nationkey, right_key: n_nationkey }
      fields: [s_suppkey, n_name]
    - op_id: customers
      type: JOIN
      source: customer
      join: { right_source: pair, left_key: c_nationkey, right_key: n_nationkey }
      fields: [c_custkey, n_name]
    - op_id: placed
      type: JOIN
      source: orders
      join: { right_source: customers, left_key: o_custkey, right_key: c_custkey }
    - op_id: shipped
      type: FILTER
      source: lineitem
      predicate: l_shipdate BETWEEN DATE '1995-01-01' AND DATE '1996-12-31'
    - op_id: supplied
      type: JOIN
      source: shipped
      join: { right_source: suppliers, left_key: l_suppkey, right_key: s_suppkey }
    - op_id: abroad
      type: JOIN
      source: supplied
      join:
        right_source: placed
        left_key: l_orderkey
        right_key: o_orderkey
        condition: n_name <> n_name_right
    - op_id: shipping
      type: MAP
      source: abroad
      rename: { n_name: supp_nation, n_name_right: cust_nation }
      compute:
        l_year: EXTRACT(year FROM l_shipdate)
        volume: l_extendedprice * (1 - l_discount)
    - op_id: totals
      type: AGGREGATE
      source: shipping
      aggregate:
        group_by: [supp_nation, cust_nation, l_year]
        functions:
          - { func: SUM, column: volume, alias: revenue }
    - op_id: answer
      type: SORT
      source: totals
      sort: { by: [supp_nation, cust_nation, l_year] }

- query_id: tpch-q08
  description: National market share
  operations:
    - op_id: chosen_region
      type: FILTER
      source: region
      predicate: r_name = 'AMERICA'
    - op_id: nations
      type: JOIN
      source: nation
      join: { right_source: chosen_region, left_key: n_regionkey, right_key: r_regionkey }
    - op_id: customers
      type: JOIN
      source: customer
      join: { right_source: nations, left_key: c_nationkey, right_key: n_nationkey }
      fields: [c_custkey]
    - op_id: parts
      type: FILTER
      source: part
      predicate: p_type = 'ECONOMY ANODIZED STEEL'
    - op_id: lines
      type: JOIN
      source: lineitem
      join: { right_source: parts, left_key: l_partkey, right_key: p_partkey }
    - op_id: period
      type: FILTER
      source: orders
      predicate: o_orderdate BETWEEN DATE '1995-01-01' AND DATE '1996-12-31'
    - op_id: ordered
      type: JOIN
      source: period
      join: { right_source: lines, left_key: o_orderkey, right_key: l_orderkey }
    - op_id: market
      type: JOIN
      source: ordered
      join: { right_source: customers, left_key: o_custkey, right_key: c_custkey }
    - op_id: supplied
      type: JOIN
      source: market
      join: { right_source: supplier, left_key: l_suppkey, right_key: s_suppkey }
    - op_id: origins
      type: JOIN
      source: supplied
      join: { right_source: nation, left_key: s_nationkey, right_key: n_nationkey }
    - op_id: volumes
      type: MAP
      source: origins
      compute:
        o_year: EXTRACT(year FROM o_orderdate)
        volume: l_extendedprice * (1 - l_discount)
    - op_id: totals
      type: AGGREGATE
      source: volumes
      aggregate:
        group_by: [o_year]
        functions:
          - { func: SUM, expression: "CASE WHEN n_name = 'BRAZIL' THEN volume ELSE 0 END", alias: brazil }
          - { func: SUM, column: volume, alias: total }
    - op_id: shares
      type: MAP
      source: totals
      compute:
        mkt_share: brazil / total
      fields: [o_year, mkt_share]
    - op_id: answer
      type: SORT
      source: shares
      sort: { by: [o_year] }

- query_id: tpch-q09
  description: Product type profit measure
  operations:
    - op_id: parts
      type: FILTER
      source: part
      predicate: p_name LIKE '%green%'
    - op_id: stock
      type: JOIN
      source: partsupp
      join: { right_source: parts, left_key: ps_partkey, right_key: p_partkey }
    - op_id: suppliers
      type: JOIN
      source: supplier
      join: { right_source: nation, left_key: s_nationkey, right_key: n_nationkey }
    - op_id: offers
      type: JOIN
      source: stock
      join: { right_source: suppliers, left_key: ps_suppkey, right_key: s_suppkey }
    - op_id: lines
      type: JOIN
      source: lineitem
      join: { right_source: offers, left_key: [l_partkey, l_suppkey], right_key: [ps_partkey, ps_suppkey] }
    - op_id: ordered
      type: JOIN
      source: orders
      join: { right_source: lines, left_key: o_orderkey, right_key: l_orderkey }
    - op_id: profit
      type: MAP
      source: ordered
      rename: { n_name: nation }
      compute:
        o_year: EXTRACT(year FROM o_orderdate)
        amount: l_extendedprice * (1 - l_discount) - ps_supplycost * l_quantity
    - op_id: totals
      type: AGGREGATE
      source: profit
      aggregate:
        group_by: [nation, o_year]
        functions:
          - { func: SUM, column: amount, alias: sum_profit }
    - op_id: answer
      type: SORT
      source: totals
      sort: { by: [nation, { column: o_year, direction: DESC }] }

- query_id: tpch-q10
  description: Returned item reporting
  operations:
    - op_id: quarter
      type: FILTER
      source: orders
      predicate: o_orderdate >= DATE '1993-10-01' AND o_orderdate < DATE '1993-10-01' + INTERVAL 3 MONTH
    - op_id: returned
      type: FILTER
      source: lineitem
      predicate: l_returnflag = 'R'
    - op_id: lines
      type: JOIN
      source: returned
      join: { right_source: quarter, left_key: l_orderkey, right_key: o_orderkey }
    - op_id: bought
      type: JOIN
      source: customer
      join: { right_source: lines, left_key: c_custkey, right_key: o_custkey }
    - op_id: located
      type: JOIN
      source: bought
      join: { right_source: nation, left_key: c_nationkey, right_key: n_nationkey }
    - op_id: totals
      type: AGGREGATE
      source: located
      aggregate:
        group_by: [c_custkey, c_name, c_acctbal, c_phone, n_name, c_address, c_comment]
        functions:
          - { func: SUM, expression: "l_extendedprice * (1 - l_discount)", alias: revenue }
    - op_id: answer
      type: SORT
      source: totals
      sort: { by: [{ column: revenue, direction: DESC }], limit: 20 }
      fields: [c_custkey, c_name, revenue, c_acctbal, n_name, c_address, c_phone, c_comment]

- query_id: tpch-q11
  description: Important stock identification
  operations:
    - op_id: chosen_nation
      type: FILTER
      source: nation
      predicate: n_name = 'GERMANY'
    - op_id: suppliers
      type: JOIN
      source: supplier
      join: { right_source: chosen_nation, left_key: s_nationkey, right_key: n_nationkey }
    - op_id: stock
      type: JOIN
      source: partsupp
      join: { right_source: suppliers, left_key: ps_suppkey, right_key: s_suppkey }
    - op_id: parts
      type: AGGREGATE
      source: stock
      aggregate:
        group_by: [ps_partkey]
        functions:
          - { func: SUM, expression: "ps_supplycost * ps_availqty", alias: value }
    - op_id: overall
      type: AGGREGATE
      source: parts
      aggregate:
        functions:
          - { func: SUM, column: value, alias: total }
    # The specification's fraction is 0.0001 over the scale factor, which is one over the number of suppliers.
    - op_id: scale
      type: AGGREGATE
      source: supplier
      aggregate:
        functions:
          - { func: COUNT, column: "*", alias: supplier_count }
    - op_id: threshold
      type: JOIN
      source: overall
      join: { right_source: scale, join_type: CROSS }
    - op_id: important
      type: JOIN
      source: parts
      join:
        right_source: threshold
        condition: value * supplier_count > total
      fields: [ps_partkey, value]
    - op_id: answer
      type: SORT
      source: important
      sort: { by: [{ column: value, direction: DESC }] }

- query_id: tpch-q12
  description: Shipping modes and order priority
  operations:
    - op_id: late
      type: FILTER
      source: lineitem
      predicate: >-
        l_shipmode IN ('MAIL', 'SHIP') AND l_commitdate < l_receiptdate AND l_shipdate < l_commitdate
        AND l_receiptdate >= DATE '1994-01-01' AND l_receiptdate < DATE '1994-01-01' + INTERVAL 1 YEAR
    - op_id: lines
      type: JOIN
      source: orders
      join: { right_source: late, left_key: o_orderkey, right_key: l_orderkey }
    - op_id: counts
      type: AGGREGATE
      source: lines
      aggregate:
        group_by: [l_shipmode]
        functions:
          - func: SUM
            expression: CASE WHEN o_orderpriority IN ('1-URGENT', '2-HIGH') THEN 1 ELSE 0 END
            alias: high_line_count
          - func: SUM
            expression: CASE WHEN o_orderpriority NOT IN ('1-URGENT', '2-HIGH') THEN 1 ELSE 0 END
            alias: low_line_count
    - op_id: answer
      type: SORT
      source: counts
      sort: { by: [l_shipmode] }

- query_id: tpch-q13
  description: Customer distribution
  operations:
    - op_id: ordinary
      type: FILTER
      source: orders
      predicate: o_comment NOT LIKE '%special%requests%'
    - op_id: placed
      type: JOIN
      source: customer
      join: { right_source: ordinary, left_key: c_custkey, right_key: o_custkey, join_type: LEFT }
    - op_id: counts
      type: AGGREGATE
      source: placed
      aggregate:
        group_by: [c_custkey]
        functions:
          - { func: COUNT, column: o_orderkey, alias: c_count }
    - op_id: distribution
      type: AGGREGATE
      source: counts
      aggregate:
        group_by: [c_count]
        functions:
          - { func: COUNT, column: "*", alias: custdist }
    - op_id: answer
      type: SORT
      source: distribution
      sort: { by: [{ column: custdist, direction: DESC }, { column: c_count, direction: DESC }] }

- query_id: tpch-q14
  description: Promotion effect
  operations:
    - op_id: that_month
      type: FILTER
      source: lineitem
      predicate: l_shipdate >= DATE '1995-09-01' AND l_shipdate < DATE '1995-09-01' + INTERVAL 1 MONTH
    - op_id: lines
      type: JOIN
      source: part
      join: { right_source: that_month, left_key: p_partkey, right_key: l_partkey }
    - op_id: totals
      type: AGGREGATE
      source: lines
      aggregate:
        functions:
          - func: SUM
            expression: CASE WHEN p_type LIKE 'PROMO%' THEN l_extendedprice * (1 - l_discount) ELSE 0 END
            alias: promoted
          - { func: SUM, expression: "l_extendedprice * (1 - l_discount)", alias: total }
    - op_id: answer
      type: MAP
      source: totals
      compute:
        promo_revenue: 100.00 * promoted / total
      fields: [promo_revenue]

- query_id: tpch-q15
  description: Top supplier
  operations:
    - op_id: quarter
      type: FILTER
      source: lineitem
      predicate: l_shipdate >= DATE '1996-01-01' AND l_shipdate < DATE '1996-01-01' + INTERVAL 3 MONTH
    - op_id: revenue
      type: AGGREGATE
      source: quarter
      aggregate:
        group_by: [l_suppkey]
        functions:
          - { func: SUM, expression: "l_extendedprice * (1 - l_discount)", alias: total_revenue }
    - op_id: highest
      type: AGGREGATE
      source: revenue
      aggregate:
        functions:
          - { func: MAX, column: total_revenue, alias: most }
    - op_id: top
      type: JOIN
      source: revenue
      join: { right_source: highest, left_key: total_revenue, right_key: most }
    - op_id: suppliers
      type: JOIN
      source: supplier
      join: { right_source: top, left_key: s_suppkey, right_key: l_suppkey }
      fields: [s_suppkey, s_name, s_address, s_phone, total_revenue]
    - op_id: answer
      type: SORT
      source: suppliers
      sort: { by: [s_suppkey] }

- query_id: tpch-q16
  description: Parts and supplier relationship
  operations:
    - op_id: parts
      type: FILTER
      source: part
      predicate: >-
        p_brand <> 'Brand#45' AND p_type NOT LIKE 'MEDIUM POLISHED%' AND p_size IN (49, 14, 23, 45,
        19, 3, 36, 9)
    - op_id: stock
      type: JOIN
      source: partsupp
      join: { right_source: parts, left_key: ps_partkey, right_key: p_partkey }
    - op_id: criticised
      type: FILTER
      source: supplier
      predicate: s_comment LIKE '%Customer%Complaints%'
    - op_id: offers
      type: JOIN
      source: stock
      join: { right_source: criticised, left_key: ps_suppkey, right_key: s_suppkey, join_type: ANTI }
    - op_id: counts
      type: AGGREGATE
      source: offers
      aggregate:
        group_by: [p_brand, p_type, p_size]
        functions:
          - { func: COUNT_DISTINCT, column: ps_suppkey, alias: supplier_cnt }
    - op_id: answer
      type: SORT
      source: counts
      sort: { by: [{ column: supplier_cnt, direction: DESC }, p_brand, p_type, p_size] }

- query_id: tpch-q17
  description: Small-quantity-order revenue
  operations:
    - op_id: parts
      type: FILTER
      source: part
      predicate: p_brand = 'Brand#23' AND p_container = 'MED BOX'
    - op_id: lines
      type: JOIN
      source: lineitem
      join: { right_source: parts, left_key: l_partkey, right_key: p_partkey }
    - op_id: usual
      type: AGGREGATE
      source: lines
      aggregate:
        group_by: [l_partkey]
        functions:
          - { func: AVG, column: l_quantity, alias: mean_quantity }
    - op_id: small
      type: JOIN
      source: lines
      join:
        right_source: usual
        left_key: l_partkey
        right_key: l_partkey
        condition: l_quantity < 0.2 * mean_quantity
    - op_id: totals
      type: AGGREGATE
      source: small
      aggregate:
        functions:
          - { func: SUM, column: l_extendedprice, alias: total }
    - op_id: answer
      type: MAP
      source: totals
      compute:
        avg_yearly: total / 7.0
      fields: [avg_yearly]

- query_id: tpch-q18
  description: Large volume customer
  operations:
    - op_id: quantities
      type: AGGREGATE
      source: lineitem
      aggregate:
        group_by: [l_orderkey]
        functions:
          - { func: SUM, column: l_quantity, alias: sum_quantity }
    - op_id: large
      type: FILTER
      source: quantities
      predicate: sum_quantity > 300
    - op_id: placed
      type: JOIN
      source: orders
      join: { right_source: large, left_key: o_orderkey, right_key: l_orderkey }
    - op_id: customers
      type: JOIN
      source: customer
      join: { right_source: placed, left_key: c_custkey, right_key: o_custkey }
      fields: [c_name, c_custkey, o_orderkey, o_orderdate, o_totalprice, sum_quantity]
    - op_id: answer
      type: SORT
      source: customers
      sort: { by: [{ column: o_totalprice, direction: DESC }, o_orderdate], limit: 100 }

- query_id: tpch-q19
  description: Discounted revenue
  operations:
    - op_id: flown
      type: FILTER
      source: lineitem
      predicate: l_shipmode IN ('AIR', 'AIR REG') AND l_shipinstruct = 'DELIVER IN PERSON'
    - op_id: lines
      type: JOIN
      source: flown
      join:
        right_source: part
        left_key: l_partkey
        right_key: p_partkey
        condition: >-
          (p_brand = 'Brand#12' AND p_container IN ('SM CASE', 'SM BOX', 'SM PACK', 'SM PKG')
          AND l_quantity BETWEEN 1 AND 1 + 10 AND p_size BETWEEN 1 AND 5)
          OR (p_brand = 'Brand#23' AND p_container IN ('MED BAG', 'MED BOX', 'MED PKG', 'MED PACK')
          AND l_quantity BETWEEN 10 AND 10 + 10 AND p_size BETWEEN 1 AND 10)
          OR (p_brand = 'Brand#34' AND p_container IN ('LG CASE', 'LG BOX', 'LG PACK', 'LG PKG')
          AND l_quantity BETWEEN 20 AND 20 + 10 AND p_size BETWEEN 1 AND 15)
    - op_id: answer
      type: AGGREGATE
      source: lines
      aggregate:
        functions:
          - { func: SUM, expression: "l_extendedprice * (1 - l_discount)", alias: revenue }

- query_id: tpch-q20
  description: Potential part promotion
  operations:
    - op_id: parts
      type: FILTER
      source: part
      predicate: p_name LIKE 'forest%'
    - op_id: stock
      type: JOIN
      source: partsupp
      join: { right_source: parts, left_key: ps_partkey, right_key: p_partkey, join_type: SEMI }
    - op_id: that_year
      type: FILTER
      source: lineitem
      predicate: l_shipdate >= DATE '1994-01-01' AND l_shipdate < DATE '1994-01-01' + INTERVAL 1 YEAR
    - op_id: lines
      type: JOIN
      source: that_year
      join: { right_source: parts, left_key: l_partkey, right_key: p_partkey, join_type: SEMI }
    - op_id: shipped
      type: AGGREGATE
      source: lines
      aggregate:
        group_by: [l_partkey, l_suppkey]
        functions:
          - { func: SUM, column: l_quantity, alias: quantity }
    - op_id: excess
      type: JOIN
      source: stock
      join:
        right_source: shipped
        left_key: [ps_partkey, ps_suppkey]
        right_key: [l_partkey, l_suppkey]
        condition: ps_availqty > 0.5 * quantity
    - op_id: chosen_nation
      type: FILTER
      source: nation
      predicate: n_name = 'CANADA'
    - op_id: suppliers
      type: JOIN
      source: supplier
      join: { right_source: chosen_nation, left_key: s_nationkey, right_key: n_nationkey }
    - op_id: overstocked
      type: JOIN
      source: suppliers
      join: { right_source: excess, left_key: s_suppkey, right_key: ps_suppkey, join_type: SEMI }
      fields: [s_name, s_address]
    - op_id: answer
      type: SORT
      source: overstocked
      sort: { by: [s_name] }

- query_id: tpch-q21
  description: Suppliers who kept orders waiting
  operations:
    - op_id: chosen_nation
      type: FILTER
      source: nation
      predicate: n_name = 'SAUDI ARABIA'
    - op_id: suppliers
      type: JOIN
      source: supplier
      join: { right_source: chosen_nation, left_key: s_nationkey, right_key: n_nationkey }
    - op_id: late
      type: FILTER
      source: lineitem
      predicate: l_receiptdate > l_commitdate
    - op_id: theirs
      type: JOIN
      source: late
      join: { right_source: suppliers, left_key: l_suppkey, right_key: s_suppkey }
    - op_id: finished
      type: FILTER
      source: orders
      predicate: o_orderstatus = 'F'
    - op_id: waiting
      type: JOIN
      source: finished
      join: { right_source: theirs, left_key: o_orderkey, right_key: l_orderkey }
      fields: [s_name, l_orderkey, l_suppkey]
    - op_id: shared
      type: JOIN
      source: waiting
      join:
        right_source: lineitem
        left_key: l_orderkey
        right_key: l_orderkey
        join_type: SEMI
        condition: l_suppkey <> l_suppkey_right
    - op_id: others_late
      type: FILTER
      source: lineitem
      predicate: l_receiptdate > l_commitdate
    - op_id: alone
      type: JOIN
      source: shared
      join:
        right_source: others_late
        left_key: l_orderkey
        right_key: l_orderkey
        join_type: ANTI
        condition: l_suppkey <> l_suppkey_right
    - op_id: counts
      type: AGGREGATE
      source: alone
      aggregate:
        group_by: [s_name]
        functions:
          - { func: COUNT, column: "*", alias: numwait }
    - op_id: answer
      type: SORT
      source: counts
      sort: { by: [{ column: numwait, direction: DESC }, s_name], limit: 100 }

- query_id: tpch-q22
  description: Global sales opportunity
  operations:
    - op_id: coded
      type: MAP
      source: customer
      compute:
        cntrycode: substring(c_phone FROM 1 FOR 2)
      fields: [c_custkey, c_acctbal, cntrycode]
    - op_id: funded
      type: FILTER
      source: coded
      predicate: cntrycode IN ('13', '31', '23', '29', '30', '18', '17') AND c_acctbal > 0.00
    - op_id: usual
      type: AGGREGATE
      source: funded
      aggregate:
        functions:
          - { func: AVG, column: c_acctbal, alias: mean_balance }
    - op_id: wealthy
      type: JOIN
      source: funded
      join:
        right_source: usual
        condition: c_acctbal > mean_balance
    - op_id: idle
      type: JOIN
      source: wealthy
      join: { right_source: orders, left_key: c_custkey, right_key: o_custkey, join_type: ANTI }
    - op_id: totals
      type: AGGREGATE
      source: idle
      aggregate:
        group_by: [cntrycode]
        functions:
          - { func: COUNT, column: "*", alias: numcust }
          - { func: SUM, column: c_acctbal, alias: totacctbal }
    - op_id: answer
      type: SORT
      source: totals
      sort: { by: [cntrycode] }
