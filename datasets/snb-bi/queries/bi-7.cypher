// The tags of replies that lack the given tag of the message that they reply to.
MATCH (tag:Tag {name: $tag})<-[:HAS_TAG]-(:Message)<-[:REPLY_OF]-(reply:Comment)-[:HAS_TAG]->(related:Tag)
WHERE NOT (reply)-[:HAS_TAG]->(tag)
RETURN related.name AS relatedName, count(*) AS replyCount
ORDER BY replyCount DESC, relatedName LIMIT 100
