-- The 11th to 60th most used tags, with 14 days late in the simulation.
WITH days AS (
  SELECT (SELECT date_trunc('day', quantile_disc(creationDate, 0.7)) FROM message) + to_days(range::INTEGER) AS day
  FROM range(30)
)
SELECT tag, day AS startDate, day + INTERVAL 14 DAY AS endDate
FROM days, (SELECT name AS tag FROM message_tag JOIN tag ON tag.id = tagId
            GROUP BY name ORDER BY count(*) DESC, name LIMIT 50 OFFSET 10)
