-- Persons between the 50th and 80th percentiles by friends, with one of 50 tags that often occur beside another.
WITH friend AS (
  SELECT person1Id AS personId, person2Id AS friendId FROM knows UNION ALL SELECT person2Id, person1Id FROM knows
), start AS (
  SELECT personId FROM friend GROUP BY personId
  QUALIFY percent_rank() OVER (ORDER BY count(*), personId) BETWEEN 0.5 AND 0.8
), common_tag AS (
  SELECT name AS tagName FROM post_tag JOIN tag ON tag.id = tagId
  WHERE postId IN (SELECT postId FROM post_tag GROUP BY ALL HAVING count(*) > 1)
  GROUP BY ALL ORDER BY count(*) DESC, name LIMIT 50
)
FROM start, common_tag
