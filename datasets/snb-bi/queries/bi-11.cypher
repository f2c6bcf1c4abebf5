// Triangles of friendships that were made in a period, within a country.
MATCH (a:Person)-[:IS_LOCATED_IN]->(:City)-[:IS_PART_OF]->(country:Country {name: $country})
MATCH (b:Person)-[:IS_LOCATED_IN]->(:City)-[:IS_PART_OF]->(country)
MATCH (c:Person)-[:IS_LOCATED_IN]->(:City)-[:IS_PART_OF]->(country)
MATCH (a)-[ab:KNOWS]-(b)-[bc:KNOWS]-(c)-[ca:KNOWS]-(a)
WHERE a.id < b.id AND b.id < c.id
  AND ab.creationDate >= $startDate AND ab.creationDate <= $endDate
  AND bc.creationDate >= $startDate AND bc.creationDate <= $endDate
  AND ca.creationDate >= $startDate AND ca.creationDate <= $endDate
RETURN count(*) AS count
