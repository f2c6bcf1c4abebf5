// A company's employees with the cheapest path to a person, over friends who studied at the same university.
MATCH (person2:Person {id: $person2Id}), (person1:Person)-[:WORK_AT]->(:Company {name: $company})
MATCH path = cheapestPath((person2)-[*0..]-(person1) OVER {
  MATCH (a:Person)-[:KNOWS]->(b:Person), (a)-[first:STUDY_AT]->(:University)<-[second:STUDY_AT]-(b)
  RETURN a, b, min(abs(first.classYear - second.classYear)) + 1 AS weight
})
WITH toInteger(cost(path)) AS totalWeight, collect(person1.id) AS personIds
ORDER BY totalWeight LIMIT 1
UNWIND personIds AS personId
RETURN personId, totalWeight
ORDER BY personId LIMIT 20
