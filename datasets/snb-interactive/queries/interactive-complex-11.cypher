// Persons within two hops who started to work in a given country before a given year.
MATCH (person:Person {id: $personId})-[:KNOWS*1..2]-(other:Person)
WHERE other <> person
WITH DISTINCT other
MATCH (other)-[work:WORK_AT]->(company:Company)-[:IS_LOCATED_IN]->(:Country {name: $countryName})
WHERE work.workFrom < $workFromYear
RETURN other.id AS otherId, other.firstName AS firstName, other.lastName AS lastName,
       company.name AS companyName, work.workFrom AS workFrom
ORDER BY workFrom, otherId, companyName DESC LIMIT 10
