// The number of hops between two persons, or -1.
MATCH (person1:Person {id: $person1Id}), (person2:Person {id: $person2Id})
OPTIONAL MATCH path = shortestPath((person1)-[:KNOWS*0..]-(person2))
RETURN coalesce(length(path), -1) AS distance
