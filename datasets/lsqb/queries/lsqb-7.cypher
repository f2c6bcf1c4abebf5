// The star of query 4, in which the like and the reply are optional.
MATCH (message:Message)-[:HAS_CREATOR]->(:Person), (message)-[:HAS_TAG]->(:Tag)
OPTIONAL MATCH (message)<-[:LIKES]-(:Person)
OPTIONAL MATCH (message)<-[:REPLY_OF]-(:Comment)
RETURN count(*) AS count
