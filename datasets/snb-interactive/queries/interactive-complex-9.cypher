// The latest messages of persons within two hops.
MATCH (person:Person {id: $personId})-[:KNOWS*1..2]-(other:Person)
WHERE other <> person
WITH DISTINCT other
MATCH (other)<-[:HAS_CREATOR]-(message:Message)
WHERE message.creationDate < $maxDate
RETURN other.id AS otherId, other.firstName AS firstName, other.lastName AS lastName, message.id AS messageId,
       coalesce(message.content, message.imageFile) AS content, message.creationDate AS creationDate
ORDER BY creationDate DESC, messageId LIMIT 20
