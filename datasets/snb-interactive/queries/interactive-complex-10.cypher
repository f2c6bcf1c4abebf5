// Friends of friends with a birthday in a given month, by how well their posts fit a person's interests.
MATCH (person:Person {id: $personId})-[:KNOWS]-(:Person)-[:KNOWS]-(other:Person)
WHERE other <> person AND NOT (person)-[:KNOWS]-(other)
  AND (other.birthday.month = $month AND other.birthday.day >= 21
    OR other.birthday.month = $month % 12 + 1 AND other.birthday.day < 22)
WITH DISTINCT person, other
OPTIONAL MATCH (other)<-[:HAS_CREATOR]-(post:Post)
WITH other, sum(CASE
  WHEN post IS NULL THEN 0
  WHEN EXISTS { (post)-[:HAS_TAG]->(:Tag)<-[:HAS_INTEREST]-(person) } THEN 1
  ELSE -1
END) AS score
MATCH (other)-[:IS_LOCATED_IN]->(city:City)
RETURN other.id AS otherId, other.firstName AS firstName, other.lastName AS lastName, score,
       other.gender AS gender, city.name AS cityName
ORDER BY score DESC, otherId LIMIT 10
