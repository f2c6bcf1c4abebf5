SELECT p.id, q.id AS post FROM person p LEFT JOIN post q ON q.author = p.id AND q.score > 1 AND p.age < 50

SELECT p.id, q.id AS post FROM person p RIGHT JOIN post q ON q.author = p.id + 0

SELECT p.id, q.id AS post FROM person p FULL JOIN post q ON q.price = p.balance

SELECT * FROM person JOIN post USING (city, id) UNION ALL BY NAME SELECT 1 AS id

SELECT city, person.city AS l, post.city AS r FROM person FULL JOIN post USING (city)

SELECT * EXCLUDE (id) FROM person RIGHT JOIN post USING (city)

SELECT id, name FROM person a JOIN (SELECT id FROM post) b USING (id) FULL JOIN (SELECT src AS id FROM link) c USING (id)

SELECT * FROM (SELECT id AS src, age FROM person) NATURAL LEFT JOIN link

SELECT id FROM person p SEMI JOIN link ON src = p.id ANTI JOIN post q ON q.author = p.id

SELECT count(*) FROM person CROSS JOIN post, link

SELECT j.kind FROM (person JOIN link ON id = src) j WHERE j.age = 30

SELECT p.id, t.* FROM person p, LATERAL (SELECT dst FROM link WHERE src = p.id ORDER BY dst DESC LIMIT 2) t

SELECT p.id, t.* FROM person p LEFT JOIN LATERAL (SELECT dst, p.age + 1 AS next_age, 1 AS one FROM link WHERE src = p.id) t ON true

SELECT p.id, t.* FROM person p, (SELECT count(*) AS n FROM link WHERE src < p.id) t

SELECT p.id, t.* FROM person p, (VALUES (p.age), (p.boss), (0)) t(n)

SELECT id, part FROM person, unnest(string_split(city, 'o')) t(part)

SELECT p.id, q.id AS post FROM person p LEFT JOIN post q ON q.author = p.id AND q.city IN (SELECT city FROM person)

SELECT p.id, q.id AS post FROM person p LEFT JOIN post q ON q.author = p.id AND EXISTS (FROM link WHERE src = p.id AND dst = q."order")
-- equals: SELECT p.id, q.id FROM person p LEFT JOIN (FROM post SEMI JOIN link ON src = author AND dst = "order") q ON q.author = p.id
