-- The 11th to 60th most used tags, with 8 to 16 hours.
FROM (SELECT name AS tag FROM message_tag JOIN tag ON tag.id = tagId
      GROUP BY name ORDER BY count(*) DESC, name LIMIT 50 OFFSET 10), range(8, 17) AS hours(delta)
