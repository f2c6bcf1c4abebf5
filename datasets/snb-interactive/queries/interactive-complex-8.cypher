// The latest direct replies to a person's messages.
MATCH (:Person {id: $personId})<-[:HAS_CREATOR]-(:Message)<-[:REPLY_OF]-(reply:Comment),
      (reply)-[:HAS_CREATOR]->(replier:Person)
RETURN replier.id AS replierId, replier.firstName AS firstName, replier.lastName AS lastName,
       reply.creationDate AS creationDate, reply.id AS replyId, reply.content AS content
ORDER BY creationDate DESC, replyId LIMIT 20
