-- 90 days, from a day that about 30% of the messages precede.
WITH days AS (
  SELECT (SELECT date_trunc('day', quantile_disc(creationDate, 0.3)) FROM message) + to_days(range::INTEGER) AS day
  FROM range(30)
)
SELECT day AS startDate, day + INTERVAL 90 DAY AS endDate FROM days
