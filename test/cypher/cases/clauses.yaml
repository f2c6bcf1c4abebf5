- name: NULL sorts as the largest value
  query: MATCH (p:Person) RETURN p.name ORDER BY p.age DESC, p.id SKIP 0 LIMIT 4
  orderedRows: [[Cid], [Dee], [Ann], [Bob]]
- name: an order carries to collect
  query: MATCH (p:Person) WITH p ORDER BY p.age, p.name DESC RETURN collect(p.name), head(collect(p)).name, size(collect(p.age))
  rows: [[[Eve, Bob, Ann, Dee, Cid], Eve, 4]]
- name: an order carries through DISTINCT to LIMIT
  query: MATCH (p:Person) WITH p ORDER BY p.name DESC WITH DISTINCT p.age AS age LIMIT 3 RETURN age
  orderedRows: [[25], [41], [null]]
- name: an order carries through collect and UNWIND
  query: MATCH (p:User) WITH p ORDER BY p.id DESC WITH collect(p) AS users UNWIND users AS user RETURN user.id, users[0].id
  orderedRows: [[4, 4], [3, 4], [2, 4]]
- name: UNWIND keeps the list's order
  query: UNWIND [3, 1] AS a UNWIND ['y', 'x'] AS b RETURN a, b
  orderedRows: [[3, y], [3, x], [1, y], [1, x]]
- name: WHERE applies after LIMIT
  query: MATCH (p:Person) WITH p ORDER BY p.id LIMIT $count WHERE p.age < 30 RETURN p.name
  parameters: { count: 2 }
  rows: [[Bob]]
- name: a list that is collected under a NULL key
  query: MATCH (p:Person) WITH p.age AS age, collect(p) AS people MATCH (q)-[:KNOWS]->() WHERE q IN people RETURN age, q.id, size(people)
  rows: [[30, 1, 1], [25, 2, 2], [null, 3, 1], [null, 3, 1]]
- name: NOT IN is unknown for NULL
  query: MATCH (p:Admin) WITH collect(p.age) AS ages MATCH (q:Person) WHERE NOT q.age IN ages RETURN q.name
  rows: [[Dee]]
- name: a pattern on the elements of a collected list
  query: MATCH (p)-[:LIVES_IN]->(t) WITH t, collect(p) AS people RETURN t.name, [p IN people WHERE (p)-[:KNOWS]->(:User) | p.name]
  rows: [[Alta, [Ann, Bob]], [Bern, [Cid]], [Doha, []]]
- name: aggregates of no rows
  query: MATCH (p:Person {id:9}) RETURN count(*), sum(p.age), collect(p.name), max(p.age)
  rows: [[0, 0, [], null]]
- name: UNION removes duplicates and matches columns by name
  query: MATCH (p:Admin) RETURN p.age AS a, 1 AS b UNION MATCH (p {id:2}) RETURN 1 AS b, p.age AS a
  rows: [[30, 1], [25, 1]]
- name: CALL limits the rows of each input row
  query: MATCH (t:Town) CALL { WITH t MATCH (t)-[r:ROAD]->() RETURN r.km AS km ORDER BY km DESC LIMIT 1 } RETURN t.name, km
  rows: [[Alta, 9], [Bern, 5], [Cork, 2]]
- name: CALL with a scope clause keeps a row with an empty aggregate
  query: MATCH (p:Admin) CALL (p) { MATCH (p)-[:KNOWS]-(q) RETURN count(q) AS degree } RETURN p.name, degree
  rows: [[Ann, 2], [Eve, 0]]
- name: OPTIONAL CALL with UNION
  query: >
    MATCH (p:Admin) OPTIONAL CALL (p) { MATCH (p)-[:KNOWS]->(x) RETURN x UNION MATCH (p)-[:LIVES_IN]->(x) RETURN x }
    RETURN p.name, x.name
  rows: [[Ann, Bob], [Ann, Alta], [Eve, null]]
- name: comments, keywords as names, and quoted names
  query: "match (`the end`:Admin) /* ; */ with count(*) as count, min(`the end`.id) as end // last\nreturn *;"
  columns: [count, end]
  rows: [[2, 1]]
- name: a column is named by its text
  query: MATCH (p {id:1}) RETURN p.name, (p.age  + 1)
  columns: [p.name, (p.age  + 1)]
  rows: [[Ann, 31]]
- name: an integer and an equal float are one value
  query: CALL { UNWIND [1, 1.0, 2.5] AS x RETURN DISTINCT x UNION ALL RETURN 1.0 AS x } RETURN x, count(*)
  rows: [[1, 2], [2.5, 1]]
- name: RETURN * omits the variables that CALL imports
  query: MATCH (a:Admin) CALL (a) { MATCH (a)-[:KNOWS]->(b) RETURN * } RETURN b.name
  rows: [[Bob]]
- name: ORDER BY, OFFSET and LIMIT as a clause
  query: MATCH (a:Person) ORDER BY a.name DESC OFFSET 1 LIMIT 2 RETURN a.name
  orderedRows: [[Dee], [Cid]]
