SELECT count(*), count(age), count(DISTINCT age), sum(DISTINCT age), avg(balance), min(name), max(born), max(active) FROM person

SELECT count(*), sum(id), list(id), string_agg(label), count_if(id > 1), bool_or(id > 1), median(id) FROM "nothing"

SELECT age // 10 AS decade, SUM(p.balance), sum(balance) * 2 FROM person p GROUP BY decade HAVING decade > 1 OR sum(BALANCE) < 0

SELECT age + 1, (age + 1) * 2, city FROM person p GROUP BY p.age + 1, 3 ORDER BY count(*), max(id)

SELECT city, max(age) AS age FROM person GROUP BY city HAVING age > 20

SELECT 1 AS one FROM person HAVING true

SELECT count(*) FILTER (age > 20) AS a, sum(age) FILTER (WHERE active) AS b, list(boss ORDER BY id) FILTER (age < 40) AS c FROM person

SELECT active, list(city ORDER BY id DESC) AS a, array_agg(DISTINCT age ORDER BY age) AS b, string_agg(name, '; ' ORDER BY id) AS c FROM person GROUP BY 1

SELECT first(boss ORDER BY id), last(name ORDER BY age, id), any_value(boss ORDER BY id), arg_max(name, rating), min_by(boss, age), min([age, id]) FROM person

SELECT stddev(age), var_pop(rating), median(age), quantile_cont(rating, 0.3), bool_and(age > 0), count_if(active) FROM person

SELECT list(id) FROM (FROM person ORDER BY name)

SELECT city, active, count(*), grouping(city, active) FROM person GROUP BY ROLLUP (city, active)

SELECT lower(city), age, sum(age) FROM person GROUP BY CUBE (lower(city), age) HAVING grouping(age) = 1

SELECT id, other FROM "nothing" GROUP BY GROUPING SETS ((id), (other), ())

SELECT id, row_number() OVER w AS a, rank() OVER (ORDER BY age) AS b, dense_rank() OVER (ORDER BY age DESC NULLS FIRST) AS c
  FROM person WINDOW w AS (PARTITION BY active ORDER BY id)

SELECT id, sum(age) OVER (ORDER BY age), avg(rating) OVER (ORDER BY id ROWS BETWEEN 1 PRECEDING AND 1 FOLLOWING), count(*) FILTER (active) OVER () FROM person

SELECT id, lag(age) OVER w AS a, lead(age, 2, -1) OVER w AS b, first_value(boss) OVER w AS c, last_value(age) OVER (ORDER BY age) AS d
  FROM person WINDOW w AS (ORDER BY id)

SELECT id, ntile(3) OVER (ORDER BY id) AS a, ntile(20) OVER (ORDER BY id) AS b, percent_rank() OVER (ORDER BY age) AS c, cume_dist() OVER (ORDER BY age) AS d FROM person

SELECT city, sum(count(*)) OVER (ORDER BY city) AS running FROM post GROUP BY city

SELECT id, rank() OVER (PARTITION BY city ORDER BY score DESC) AS r FROM post QUALIFY r = 1 AND count(*) OVER () > 3

SELECT id, row_number() OVER () AS r FROM (FROM person ORDER BY name DESC)

SELECT percentile_cont(0.3) WITHIN GROUP (ORDER BY age) AS a, percentile_cont(0.3) WITHIN GROUP (ORDER BY age DESC) AS b,
  percentile_disc(0.3) WITHIN GROUP (ORDER BY name) AS c, percentile_disc(0.5) WITHIN GROUP (ORDER BY age DESC) FILTER (WHERE active) AS d
FROM person

SELECT n, quantile_disc(i, 0.07), quantile_disc(i, 0), quantile(i, 1), quantile(i, 0.5), quantile(i, 0.5) FILTER (WHERE i < 0),
  percentile_disc(0.5) WITHIN GROUP (ORDER BY i DESC) AS d
FROM (VALUES (1), (4), (5), (100)) v(n) JOIN range(100) r(i) ON i < n GROUP BY n
