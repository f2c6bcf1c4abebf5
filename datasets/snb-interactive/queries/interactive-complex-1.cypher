// The nearest persons with a given first name, within three hops.
MATCH (person:Person {id: $personId}), (other:Person {firstName: $firstName})
WHERE other <> person
MATCH path = shortestPath((person)-[:KNOWS*1..3]-(other))
WITH other, length(path) AS distance
ORDER BY distance, other.lastName, other.id LIMIT 20
MATCH (other)-[:IS_LOCATED_IN]->(city:City)
RETURN other.id AS otherId, other.lastName AS lastName, distance, other.birthday AS birthday,
       other.creationDate AS creationDate, other.gender AS gender, other.browserUsed AS browserUsed,
       other.locationIP AS locationIP, other.email AS email, other.speaks AS speaks, city.name AS cityName,
       [(other)-[study:STUDY_AT]->(university:University)-[:IS_LOCATED_IN]->(place:City) |
         {name: university.name, year: study.classYear, place: place.name}] AS universities,
       [(other)-[work:WORK_AT]->(company:Company)-[:IS_LOCATED_IN]->(place:Country) |
         {name: company.name, year: work.workFrom, place: place.name}] AS companies
ORDER BY distance, lastName, otherId
