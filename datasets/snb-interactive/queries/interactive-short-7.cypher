// The direct replies to a message, and whether each replier knows its author.
MATCH (author:Person)<-[:HAS_CREATOR]-(message:Message {id: $messageId}),
      (message)<-[:REPLY_OF]-(reply:Comment)-[:HAS_CREATOR]->(replier:Person)
RETURN reply.id AS replyId, reply.content AS content, reply.creationDate AS creationDate,
       replier.id AS replierId, replier.firstName AS firstName, replier.lastName AS lastName,
       EXISTS { (replier)-[:KNOWS]-(author) } AS knows
ORDER BY creationDate DESC, replierId
