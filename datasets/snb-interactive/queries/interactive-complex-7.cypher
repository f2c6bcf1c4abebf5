// The persons who last liked a person's messages, each with their latest like.
MATCH (person:Person {id: $personId})<-[:HAS_CREATOR]-(message:Message)<-[like:LIKES]-(liker:Person)
WITH person, liker, message, like.creationDate AS likeDate
ORDER BY likeDate DESC, message.id
WITH person, liker, max(likeDate) AS likeDate, head(collect(message)) AS message
RETURN liker.id AS likerId, liker.firstName AS firstName, liker.lastName AS lastName, likeDate,
       message.id AS messageId, coalesce(message.content, message.imageFile) AS content,
       (likeDate.epochMillis - message.creationDate.epochMillis) / 60000 AS minutesLatency,
       NOT EXISTS { (liker)-[:KNOWS]-(person) } AS isNew
ORDER BY likeDate DESC, likerId LIMIT 20
