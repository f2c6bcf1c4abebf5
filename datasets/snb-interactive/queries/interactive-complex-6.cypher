// The tags that occur with a given tag on the posts of persons within two hops.
MATCH (person:Person {id: $personId})-[:KNOWS*1..2]-(other:Person)
WHERE other <> person
WITH DISTINCT other
MATCH (other)<-[:HAS_CREATOR]-(post:Post)-[:HAS_TAG]->(:Tag {name: $tagName}), (post)-[:HAS_TAG]->(otherTag:Tag)
RETURN otherTag.name AS otherTagName, count(*) AS postCount
ORDER BY postCount DESC, otherTagName LIMIT 10
