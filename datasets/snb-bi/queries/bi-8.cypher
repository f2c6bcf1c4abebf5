// The persons who are central to a tag, by their own interest and messages and by those of their friends.
CALL {
  MATCH (:Tag {name: $tag})<-[:HAS_INTEREST]-(person:Person)
  RETURN person, 100 AS points
  UNION ALL
  MATCH (:Tag {name: $tag})<-[:HAS_TAG]-(message:Message)-[:HAS_CREATOR]->(person:Person)
  WHERE message.creationDate > $startDate AND message.creationDate < $endDate
  RETURN person, 1 AS points
}
WITH person, sum(points) AS score
OPTIONAL MATCH (person)-[:KNOWS]-(friend:Person)-[:HAS_INTEREST]->(:Tag {name: $tag})
WITH person, score, count(friend) AS interestedFriends
OPTIONAL MATCH (person)-[:KNOWS]-(:Person)<-[:HAS_CREATOR]-(message:Message)-[:HAS_TAG]->(:Tag {name: $tag})
WHERE message.creationDate > $startDate AND message.creationDate < $endDate
WITH person, score, interestedFriends, count(message) AS friendMessages
RETURN person.id AS personId, score, 100 * interestedFriends + friendMessages AS friendsScore
ORDER BY score + friendsScore DESC, personId LIMIT 100
