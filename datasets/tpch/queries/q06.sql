-- name: tpch-q06
-- Derived from TPC-H Q6: Forecasting revenue change.
SELECT sum(l_extendedprice * l_discount) AS revenue
FROM lineitem
WHERE l_shipdate >= CAST($date AS DATE) AND l_shipdate < CAST($date AS DATE) + INTERVAL 1 YEAR
  AND l_discount BETWEEN CAST($discount AS DECIMAL(3, 2)) - 0.01 AND CAST($discount AS DECIMAL(3, 2)) + 0.01
  AND l_quantity < $quantity;
