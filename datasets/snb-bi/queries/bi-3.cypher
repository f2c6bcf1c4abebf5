// A country's forums, by their messages with a tag of a given class.
MATCH (:Country {name: $country})<-[:IS_PART_OF]-(:City)<-[:IS_LOCATED_IN]-(moderator:Person),
      (moderator)<-[:HAS_MODERATOR]-(forum:Forum)-[:CONTAINER_OF]->(:Post)<-[:REPLY_OF*0..]-(message:Message)
WHERE EXISTS { (message)-[:HAS_TAG]->(:Tag)-[:HAS_TYPE]->(:TagClass {name: $tagClass}) }
RETURN forum.id AS forumId, forum.title AS title, forum.creationDate AS creationDate, moderator.id AS moderatorId,
       count(*) AS messageCount
ORDER BY messageCount DESC, forumId LIMIT 20
