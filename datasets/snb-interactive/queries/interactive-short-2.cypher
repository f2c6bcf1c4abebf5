// A person's ten latest messages, each with the post that starts its thread.
MATCH (:Person {id: $personId})<-[:HAS_CREATOR]-(message:Message)
WITH message ORDER BY message.creationDate DESC, message.id DESC LIMIT 10
MATCH (message)-[:REPLY_OF*0..]->(post:Post)-[:HAS_CREATOR]->(poster:Person)
RETURN message.id AS messageId, coalesce(message.content, message.imageFile) AS content,
       message.creationDate AS creationDate, post.id AS postId,
       poster.id AS posterId, poster.firstName AS posterFirstName, poster.lastName AS posterLastName
ORDER BY creationDate DESC, messageId DESC
