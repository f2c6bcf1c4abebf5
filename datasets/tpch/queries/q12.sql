-- name: tpch-q12
-- Derived from TPC-H Q12: Shipping modes and order priority.
SELECT l_shipmode,
  sum(CASE WHEN o_orderpriority = '1-URGENT' OR o_orderpriority = '2-HIGH' THEN 1 ELSE 0 END) AS high_line_count,
  sum(CASE WHEN o_orderpriority <> '1-URGENT' AND o_orderpriority <> '2-HIGH' THEN 1 ELSE 0 END) AS low_line_count
FROM orders, lineitem
WHERE o_orderkey = l_orderkey AND l_shipmode IN ($shipmode1, $shipmode2)
  AND l_commitdate < l_receiptdate AND l_shipdate < l_commitdate
  AND l_receiptdate >= CAST($date AS DATE) AND l_receiptdate < CAST($date AS DATE) + INTERVAL 1 YEAR
GROUP BY l_shipmode
ORDER BY l_shipmode;
