// A tag of a message and a different tag of a reply to it.
MATCH (reply:Comment)-[:REPLY_OF]->(message:Message),
      (message)-[:HAS_TAG]->(messageTag:Tag),
      (reply)-[:HAS_TAG]->(replyTag:Tag)
WHERE messageTag <> replyTag
RETURN count(*) AS count
