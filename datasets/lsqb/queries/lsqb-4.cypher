// A star: a message with a creator, a tag, a like and a reply.
MATCH (message:Message)-[:HAS_CREATOR]->(:Person),
      (message)-[:HAS_TAG]->(:Tag),
      (message)<-[:LIKES]-(:Person),
      (message)<-[:REPLY_OF]-(:Comment)
RETURN count(*) AS count
