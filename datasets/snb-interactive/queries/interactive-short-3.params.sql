-- Persons who have a friend.
SELECT person1Id AS personId FROM knows UNION SELECT person2Id FROM knows
