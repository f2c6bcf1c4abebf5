-- Persons between the 50th and 80th percentiles by friends, with a message that has a reply.
WITH friend AS (
  SELECT person1Id AS personId, person2Id AS friendId FROM knows UNION ALL SELECT person2Id, person1Id FROM knows
), start AS (
  SELECT personId FROM friend GROUP BY personId
  QUALIFY percent_rank() OVER (ORDER BY count(*), personId) BETWEEN 0.5 AND 0.8
)
FROM start WHERE personId IN (SELECT creatorId FROM message WHERE id IN (SELECT parentId FROM message))
