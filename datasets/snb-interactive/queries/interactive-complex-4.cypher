// The tags that a person's friends first posted about in a period.
MATCH (:Person {id: $personId})-[:KNOWS]-(:Person)<-[:HAS_CREATOR]-(post:Post)-[:HAS_TAG]->(tag:Tag)
WHERE post.creationDate < $startDate + duration({days: $durationDays})
WITH tag, count(*) AS postCount, min(post.creationDate) AS firstDate
WHERE firstDate >= $startDate
RETURN tag.name AS tagName, postCount
ORDER BY postCount DESC, tagName LIMIT 10
