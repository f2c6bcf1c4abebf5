-- Persons with about the median number of friends, the 5th to 14th largest countries and the 10 most used tag classes.
WITH friend AS (
  SELECT person1Id AS personId, person2Id AS friendId FROM knows UNION ALL SELECT person2Id, person1Id FROM knows
), start AS (
  SELECT personId FROM friend GROUP BY personId
  QUALIFY percent_rank() OVER (ORDER BY count(*), personId) BETWEEN 0.45 AND 0.55
), country AS (
  SELECT country.name AS country
  FROM person JOIN place AS city ON city.id = cityId JOIN place AS country ON country.id = city.partOfId
  GROUP BY ALL ORDER BY count(*) DESC, 1 LIMIT 10 OFFSET 4
), common_class AS (
  SELECT tagclass.name AS tagClass FROM message_tag JOIN tag ON tag.id = tagId JOIN tagclass ON tagclass.id = tagClassId
  GROUP BY ALL ORDER BY count(*) DESC, 1 LIMIT 10
)
SELECT *, 3 AS minPathDistance, 4 AS maxPathDistance FROM start, country, common_class
