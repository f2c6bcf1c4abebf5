-- The 30 days after the median message.
WITH days AS (
  SELECT (SELECT date_trunc('day', quantile_disc(creationDate, 0.5)) FROM message) + to_days(range::INTEGER) AS day
  FROM range(30)
)
SELECT day AS datetime FROM days
