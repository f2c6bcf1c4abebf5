SELECT 'é😀', nmae FROM person
-- error: unknown_column 1:14 Did you mean "name"?

SELECT 1; -- é
  SELECT 'é'
  FROM persn
-- error: unknown_table 3:8 Did you mean "person"?

SELECT 'é' FROM person WHERE WHERE
-- error: syntax 1:30 WHERE

SELECT 'open
-- error: syntax 1:8 not closed

SELECT ‘a’
-- error: syntax 1:8 typographic quotes

SELECT q.id FROM person p
-- error: unknown_table 1:8 Did you mean "p"?

SELECT id FROM person, post
-- error: ambiguous_column 1:8 "person.id" or "post.id"

SELECT count(*) FROM person, post GROUP BY id
-- error: ambiguous_column 1:44 "id"

SELECT lenght(name) FROM person
-- error: unknown_function 1:8 Did you mean "length"?

SELECT city, age FROM person GROUP BY city
-- error: ungrouped_column 1:14 "age"

SELECT (SELECT p.age) FROM person p GROUP BY city
-- error: ungrouped_column 1:16 "age"

SELECT id FROM person WHERE sum(age) > 1
-- error: misplaced_function 1:29 sum

SELECT max(count(*)) FROM person
-- error: misplaced_function 1:12 count

SELECT id FROM person ORDER BY 2
-- error: invalid 1:32 position 2

SELECT id FROM person LIMIT -1
-- error: type_mismatch 1:29 LIMIT

SELECT id FROM person WHERE name
-- error: type_mismatch 1:29 boolean

SELECT [1] = ['a'::TEXT || name] FROM person
-- error: type_mismatch 1:8 does not go with

SELECT id FROM person UNION SELECT id, city FROM post
-- error: invalid 1:8 1 and 2 column(s)

SELECT (SELECT id, city FROM post)
-- error: invalid 1:8 must return 1 column(s)

SELECT 1; DELETE FROM person
-- error: unsupported_feature 1:11 DELETE

CREATE VIEW v AS SELECT 1; CREATE VIEW V AS SELECT 2; FROM v
-- error: duplicate_view 1:45 OR REPLACE

CREATE VIEW v AS SELECT nmae FROM person; FROM v
-- error: unknown_column 1:25 "nmae"

FROM person TABLESAMPLE 10%
-- error: unsupported_feature 1:6 SAMPLE

SELECT id FROM person USING SAMPLE 2
-- error: unsupported_feature 1:8 SAMPLE

SELECT id FROM person LIMIT 10%
-- error: unsupported_feature 1:8 percent

FROM person p ASOF JOIN post q ON p.id >= q.id
-- error: unsupported_feature 1:15 ASOF JOIN

FROM read_csv('person.csv')
-- error: unsupported_feature 1:6 read_csv

FROM 'person.csv'
-- error: unknown_table 1:6 person.csv

SELECT COLUMNS('a.*') FROM person
-- error: unsupported_expression 1:8 COLUMNS

SELECT name COLLATE nocase FROM person
-- error: unsupported_expression 1:8 COLLATE

SELECT random()
-- error: unsupported_expression 1:8 nondeterministic

SELECT lag(age IGNORE NULLS) OVER (ORDER BY id) FROM person
-- error: unsupported_expression 1:8 IGNORE NULLS

SELECT sum(age) OVER (ORDER BY id RANGE 2 PRECEDING) FROM person
-- error: unsupported_expression 1:8 RANGE

SELECT sum(age) OVER (ORDER BY id ROWS 2 PRECEDING EXCLUDE TIES) FROM person
-- error: unsupported_expression 1:8 EXCLUDE

SELECT (SELECT max(p.age)) FROM person p
-- error: unsupported_expression 1:16 outer query

SELECT seen - born FROM person
-- error: unsupported_expression 1:13 INTERVAL

SELECT mode(age) FROM person
-- error: unsupported_expression 1:8 the function mode is not supported

SELECT lpad(name, age, ' ') FROM person
-- error: unsupported_expression 1:8 not a constant

SELECT "Margaret" FROM person
-- error: unknown_column 1:8 The known names are "id", "name"

SELECT nth_value(age, 2) OVER (ORDER BY id) FROM person
-- error: unsupported_expression 1:8 the function nth_value is not supported
