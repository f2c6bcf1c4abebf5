// The persons whose threads of a period have the most messages in it.
MATCH (person:Person)<-[:HAS_CREATOR]-(post:Post)<-[:REPLY_OF*0..]-(message:Message)
WHERE post.creationDate >= $startDate AND post.creationDate <= $endDate
  AND message.creationDate >= $startDate AND message.creationDate <= $endDate
RETURN person.id AS personId, person.firstName AS firstName, person.lastName AS lastName,
       count(DISTINCT post) AS threadCount, count(*) AS messageCount
ORDER BY messageCount DESC, personId LIMIT 100
