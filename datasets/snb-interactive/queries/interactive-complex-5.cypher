// The forums that persons within two hops joined lately, by the posts of those new members.
MATCH (person:Person {id: $personId})-[:KNOWS*1..2]-(other:Person)
WHERE other <> person
WITH DISTINCT other
MATCH (other)<-[membership:HAS_MEMBER]-(forum:Forum)
WHERE membership.creationDate > $minDate
OPTIONAL MATCH (forum)-[:CONTAINER_OF]->(post:Post)-[:HAS_CREATOR]->(other)
WITH forum, count(post) AS postCount
ORDER BY postCount DESC, forum.id LIMIT 20
RETURN forum.title AS title, postCount
