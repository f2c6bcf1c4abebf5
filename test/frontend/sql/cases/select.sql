SELECT * FROM person

FROM post

select ID, Person.NAME, "AGE" + 1, count(*), upper(name) || 'x' from PERSON group by all

SELECT 1 AS a, a + 1 AS b, 'é' AS c WHERE b > 1

SELECT p.* EXCLUDE (city, born) REPLACE (age * 2 AS age) RENAME (boss AS manager) FROM person p

SELECT "select", "a ""b""", größe, #3 AS third FROM odd

SELECT key, "Key", "KEY" FROM cased
-- equals: VALUES (1, 2, 'a'), (2, 1, 'b')

SELECT * FROM (SELECT id, id, age AS ID FROM person)

SELECT p.id, q.id FROM person p, post q WHERE p.id = q.author
-- equals: SELECT author, id FROM post WHERE author IN (SELECT id FROM person)

SELECT id FROM person ORDER BY age DESC, city NULLS FIRST, id LIMIT 4 OFFSET 1

SELECT -age AS age, id FROM person ORDER BY age, 2 DESC

SELECT -age AS age, id FROM person ORDER BY age + 0, id

SELECT city, age FROM person ORDER BY ALL DESC

SELECT id FROM person ORDER BY id OFFSET 6

SELECT id FROM person ORDER BY id LIMIT 0

SELECT id FROM person ORDER BY id FETCH FIRST 2 ROWS ONLY

(SELECT id FROM person ORDER BY id DESC LIMIT 3) ORDER BY id

SELECT name FROM (SELECT * FROM person ORDER BY id DESC) WHERE age > 17 LIMIT 3

SELECT DISTINCT city, age > 20 AS is_adult FROM person

SELECT DISTINCT ON (city) city, id FROM post ORDER BY city, price DESC, id

SELECT DISTINCT ON (age % 2, 1) active AS is_active, id FROM person ORDER BY id DESC LIMIT 3

VALUES (1, 'a', NULL), (2.5, NULL, DATE '2020-01-01')

SELECT * FROM (VALUES (1, 2), (3, 4)) t(a)

SELECT * FROM range(3), generate_series(10, 1, -4) g(n), unnest(['a', 'b']) WITH ORDINALITY u

WITH a AS (SELECT id, boss FROM person), b(x, y) AS (SELECT * FROM a), unused AS (SELECT 1)
  SELECT l.x, r.y FROM b l JOIN b r ON l.y = r.x

WITH person AS (SELECT id + 1 AS id FROM person) SELECT id FROM person

WITH a AS NOT MATERIALIZED (SELECT id FROM post) SELECT * FROM a UNION ALL (WITH a AS (SELECT 7) FROM a)

CREATE VIEW adult(key) AS SELECT id, name FROM person WHERE age >= 18; /* ; */
  CREATE OR REPLACE TEMP VIEW "Person" AS SELECT key, name FROM adult WHERE key < 6 AND name <> ';';
  SELECT key, age FROM person JOIN main.person stored ON stored.id = key;
-- equals: SELECT id, age FROM person WHERE age >= 18 AND id < 6

SELECT city FROM person UNION SELECT city FROM post UNION ALL SELECT NULL ORDER BY city LIMIT 7

SELECT NULL AS a, 1 AS b UNION ALL SELECT 'x', 1.5

SELECT city FROM post INTERSECT SELECT city FROM person

SELECT city FROM post INTERSECT ALL SELECT city FROM post WHERE id <> 10

SELECT city FROM person EXCEPT SELECT city FROM post

SELECT src FROM link EXCEPT ALL SELECT dst FROM link EXCEPT ALL SELECT id FROM person

SELECT id, age FROM person UNION ALL BY NAME SELECT score, id FROM post

SELECT id FROM person UNION SELECT author FROM post ORDER BY 1 DESC LIMIT 2
