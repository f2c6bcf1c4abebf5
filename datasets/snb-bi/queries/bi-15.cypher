// The cost of a cheapest path between two persons. Replies in the forums of a period make a friendship cheaper.
MATCH (person1:Person {id: $person1Id}), (person2:Person {id: $person2Id})
OPTIONAL MATCH path = cheapestPath((person1)-[*0..]-(person2) OVER {
  MATCH (a:Person)-[:KNOWS]->(b:Person)
  OPTIONAL MATCH (a)<-[:HAS_CREATOR]-(first:Message)-[:REPLY_OF]-(second:Message)-[:HAS_CREATOR]->(b)
  WHERE EXISTS {
    MATCH (first)-[:REPLY_OF*0..]->(:Post)<-[:CONTAINER_OF]-(forum:Forum)
    WHERE forum.creationDate >= $startDate AND forum.creationDate <= $endDate
  }
  WITH a, b, sum(CASE WHEN first IS NULL THEN 0.0 WHEN first:Post OR second:Post THEN 1.0 ELSE 0.5 END) AS score
  RETURN a, b, 1 / (score + 1) AS weight
})
RETURN coalesce(cost(path), -1.0) AS weight
