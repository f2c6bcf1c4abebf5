// For each city of one country, the pair of friends with another country that interacts most.
MATCH (:Country {name: $country1})<-[:IS_PART_OF]-(city:City)<-[:IS_LOCATED_IN]-(person1:Person),
      (person1)-[:KNOWS]-(person2:Person)
MATCH (person2)-[:IS_LOCATED_IN]->(:City)-[:IS_PART_OF]->(:Country {name: $country2})
WITH city, person1.id AS person1Id, person2.id AS person2Id,
     CASE WHEN EXISTS { (person1)<-[:HAS_CREATOR]-(:Comment)-[:REPLY_OF]->(:Message)-[:HAS_CREATOR]->(person2) }
       THEN 4 ELSE 0 END +
     CASE WHEN EXISTS { (person2)<-[:HAS_CREATOR]-(:Comment)-[:REPLY_OF]->(:Message)-[:HAS_CREATOR]->(person1) }
       THEN 1 ELSE 0 END +
     CASE WHEN EXISTS { (person1)-[:LIKES]->(:Message)-[:HAS_CREATOR]->(person2) } THEN 10 ELSE 0 END +
     CASE WHEN EXISTS { (person2)-[:LIKES]->(:Message)-[:HAS_CREATOR]->(person1) } THEN 1 ELSE 0 END AS score
ORDER BY score DESC, person1Id, person2Id
WITH city, head(collect({person1Id: person1Id, person2Id: person2Id, score: score})) AS best
RETURN best.person1Id AS person1Id, best.person2Id AS person2Id, city.name AS cityName, best.score AS score
ORDER BY score DESC, person1Id, person2Id LIMIT 100
