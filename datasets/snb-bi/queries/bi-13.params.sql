-- The 2 largest countries, with a day near the end of the simulation.
WITH country AS (
  SELECT country.name AS country
  FROM person JOIN place AS city ON city.id = cityId JOIN place AS country ON country.id = city.partOfId
  GROUP BY ALL ORDER BY count(*) DESC, 1 LIMIT 2
), days AS (
  SELECT (SELECT date_trunc('day', quantile_disc(creationDate, 0.9)) FROM message) + to_days(range::INTEGER) AS day
  FROM range(30)
)
SELECT country, day AS endDate FROM country, days
