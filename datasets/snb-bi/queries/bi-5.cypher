// The authors of messages with a given tag, by those messages and their replies and likes.
MATCH (:Tag {name: $tag})<-[:HAS_TAG]-(message:Message)-[:HAS_CREATOR]->(person:Person)
OPTIONAL MATCH (message)<-[:REPLY_OF]-(reply:Comment)
WITH person, message, count(reply) AS replies
OPTIONAL MATCH (message)<-[:LIKES]-(liker:Person)
WITH person, message, replies, count(liker) AS likes
WITH person, sum(replies) AS replyCount, sum(likes) AS likeCount, count(*) AS messageCount
RETURN person.id AS personId, replyCount, likeCount, messageCount, messageCount + 2 * replyCount + 10 * likeCount AS score
ORDER BY score DESC, personId LIMIT 100
