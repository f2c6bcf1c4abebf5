-- Among the 100 pairs of a tag and a day with the most authors, those that share an author with few friends.
WITH writer AS (
  SELECT DISTINCT creatorId, name, date_trunc('day', creationDate) AS day
  FROM message JOIN message_tag ON messageId = message.id JOIN tag ON tag.id = tagId
), event AS (
  FROM writer SEMI JOIN (SELECT name, day FROM writer GROUP BY ALL ORDER BY count(*) DESC, name, day LIMIT 100) USING (name, day)
), isolated AS (
  SELECT event.* FROM event
  LEFT JOIN (FROM knows UNION ALL SELECT person2Id, person1Id, creationDate FROM knows) ON person1Id = event.creatorId
  LEFT JOIN event AS other ON other.creatorId = person2Id AND other.name = event.name AND other.day = event.day
  GROUP BY ALL HAVING count(other.creatorId) <= 5
)
SELECT a.name AS tagA, a.day AS dateA, b.name AS tagB, b.day AS dateB, 5 AS maxKnowsLimit
FROM isolated AS a JOIN isolated AS b ON a.creatorId = b.creatorId AND a.name < b.name
