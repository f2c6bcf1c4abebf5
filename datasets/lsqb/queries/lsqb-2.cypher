// A cycle of four edges: replies to a friend's post.
MATCH (replier:Person)<-[:HAS_CREATOR]-(:Comment)-[:REPLY_OF]->(:Post)-[:HAS_CREATOR]->(author:Person),
      (replier)-[:KNOWS]-(author)
RETURN count(*) AS count
