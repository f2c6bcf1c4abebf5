-- Persons between the 50th and 80th percentiles by friends, with one of the 10 most used tag classes.
WITH friend AS (
  SELECT person1Id AS personId, person2Id AS friendId FROM knows UNION ALL SELECT person2Id, person1Id FROM knows
), start AS (
  SELECT personId FROM friend GROUP BY personId
  QUALIFY percent_rank() OVER (ORDER BY count(*), personId) BETWEEN 0.5 AND 0.8
), common_class AS (
  SELECT tagclass.name AS tagClassName FROM post_tag JOIN tag ON tag.id = tagId JOIN tagclass ON tagclass.id = tagClassId
  GROUP BY ALL ORDER BY count(*) DESC, tagClassName LIMIT 10
)
FROM start, common_class
