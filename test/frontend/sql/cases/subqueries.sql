SELECT id FROM person p WHERE EXISTS (SELECT * FROM post WHERE author = p.id)
-- plan: !null-safe join key, !mark join

SELECT id FROM person p WHERE NOT EXISTS (SELECT 1 FROM link WHERE src = p.id AND dst <> p.boss)
-- plan: !null-safe join key, !mark join

SELECT id, (SELECT count(*) + 1 FROM post WHERE author = p.id) AS n FROM person p
-- plan: !null-safe join key

SELECT id, (SELECT count(*) FROM post WHERE author IS NOT DISTINCT FROM p.boss OR score > p.rating) AS n FROM person p
-- plan: null-safe join key

SELECT id, (SELECT count(*) FROM post WHERE author = p.id HAVING count(*) < 2) AS n FROM person p

SELECT id, (SELECT count(*) FROM post WHERE author = p.id GROUP BY author) AS n FROM person p

SELECT id, (SELECT name FROM person b WHERE b.id = p.boss) AS boss, (SELECT max(score) FROM post) FROM person p

SELECT id, (SELECT id FROM post WHERE author = p.id) FROM person p
-- raises: too_many_rows

SELECT id, CASE WHEN id > 1 THEN (SELECT id FROM post WHERE author = p.id) END FROM person p
-- equals: SELECT p.id, q.id FROM person p LEFT JOIN post q ON author = p.id AND p.id > 1

SELECT id FROM person WHERE id NOT IN (SELECT author FROM post)

SELECT id FROM person WHERE boss NOT IN (SELECT author FROM post WHERE author > 1)

SELECT id FROM person WHERE boss NOT IN (SELECT id FROM "nothing")

SELECT id, boss IN (SELECT author FROM post) AS a, boss IN (SELECT author FROM post WHERE city = p.city) AS b FROM person p

SELECT id, age > ALL (SELECT "order" * 10 FROM post WHERE author = p.id) AS a, boss <> ANY (SELECT author FROM post) AS b,
  boss = ALL (SELECT src FROM link WHERE dst = p.id) AS c, active < ANY (SELECT active FROM person) AS d FROM person p

SELECT id, (boss, city) IN (SELECT author, city FROM post) AS is_found FROM person

SELECT id FROM person p WHERE EXISTS (FROM link a WHERE a.src = p.id AND NOT EXISTS (FROM link b WHERE b.src = a.dst AND b.dst = p.id))

SELECT id, (SELECT sum(n) FROM (SELECT dst AS n FROM link WHERE src = p.id UNION SELECT p.boss)) AS total FROM person p

SELECT id, (SELECT count(*) FROM (FROM post WHERE author <= p.id) a FULL JOIN (FROM link WHERE src = p.id) b ON a."order" = b.dst) AS n FROM person p

SELECT id, (SELECT max(r) FROM (SELECT rank() OVER (ORDER BY score) AS r FROM post WHERE id > p.age - 20)) AS r FROM person p

SELECT id, (SELECT id FROM post WHERE score < p.rating ORDER BY score DESC LIMIT 1 OFFSET 1) AS second FROM person p

SELECT city, (SELECT count(*) FROM post WHERE city = p.city) AS n FROM person p GROUP BY city HAVING max(age) > (SELECT min(id) FROM post)

SELECT id, ARRAY(SELECT dst FROM link WHERE src = p.id ORDER BY dst DESC) AS targets FROM person p

SELECT id, (WITH out AS (FROM link WHERE src = p.id) SELECT count(*) FROM out a, out b WHERE a.dst < b.dst) AS n FROM person p
