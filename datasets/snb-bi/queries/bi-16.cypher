// Persons who wrote about each of two tags on its day, and know few others who did.
MATCH (person:Person)<-[:HAS_CREATOR]-(message:Message)-[:HAS_TAG]->(:Tag {name: $tagA})
WHERE date(message.creationDate) = date($dateA)
WITH person, count(*) AS messageCountA
OPTIONAL MATCH (person)-[:KNOWS]-(friend:Person)<-[:HAS_CREATOR]-(message:Message)-[:HAS_TAG]->(:Tag {name: $tagA})
WHERE date(message.creationDate) = date($dateA)
WITH person, messageCountA, count(DISTINCT friend) AS friendCount
WHERE friendCount <= $maxKnowsLimit
MATCH (person)<-[:HAS_CREATOR]-(message:Message)-[:HAS_TAG]->(:Tag {name: $tagB})
WHERE date(message.creationDate) = date($dateB)
WITH person, messageCountA, count(*) AS messageCountB
OPTIONAL MATCH (person)-[:KNOWS]-(friend:Person)<-[:HAS_CREATOR]-(message:Message)-[:HAS_TAG]->(:Tag {name: $tagB})
WHERE date(message.creationDate) = date($dateB)
WITH person, messageCountA, messageCountB, count(DISTINCT friend) AS friendCount
WHERE friendCount <= $maxKnowsLimit
RETURN person.id AS personId, messageCountA, messageCountB
ORDER BY messageCountA + messageCountB DESC, personId LIMIT 20
