-- name: tpch-q14
-- Derived from TPC-H Q14: Promotion effect.
SELECT 100.00 * sum(CASE WHEN p_type LIKE 'PROMO%' THEN l_extendedprice * (1 - l_discount) ELSE 0 END)
  / sum(l_extendedprice * (1 - l_discount)) AS promo_revenue
FROM lineitem, part
WHERE l_partkey = p_partkey
  AND l_shipdate >= CAST($date AS DATE) AND l_shipdate < CAST($date AS DATE) + INTERVAL 1 MONTH;
