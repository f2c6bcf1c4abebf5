-- Pairs of the 10 largest countries.
WITH country AS (
  SELECT country.name AS country
  FROM person JOIN place AS city ON city.id = cityId JOIN place AS country ON country.id = city.partOfId
  GROUP BY ALL ORDER BY count(*) DESC, 1 LIMIT 10
)
SELECT a.country AS country1, b.country AS country2 FROM country AS a JOIN country AS b ON a.country <> b.country
