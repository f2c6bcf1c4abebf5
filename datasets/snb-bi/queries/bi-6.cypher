// The authors of messages with a given tag, by the likes that the likers of those messages have received.
MATCH (:Tag {name: $tag})<-[:HAS_TAG]-(message:Message)-[:HAS_CREATOR]->(author:Person)
OPTIONAL MATCH (message)<-[:LIKES]-(liker:Person)
WITH DISTINCT author, liker
OPTIONAL MATCH (liker)<-[:HAS_CREATOR]-(:Message)<-[like:LIKES]-(:Person)
RETURN author.id AS authorId, count(like) AS authorityScore
ORDER BY authorityScore DESC, authorId LIMIT 100
