-- Persons between the 50th and 80th percentiles by friends, with one of the 20 most common first names.
WITH friend AS (
  SELECT person1Id AS personId, person2Id AS friendId FROM knows UNION ALL SELECT person2Id, person1Id FROM knows
), start AS (
  SELECT personId FROM friend GROUP BY personId
  QUALIFY percent_rank() OVER (ORDER BY count(*), personId) BETWEEN 0.5 AND 0.8
)
SELECT personId, firstName FROM start, (SELECT firstName FROM person GROUP BY ALL ORDER BY count(*) DESC, 1 LIMIT 20)
