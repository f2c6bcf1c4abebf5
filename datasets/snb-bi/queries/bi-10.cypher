// The persons of a country at a given distance, by the tags of their messages that have a tag of a given class.
MATCH (person:Person {id: $personId}),
      (expert:Person)-[:IS_LOCATED_IN]->(:City)-[:IS_PART_OF]->(:Country {name: $country})
WHERE expert <> person
MATCH path = shortestPath((person)-[:KNOWS*1..$maxPathDistance]-(expert))
WITH expert, length(path) AS distance
WHERE distance >= $minPathDistance
MATCH (expert)<-[:HAS_CREATOR]-(message:Message)-[:HAS_TAG]->(tag:Tag)
WHERE EXISTS { (message)-[:HAS_TAG]->(:Tag)-[:HAS_TYPE]->(:TagClass {name: $tagClass}) }
RETURN expert.id AS expertId, tag.name AS tagName, count(*) AS messageCount
ORDER BY messageCount DESC, tagName, expertId LIMIT 100
