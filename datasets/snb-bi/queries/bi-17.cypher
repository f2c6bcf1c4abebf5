// Persons whose message about a tag precedes a discussion of it by two readers, in a forum that the person is not in.
MATCH (tag:Tag {name: $tag})<-[:HAS_TAG]-(message1:Message)-[:HAS_CREATOR]->(person1:Person),
      (message1)-[:REPLY_OF*0..]->(:Post)<-[:CONTAINER_OF]-(forum1:Forum)
MATCH (tag)<-[:HAS_TAG]-(message2:Message)-[:HAS_CREATOR]->(person2:Person)<-[:HAS_MEMBER]-(forum1),
      (message2)-[:REPLY_OF*0..]->(:Post)<-[:CONTAINER_OF]-(forum2:Forum)
MATCH (tag)<-[:HAS_TAG]-(reply:Comment)-[:HAS_CREATOR]->(person3:Person)<-[:HAS_MEMBER]-(forum1),
      (reply)-[:REPLY_OF]->(message2)
WHERE forum1 <> forum2 AND person2 <> person3 AND NOT (forum2)-[:HAS_MEMBER]->(person1)
  AND message2.creationDate > message1.creationDate + duration({hours: $delta})
RETURN person1.id AS personId, count(DISTINCT message2) AS messageCount
ORDER BY messageCount DESC, personId LIMIT 10
