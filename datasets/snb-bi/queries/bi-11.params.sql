-- The 2 largest countries, with 100 days late in the simulation.
WITH country AS (
  SELECT country.name AS country
  FROM person JOIN place AS city ON city.id = cityId JOIN place AS country ON country.id = city.partOfId
  GROUP BY ALL ORDER BY count(*) DESC, 1 LIMIT 2
), days AS (
  SELECT (SELECT date_trunc('day', quantile_disc(creationDate, 0.7)) FROM knows) + to_days(range::INTEGER) AS day
  FROM range(30)
)
SELECT country, day AS startDate, day + INTERVAL 100 DAY AS endDate FROM country, days
