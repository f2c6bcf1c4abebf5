// The members of the 100 forums with the most members from one country, by their messages in those forums.
MATCH (forum:Forum)-[:HAS_MEMBER]->(:Person)-[:IS_LOCATED_IN]->(:City)-[:IS_PART_OF]->(country:Country)
WHERE forum.creationDate > $date
WITH forum, country, count(*) AS memberCount
WITH forum, max(memberCount) AS popularity
ORDER BY popularity DESC, forum.id LIMIT 100
CALL {
  WITH forum
  MATCH (forum)-[:HAS_MEMBER]->(person:Person)
  RETURN person, 1 AS memberships, 0 AS messages
  UNION ALL
  WITH forum
  MATCH (forum)-[:CONTAINER_OF]->(:Post)<-[:REPLY_OF*0..]-(:Message)-[:HAS_CREATOR]->(person:Person)
  RETURN person, 0 AS memberships, 1 AS messages
}
WITH person, sum(memberships) AS membershipCount, sum(messages) AS messageCount
WHERE membershipCount > 0
RETURN person.id AS personId, person.firstName AS firstName, person.lastName AS lastName,
       person.creationDate AS creationDate, messageCount
ORDER BY messageCount DESC, personId LIMIT 100
