-- The 3 most used languages, with a day that about 30% of the messages precede.
WITH days AS (
  SELECT (SELECT date_trunc('day', quantile_disc(creationDate, 0.3)) FROM message) + to_days(range::INTEGER) AS day
  FROM range(30)
), common_language AS (
  SELECT language FROM post WHERE language IS NOT NULL GROUP BY ALL ORDER BY count(*) DESC, 1 LIMIT 3
)
SELECT day AS startDate, lengthThreshold, (SELECT list(language ORDER BY language) FROM common_language) AS languages
FROM days, range(20, 121, 20) AS thresholds(lengthThreshold)
