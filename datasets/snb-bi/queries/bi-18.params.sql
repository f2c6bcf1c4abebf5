-- The 11th to 60th most common interests.
SELECT name AS tag FROM interest JOIN tag ON tag.id = tagId GROUP BY name ORDER BY count(*) DESC, name LIMIT 50 OFFSET 10
