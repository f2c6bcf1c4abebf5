// A cheapest path between two persons over friends who reply to each other, as in version 2 of the workload.
MATCH (person1:Person {id: $person1Id}), (person2:Person {id: $person2Id})
MATCH path = cheapestPath((person1)-[*0..]-(person2) OVER {
  MATCH (a:Person)<-[:HAS_CREATOR]-(:Message)-[:REPLY_OF]-(:Message)-[:HAS_CREATOR]->(b:Person), (a)-[:KNOWS]->(b)
  WITH a, b, round(40 - sqrt(count(*))) AS weight
  RETURN a, b, CASE WHEN weight > 1 THEN weight ELSE 1.0 END AS weight
})
RETURN [person IN nodes(path) | person.id] AS personIds, toInteger(cost(path)) AS weight
