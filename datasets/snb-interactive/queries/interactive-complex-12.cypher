// The friends who replied most to posts with a tag of a given class or of its descendants.
MATCH (tag:Tag)-[:HAS_TYPE]->(:TagClass)-[:IS_SUBCLASS_OF*0..]->(:TagClass {name: $tagClassName})
MATCH (:Person {id: $personId})-[:KNOWS]-(friend:Person)<-[:HAS_CREATOR]-(reply:Comment),
      (reply)-[:REPLY_OF]->(:Post)-[:HAS_TAG]->(tag)
RETURN friend.id AS friendId, friend.firstName AS firstName, friend.lastName AS lastName,
       collect(DISTINCT tag.name) AS tagNames, count(DISTINCT reply) AS replyCount
ORDER BY replyCount DESC, friendId LIMIT 20
