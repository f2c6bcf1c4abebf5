-- The 10 most used tag classes, with a day that about 40% of the messages precede.
WITH common_class AS (
  SELECT tagclass.name AS tagClass FROM message_tag JOIN tag ON tag.id = tagId JOIN tagclass ON tagclass.id = tagClassId
  GROUP BY ALL ORDER BY count(*) DESC, 1 LIMIT 10
), days AS (
  SELECT (SELECT date_trunc('day', quantile_disc(creationDate, 0.4)) FROM message) + to_days(range::INTEGER) AS day
  FROM range(30)
)
SELECT day AS date, tagClass FROM days, common_class
