// Triangles of friends who live in one country. The clauses are separate, since two of them may share a city.
MATCH (a:Person)-[:KNOWS]-(b:Person)-[:KNOWS]-(c:Person)-[:KNOWS]-(a)
MATCH (a)-[:IS_LOCATED_IN]->(:City)-[:IS_PART_OF]->(country:Country)
MATCH (b)-[:IS_LOCATED_IN]->(:City)-[:IS_PART_OF]->(country)
MATCH (c)-[:IS_LOCATED_IN]->(:City)-[:IS_PART_OF]->(country)
RETURN count(*) AS count
