// Query 5, where the reply does not have the message's tag.
MATCH (reply:Comment)-[:REPLY_OF]->(message:Message),
      (message)-[:HAS_TAG]->(messageTag:Tag),
      (reply)-[:HAS_TAG]->(replyTag:Tag)
WHERE messageTag <> replyTag AND NOT (reply)-[:HAS_TAG]->(messageTag)
RETURN count(*) AS count
