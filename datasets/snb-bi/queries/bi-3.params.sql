-- The 10 most used tag classes, with the 2 largest countries.
WITH common_class AS (
  SELECT tagclass.name AS tagClass FROM message_tag JOIN tag ON tag.id = tagId JOIN tagclass ON tagclass.id = tagClassId
  GROUP BY ALL ORDER BY count(*) DESC, 1 LIMIT 10
), country AS (
  SELECT country.name AS country
  FROM person JOIN place AS city ON city.id = cityId JOIN place AS country ON country.id = city.partOfId
  GROUP BY ALL ORDER BY count(*) DESC, 1 LIMIT 2
)
FROM common_class, country
