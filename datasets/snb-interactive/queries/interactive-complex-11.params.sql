-- Persons between the 50th and 80th percentiles by friends, with one of the 10 countries with the most employees.
WITH friend AS (
  SELECT person1Id AS personId, person2Id AS friendId FROM knows UNION ALL SELECT person2Id, person1Id FROM knows
), start AS (
  SELECT personId FROM friend GROUP BY personId
  QUALIFY percent_rank() OVER (ORDER BY count(*), personId) BETWEEN 0.5 AND 0.8
), country AS (
  SELECT place.name AS countryName, quantile_disc(workFrom, 0.75) AS workFromYear
  FROM work_at JOIN organisation ON organisation.id = companyId JOIN place ON place.id = placeId
  GROUP BY ALL ORDER BY count(*) DESC, countryName LIMIT 10
)
FROM start, country
