// How many persons wrote each number of short, recent messages in threads of the given languages.
MATCH (person:Person)
OPTIONAL MATCH (person)<-[:HAS_CREATOR]-(message:Message)-[:REPLY_OF*0..]->(post:Post)
WHERE message.content IS NOT NULL AND message.length < $lengthThreshold AND message.creationDate > $startDate
  AND post.language IN $languages
WITH person, count(message) AS messageCount
RETURN messageCount, count(*) AS personCount
ORDER BY personCount DESC, messageCount DESC
