-- name: tpch-q20
-- Derived from TPC-H Q20: Potential part promotion.
SELECT s_name, s_address
FROM supplier, nation
WHERE s_nationkey = n_nationkey AND n_name = $nation
  AND s_suppkey IN (
    SELECT ps_suppkey
    FROM partsupp
    WHERE ps_partkey IN (SELECT p_partkey FROM part WHERE p_name LIKE $color || '%')
      AND ps_availqty > (
        SELECT 0.5 * sum(l_quantity)
        FROM lineitem
        WHERE l_partkey = ps_partkey AND l_suppkey = ps_suppkey
          AND l_shipdate >= CAST($date AS DATE) AND l_shipdate < CAST($date AS DATE) + INTERVAL 1 YEAR))
ORDER BY s_name;
