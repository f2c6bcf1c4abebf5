SELECT id, $label AS label FROM person WHERE age >= $age AND name <> :name ORDER BY id LIMIT :count OFFSET $count - 1
-- parameters: {"label": "a'b", "age": 17.5, "name": "x' OR true --", "count": 2}
-- equals: SELECT id, 'a''b' FROM person WHERE age >= 17.5 ORDER BY id LIMIT 2 OFFSET 1

SELECT id FROM person WHERE born < :time AND seen BETWEEN :day AND :day + INTERVAL '1 day' * :days AND extract(year FROM :day) = 2020
-- parameters: {"time": "1990-01-31T00:00:01", "day": "2020-01-01", "days": 2}
-- equals: SELECT id FROM person WHERE born <= '1990-01-31' AND seen BETWEEN '2020-01-01' AND '2020-01-03'

SELECT id FROM person WHERE seen + ':hours hour'::INTERVAL > $millis
-- parameters: {"hours": 1, "millis": 1577838600000}
-- equals: SELECT id FROM person WHERE seen > '2019-12-31 23:30:00'

SELECT id, city IN :cities, id = ANY($ids), balance > $id::BIGINT, name LIKE $prefix || '%', [1, 2, 3][:id] FROM person WHERE id < 4
-- parameters: {"cities": ["Oslo", "Lima"], "ids": [2, 3], "id": "1", "prefix": "O"}
-- equals: SELECT id, city IN ('Oslo', 'Lima'), id IN (2, 3), balance > 1, name LIKE 'O%', [1, 2, 3][1:id] FROM person WHERE id < 4

SELECT id FROM person WHERE id = $id OR city = $city
-- parameters: {"id": "9007199254740993", "city": null}
-- equals: SELECT 9007199254740993

SELECT id FROM person WHERE id = $id
-- error: missing_parameter 1:34 "id"

SELECT id FROM person WHERE born > :day
-- parameters: {"day": "soon"}
-- error: type_mismatch 1:36 "day"
