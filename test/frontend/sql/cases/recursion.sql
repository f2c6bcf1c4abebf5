WITH RECURSIVE r(v) AS (SELECT 1::BIGINT UNION SELECT dst FROM r JOIN link ON src = v) FROM r
-- plan: shortest paths

WITH RECURSIVE r(root, v) AS (SELECT id, id FROM person UNION SELECT root, src FROM link, r WHERE dst = v AND kind = 'KNOWS' AND v <> 4 AND root < 6) FROM r
-- plan: shortest paths

WITH RECURSIVE r(root, v) AS (SELECT id, id FROM person UNION SELECT root, dst FROM r JOIN link ON src = v AND dst > root) FROM r
-- plan: shortest paths

WITH RECURSIVE r(v, depth) AS (SELECT 1::BIGINT, 0 UNION ALL SELECT dst, depth + 1 FROM r JOIN link ON src = v WHERE depth < 4)
  SELECT v, name, min(depth) FROM r LEFT JOIN person ON id = v WHERE depth > 0 GROUP BY ALL
-- plan: shortest paths

WITH RECURSIVE r(v, depth) AS (SELECT 1::BIGINT, 1 UNION SELECT dst, 1 + depth FROM r JOIN link ON src = v WHERE depth + 1 <= $hops)
  SELECT id FROM person WHERE id IN (SELECT v FROM r)
-- parameters: {"hops": 2}
-- equals: SELECT id FROM person WHERE id IN (1, 2, 4, 6)
-- plan: shortest paths

WITH RECURSIVE r(v, depth) AS (SELECT 1::BIGINT, 0 UNION SELECT dst, depth + 1 FROM r JOIN link ON src = v WHERE depth < 5) FROM r
-- plan: !expand node

WITH RECURSIVE r(v, depth) AS (SELECT 1::BIGINT, 0 UNION ALL SELECT dst, depth + 1 FROM r JOIN link ON src = v WHERE depth < 4)
  SELECT v, min(depth), count(*) FROM r GROUP BY v
-- plan: !expand node

WITH RECURSIVE r(v, depth) AS (SELECT 1::BIGINT, 0 UNION ALL SELECT dst, depth + 1 FROM r JOIN link ON src = v WHERE depth < 4)
  SELECT DISTINCT v FROM r WHERE depth >= 3
-- plan: !expand node

WITH RECURSIVE r(v, path, depth) AS (SELECT 1::BIGINT, [1::BIGINT], 0 UNION ALL
  SELECT dst, list_append(path, dst), depth + 1 FROM r JOIN link ON src = v WHERE depth < 3 AND NOT list_contains(path, dst)) FROM r

WITH RECURSIVE up AS (SELECT id AS start, id, boss, name, 0 AS level FROM person WHERE id <> 6 UNION ALL
  SELECT start, p.id, p.boss, p.name, level + 1 FROM person p JOIN up ON p.id = up.boss) FROM up
-- plan: trail paths

WITH RECURSIVE r(code, hops) AS (SELECT 's3', 0 UNION ALL SELECT there, hops + 1 FROM r, track WHERE here = code AND hops < 50) FROM r
-- plan: trail paths

WITH RECURSIVE r(v) AS (SELECT 1::BIGINT UNION ALL SELECT dst FROM r JOIN link ON src = v AND src < dst) FROM r
-- plan: trail paths

SELECT id, (WITH RECURSIVE r(v) AS (SELECT p.id UNION SELECT dst FROM r JOIN link ON src = v AND dst <> p.boss) SELECT count(*) FROM r) AS n FROM person p

WITH RECURSIVE r(v, depth) AS (SELECT 2::BIGINT, 0 UNION SELECT dst, depth + 1 FROM r JOIN link ON src = v) SELECT v, min(depth) FROM r GROUP BY v
-- equals: WITH RECURSIVE r(v, depth) AS (SELECT 2::BIGINT, 0 UNION SELECT dst, depth + 1 FROM r JOIN link ON src = v AND depth < 20) SELECT v, min(depth) FROM r GROUP BY v

WITH RECURSIVE r(v) AS (SELECT 1 UNION ALL SELECT dst FROM r JOIN link ON src = v) FROM r
-- raises: unsupported_recursion

WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT 2) FROM r

WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < 5) FROM r
-- error: unsupported_recursion 1:51 joins no table

WITH RECURSIVE r(v, total) AS (SELECT 1, 0 UNION SELECT dst, total + dst FROM r JOIN link ON src = v) FROM r
-- error: unsupported_recursion 1:57 accumulates

WITH RECURSIVE r(v) AS (SELECT 1 UNION SELECT max(dst) FROM r JOIN link ON src = v) FROM r
-- error: unsupported_recursion 1:47 an aggregate

WITH RECURSIVE r(v) AS (SELECT 1 UNION SELECT dst FROM r a, r b, link WHERE src = a.v AND dst > b.v) FROM r
-- error: unsupported_recursion 1:47 more than once
