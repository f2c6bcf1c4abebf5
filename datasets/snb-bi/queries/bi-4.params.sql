-- The first 30 days of the network.
WITH days AS (
  SELECT (SELECT date_trunc('day', quantile_disc(creationDate, 0)) FROM forum) + to_days(range::INTEGER) AS day
  FROM range(30)
)
SELECT day AS date FROM days
