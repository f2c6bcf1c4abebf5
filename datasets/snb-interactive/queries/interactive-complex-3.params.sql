-- Persons between the 50th and 80th percentiles by friends, with two countries that a friend visited in one month.
WITH friend AS (
  SELECT person1Id AS personId, person2Id AS friendId FROM knows UNION ALL SELECT person2Id, person1Id FROM knows
), start AS (
  SELECT personId FROM friend GROUP BY personId
  QUALIFY percent_rank() OVER (ORDER BY count(*), personId) BETWEEN 0.5 AND 0.8
), visit AS (
  SELECT DISTINCT creatorId AS friendId, country.name, date_trunc('month', message.creationDate) AS startDate
  FROM message JOIN person ON person.id = creatorId JOIN place AS city ON city.id = cityId
  JOIN place AS country ON country.id = countryId
  WHERE countryId <> city.partOfId
)
SELECT personId, x.name AS countryXName, y.name AS countryYName, startDate, 31 AS durationDays
FROM visit AS x JOIN visit AS y USING (friendId, startDate) JOIN friend USING (friendId) JOIN start USING (personId)
WHERE x.name < y.name
