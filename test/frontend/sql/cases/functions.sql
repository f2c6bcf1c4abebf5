SELECT age / 4, age // 4, age % 7, balance // 2, rating / 0, 1 / (age - 30), rating % 0, age ** 2, mod(balance, 3) FROM person

SELECT 1 % (age - 30) FROM person
-- raises: division_by_zero

SELECT sqrt(age), ln(age), log(age), log2(age), exp(rating), sign(balance), trunc(balance), trunc(rating), floor(age), round(rating, 1),
  greatest(age, balance), least(city, name), degrees(pi()), isnan(rating) FROM person

SELECT rating::INT, rating::DECIMAL(5, 1), age::BOOLEAN, active::DOUBLE, balance::TEXT, rating::TEXT, born::TEXT, seen::VARCHAR(9), active || '!',
  [age, boss]::TEXT[] FROM person

SELECT TRY_CAST(code AS BIGINT), TRY_CAST(code AS DOUBLE), TRY_CAST('x' AS DATE) FROM station WHERE "position" IS NULL

SELECT code::INT FROM station
-- raises: invalid_cast

SELECT substring(name, s, n), substring(name, s), left(name, n), right(name, n), name[s:n], name[s] FROM person, range(-8, 5, 2) a(s), range(-3, 4) b(n) WHERE id < 4

SELECT trim(city, 'Oo'), ltrim(' ' || city), replace(city, 'o', '00'), reverse(name), position('o' IN city), starts_with(city, 'O'), contains(city, 'sl'),
  split_part(city, 'l', 2), concat(name, balance, NULL), concat_ws('-', city, age), len(name) FROM person

SELECT city ILIKE 'OS%', city NOT ILIKE 'SÃO%', city LIKE 'a!_b!%' ESCAPE '!', city LIKE 'a.b%' ESCAPE '!', city SIMILAR TO '[A-Z].*', regexp_matches(city, '^a.b|c$') FROM person

SELECT E'a\';\n' AS a, $$;'$$ AS b, 'it''s; :x -- /*' AS c

SELECT quarter(born), week(born), isoyear(born), dayofweek(born), isodow(seen), dayofyear(born), hour(seen), extract(minute FROM seen),
  extract(second FROM seen), date_part('milliseconds', seen), epoch(seen), epoch_ms(born), last_day(born), strftime(seen, '%d/%m/%Y %H%%') FROM person

SELECT date_trunc('year', seen), date_trunc('quarter', born), date_trunc('week', seen), date_trunc('hour', seen), date_diff('month', born, seen),
  date_diff('year', seen, born), date_diff('week', born, seen), date_diff('hour', born, seen), make_date(2020, 2, 29), epoch_ms(age) FROM person

SELECT born + INTERVAL 1 MONTH, seen - INTERVAL (age) HOUR, born + INTERVAL '1 year 2 days 3 minutes', seen + age * INTERVAL '2 days',
  extract(epoch FROM seen - born), extract(day FROM seen - born), seen - born > INTERVAL 20 YEAR FROM person

SELECT l[i], l[i:], l[:i], l[2:i], len(l), l || [0.5], list_append(l, i), list_contains(l, i), i IN l, i = ANY(l), i <> ALL(l)
  FROM (VALUES ([1, 2, NULL]), ([3]), ([]), (NULL)) t(l), (VALUES (-4), (-2), (-1), (0), (1), (3), (NULL)) u(i)

SELECT list_transform([age, boss], lambda x: x + id), [x * 2 FOR x IN range(age // 10) IF x > 0], array_to_string([city, name], '+'),
  list_reverse(ARRAY[1, age]), [age] && [30, 17] FROM person

SELECT s.a, s['b'], t.s.b, s FROM (SELECT {'a': id, 'b': [city]} AS s FROM person) t
-- equals: SELECT id, [city], [city], {'a': id, 'b': [city]} FROM person

SELECT id, unnest([age, boss]) + 1 AS a, unnest(string_split(city, 'l')) AS b FROM person

SELECT dayname(born), monthname(seen), strftime(seen, '%a %A %d %b %B') FROM person

SELECT lpad(name, 6, 'xé'), rpad(name, 4, '.'), lpad(name, 0, ' '), rpad(name, -1, ' ') FROM person

SELECT * FROM generate_series(DATE '2024-02-27', DATE '2024-03-02', INTERVAL 1 DAY)

SELECT range(DATE '2024-01-15', DATE '2024-07-15', INTERVAL 3 MONTH) AS a,
  generate_series(DATE '2024-01-15', DATE '2025-01-14', INTERVAL 1 YEAR) AS b,
  generate_series(TIMESTAMP '2024-01-01 12:00:00', TIMESTAMP '2024-01-01 11:00:00', INTERVAL 1 DAY) AS c

SELECT id, generate_series(seen, seen + INTERVAL 3 DAY, INTERVAL '1 day 5 hours') AS times FROM person

SELECT * FROM generate_series(DATE '2024-01-31', DATE '2024-06-01', INTERVAL 1 MONTH)
-- raises: invalid_argument
