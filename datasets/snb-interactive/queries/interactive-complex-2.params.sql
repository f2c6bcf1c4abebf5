-- Persons between the 50th and 80th percentiles by friends, with a day that 70% of the messages precede.
WITH friend AS (
  SELECT person1Id AS personId, person2Id AS friendId FROM knows UNION ALL SELECT person2Id, person1Id FROM knows
), start AS (
  SELECT personId FROM friend GROUP BY personId
  QUALIFY percent_rank() OVER (ORDER BY count(*), personId) BETWEEN 0.5 AND 0.8
)
SELECT personId, (SELECT date_trunc('day', quantile_disc(creationDate, 0.7)) FROM message) AS maxDate FROM start
