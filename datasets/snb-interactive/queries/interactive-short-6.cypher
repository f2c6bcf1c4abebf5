// The forum of a message's thread, and its moderator.
MATCH (:Message {id: $messageId})-[:REPLY_OF*0..]->(:Post)<-[:CONTAINER_OF]-(forum:Forum),
      (forum)-[:HAS_MODERATOR]->(moderator:Person)
RETURN forum.id AS forumId, forum.title AS title,
       moderator.id AS moderatorId, moderator.firstName AS firstName, moderator.lastName AS lastName
