-- A person and a company that they never worked at, whose employee is two hops away over fellow students.
WITH friend AS (
  SELECT person1Id AS personId, person2Id AS friendId FROM knows UNION ALL SELECT person2Id, person1Id FROM knows
), link AS (
  SELECT friend.* FROM friend JOIN study_at AS a USING (personId)
  JOIN study_at AS b ON b.personId = friendId AND b.universityId = a.universityId
), employee AS (
  SELECT name AS company, personId FROM work_at JOIN organisation ON organisation.id = companyId
)
SELECT company, a.personId AS person2Id
FROM link AS a JOIN link AS b ON b.personId = a.friendId JOIN employee ON employee.personId = b.friendId
EXCEPT FROM employee
