// Persons within two hops who wrote messages in two countries, and live in neither.
MATCH (person:Person {id: $personId})-[:KNOWS*1..2]-(other:Person)
WHERE other <> person
WITH DISTINCT other
MATCH (other)-[:IS_LOCATED_IN]->(:City)-[:IS_PART_OF]->(home:Country)
WHERE home.name <> $countryXName AND home.name <> $countryYName
MATCH (other)<-[:HAS_CREATOR]-(message:Message)-[:IS_LOCATED_IN]->(country:Country)
WHERE (country.name = $countryXName OR country.name = $countryYName)
  AND message.creationDate >= $startDate AND message.creationDate < $startDate + duration({days: $durationDays})
WITH other,
     sum(CASE WHEN country.name = $countryXName THEN 1 ELSE 0 END) AS xCount,
     sum(CASE WHEN country.name = $countryYName THEN 1 ELSE 0 END) AS yCount
WHERE xCount > 0 AND yCount > 0
RETURN other.id AS otherId, other.firstName AS firstName, other.lastName AS lastName,
       xCount, yCount, xCount + yCount AS count
ORDER BY count DESC, otherId LIMIT 20
