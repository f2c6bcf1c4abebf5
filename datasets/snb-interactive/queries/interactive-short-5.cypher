// The creator of a message.
MATCH (:Message {id: $messageId})-[:HAS_CREATOR]->(creator:Person)
RETURN creator.id AS creatorId, creator.firstName AS firstName, creator.lastName AS lastName
