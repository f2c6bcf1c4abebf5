// How the use of a class's tags changes between two windows of 100 days.
MATCH (tag:Tag)-[:HAS_TYPE]->(:TagClass {name: $tagClass})
OPTIONAL MATCH (tag)<-[:HAS_TAG]-(message:Message)
WHERE message.creationDate >= $date AND message.creationDate < $date + duration({days: 200})
WITH tag,
     sum(CASE WHEN message.creationDate < $date + duration({days: 100}) THEN 1 ELSE 0 END) AS firstCount,
     sum(CASE WHEN message.creationDate >= $date + duration({days: 100}) THEN 1 ELSE 0 END) AS secondCount
RETURN tag.name AS tagName, firstCount, secondCount, abs(firstCount - secondCount) AS difference
ORDER BY difference DESC, tagName LIMIT 100
