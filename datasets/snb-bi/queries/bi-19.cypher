// The persons of two cities with the cheapest path between them, over friends who reply to each other.
MATCH (person1:Person)-[:IS_LOCATED_IN]->(:City {id: $city1Id})
MATCH (person2:Person)-[:IS_LOCATED_IN]->(:City {id: $city2Id})
MATCH path = cheapestPath((person1)-[*0..]-(person2) OVER {
  MATCH (a:Person)<-[:HAS_CREATOR]-(:Message)-[:REPLY_OF]-(:Message)-[:HAS_CREATOR]->(b:Person), (a)-[:KNOWS]->(b)
  WITH a, b, round(40 - sqrt(count(*))) AS weight
  RETURN a, b, CASE WHEN weight > 1 THEN weight ELSE 1.0 END AS weight
})
WITH cost(path) AS totalWeight, collect({person1Id: person1.id, person2Id: person2.id}) AS pairs
ORDER BY totalWeight LIMIT 1
UNWIND pairs AS pair
RETURN pair.person1Id AS person1Id, pair.person2Id AS person2Id, totalWeight
ORDER BY person1Id, person2Id
