-- Pairs of the 20 largest cities that are in different countries.
WITH city AS (
  SELECT cityId, partOfId FROM person JOIN place ON place.id = cityId GROUP BY ALL ORDER BY count(*) DESC, cityId LIMIT 20
)
SELECT a.cityId AS city1Id, b.cityId AS city2Id FROM city AS a JOIN city AS b ON a.partOfId <> b.partOfId
