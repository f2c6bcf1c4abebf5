- name: a relationship is used once in a MATCH, and again in the next
  query: MATCH (:Person {name:'Dee'})-[:KNOWS]-()-[:KNOWS]-(c) MATCH (c)-[:KNOWS]-()-[:KNOWS]-(c2) RETURN count(DISTINCT c), count(*)
  rows: [[2, 6]]
- name: parallel edges are distinct
  query: MATCH (a)-[r:ROAD]->(b)<-[s:ROAD]-(a) RETURN r.km, s.km
  rows: [[7, 9], [9, 7]]
- name: a variable without a label spans tables
  query: MATCH (n) WHERE n.name STARTS WITH 'A' RETURN n.name, n:Town
  rows: [[Ann, false], [Alta, true]]
- name: label expressions
  query: MATCH (n:Town|Admin), (n:!Town) RETURN n.name
  rows: [[Ann], [Eve]]
- name: a pattern that the schema excludes matches nothing
  query: MATCH (t:Town)-[:KNOWS]->(p) RETURN p.age
  rows: []
- name: a relationship from an earlier clause
  query: MATCH ()-[r:KNOWS {since:2004}]->() WITH r MATCH (a)-[r]-(b) RETURN a.name, b.name
  rows: [[Cid, Dee], [Dee, Cid]]
- name: WHERE inside a pattern
  query: MATCH (a WHERE a.age > 26)-[r:KNOWS WHERE r.since < 2002]->(b) RETURN b.name
  rows: [[Bob]]
- name: WHERE is part of an OPTIONAL MATCH
  query: MATCH (p:Admin) OPTIONAL MATCH (p)-[:LIVES_IN]->(t) WHERE p.age > 26 RETURN p.name, t.name
  rows: [[Ann, Alta], [Eve, null]]
- name: a NULL node matches nothing
  query: OPTIONAL MATCH (p:Person {id:9}) MATCH (p) RETURN p.name
  rows: []
- name: a directed trail returns to its start
  query: MATCH (:Person {id:1})-[:KNOWS*]->(b) RETURN DISTINCT b.id
  rows: [[1], [2], [3], [4]]
- name: an undirected trail returns to its start only on a cycle
  query: MATCH (a:Person)-[:KNOWS*]-(a) RETURN DISTINCT a.id
  rows: [[1], [2], [3]]
- name: a fixed length is not a distance
  query: MATCH (:Person {id:1})-[:KNOWS*2]-(b) RETURN b.id
  rows: [[2], [3], [4]]
- name: a parameter bounds the length
  query: MATCH (:Person {id:1})-[:KNOWS*0..$hops]->(b) RETURN b.id
  parameters: { hops: 2 }
  rows: [[1], [2], [3]]
- name: lists follow the pattern when the expansion starts at its right
  query: MATCH p = (a)-[rs:KNOWS*2..3]->(:Person {id:4}) RETURN [n IN nodes(p) | n.id], [r IN rs | r.since]
  rows: [[[2, 3, 4], [2002, 2004]], [[1, 2, 3, 4], [2001, 2002, 2004]]]
- name: a path over several tables
  query: MATCH p = (:Person {id:3})-[:LIVES_IN]->()-[:ROAD*]->() RETURN [n IN nodes(p) | n.name], [r IN relationships(p) | type(r)], length(p)
  rows: [[[Cid, Bern, Doha], [LIVES_IN, ROAD], 2]]
- name: a predicate on each step that depends on the row
  query: UNWIND [2, 5] AS bound MATCH (:Town {name:'Alta'})-[r:ROAD* WHERE r.km <= bound]->(:Town {name:'Doha'}) RETURN bound, count(*)
  rows: [[2, 1], [5, 2]]
- name: shortestPath
  query: MATCH (b:Person) OPTIONAL MATCH p = shortestPath((:Person {id:1})-[:KNOWS*]-(b)) RETURN b.id, length(p)
  rows: [[1, null], [2, 1], [3, 1], [4, 2], [5, null]]
- name: allShortestPaths keeps parallel edges
  query: MATCH p = allShortestPaths((:Town {name:'Alta'})-[*]->(:Town {name:'Doha'})) RETURN reduce(km = 0, r IN relationships(p) | km + r.km)
  rows: [[7], [9]]
- name: a shortest path is the shortest that meets WHERE
  query: >
    MATCH p = shortestPath((:Town {name:'Alta'})-[:ROAD*]->(:Town {name:'Doha'}))
    WHERE all(r IN relationships(p) WHERE r.km < 6) AND none(n IN nodes(p) WHERE n.name = 'Bern')
    RETURN [n IN nodes(p) | n.name]
  rows: [[[Alta, Cork, Doha]]]
- name: cheapestPath with COST
  query: MATCH p = cheapestPath((:Town {name:'Doha'})-[r:ROAD*]-(b) COST r.km) RETURN b.name, cost(p), [n IN nodes(p) | n.name]
  rows: [[Cork, 2, [Doha, Cork]], [Alta, 4, [Doha, Cork, Alta]], [Bern, 5, [Doha, Bern]]]
- name: cheapestPath over the rows of a query
  query: >
    MATCH p = cheapestPath((a:Town)-[*]->(:Town {name:'Doha'}) OVER { MATCH (x)-[:ROAD]->(y) RETURN x, y, 1.0 / count(*) })
    WITH DISTINCT a, p RETURN a.name, cost(p), length(p), relationships(p)
  rows: [[Alta, 0.5, 1, [null]], [Bern, 1, 1, [null]], [Cork, 1, 1, [null]]]
- name: pattern predicates, comprehensions and subqueries
  query: >
    MATCH (p:Person) WHERE p.id > 2
    RETURN p.id, exists((p)-[:LIVES_IN]->()), COUNT { (p)-[:KNOWS]-() }, [(p)<-[:KNOWS]-(q) | q.age],
      EXISTS { MATCH (p)-[:KNOWS]->(q) WITH count(q) AS degree WHERE degree = 0 }
  rows: [[3, true, 3, [25], false], [4, true, 1, [null], true], [5, false, 0, [], true]]
- name: shortest paths as expressions
  query: MATCH (a:Person {id:1}), (b:Person) WHERE b.id > 3 RETURN length(shortestPath((a)-[:KNOWS*]-(b))), size(allShortestPaths((a)-[*]-(b)))
  rows: [[2, 1], [null, 0]]
- name: a predicate on each step that reads the end of the path
  query: MATCH p = shortestPath((:Person {id:1})-[:KNOWS*]-(b)) WHERE all(n IN nodes(p) WHERE n.id <= b.id) RETURN b.id, length(p)
  rows: [[2, 1], [3, 1], [4, 2]]
- name: EXISTS with a UNION that returns nothing
  query: MATCH (a:Admin) WHERE EXISTS { MATCH (a)-[:KNOWS]->() UNION MATCH (a)-[:LIVES_IN]->() } RETURN a.name
  rows: [[Ann]]
- name: label alternatives with spaces in an expression
  query: MATCH (n) WHERE n:Town | Admin AND n.name STARTS WITH 'A' RETURN n.name, n:User | Town
  rows: [[Ann, false], [Alta, true]]
- name: the last pipe of a comprehension starts its result
  query: >-
    MATCH (a {name:'Ann'}) RETURN [n IN [a] WHERE n:Town | Admin | n.name], [n IN [a] WHERE n:Admin | n:User],
    [n IN [a] WHERE n:Admin|n{.age}], [n IN [a] | (n:Town | Admin)]
  rows: [[[Ann], [false], [{ age: 30 }], [true]]]
- name: a parenthesized IN is a list element, not a comprehension
  query: WITH 1 AS x RETURN [(x IN [1, 2])], [x IN [1, 2]]
  rows: [[[true], [1, 2]]]
