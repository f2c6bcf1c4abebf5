-- Persons who are three hops apart.
WITH friend AS (
  SELECT person1Id AS personId, person2Id AS friendId FROM knows UNION ALL SELECT person2Id, person1Id FROM knows
), link AS (FROM friend), start AS (
  SELECT DISTINCT personId FROM link ORDER BY md5(personId::VARCHAR) LIMIT 10
), two_hops AS (
  SELECT DISTINCT start.personId, b.friendId
  FROM start JOIN link AS a USING (personId) JOIN link AS b ON b.personId = a.friendId
)
SELECT person1Id, person2Id
FROM (SELECT two_hops.personId AS person1Id, link.friendId AS person2Id
      FROM two_hops JOIN link ON link.personId = two_hops.friendId
      EXCEPT FROM two_hops EXCEPT FROM link)
WHERE person1Id <> person2Id
