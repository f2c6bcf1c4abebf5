// One query on each line, over the graph of test/support/random-patterns. Both Cypher engines must support each.
MATCH (a:Item {uid: $uid})-[r:R]-(b:Item) RETURN b.uid, r.weight, $text, $ratio * b.uid
MATCH (a:Item)-[r:R]->(b:Item) WHERE r.weight >= $uid OR b.uid IN $uids RETURN a.uid, b.uid
MATCH (a:Item {uid: $uid})-[:R*1..3]-(b:Item) RETURN b.uid, count(*)
MATCH (a:Item {uid: $uid})-[:R*1..3]->(b:Item) WHERE b <> a RETURN DISTINCT b.uid
MATCH (a:Item {uid: $uid})-[:PARENT*0..]->(b:Item) RETURN b.uid
MATCH (a:Item)<-[:PARENT*1..2]-(b:Item) RETURN a.uid, b.uid
MATCH p = shortestPath((a:Item {uid: $uid})-[:R*]-(b:Item)) WHERE b.uid > $uid RETURN b.uid, length(p)
MATCH p = allShortestPaths((a:Item {uid: 0})-[:R*..4]-(b:Item {uid: 2})) RETURN length(p)
MATCH (a:Item)-[:R]-(b:Item)-[:R]-(c:Item) RETURN count(*)
MATCH (a:Item)-[:R]-(b:Item)-[:R]-(c:Item)-[:R]-(a) RETURN count(*)
MATCH (a:Item)-[:R]-(b:Item)-[:R]-(c:Item) WHERE a <> c AND NOT (a)-[:S]-(c) RETURN a.uid, count(*)
MATCH (a:Item) OPTIONAL MATCH (a)-[r:R]->(b:Item)-[:R]->(c:Item) RETURN a.uid, r.weight, c.uid
MATCH (a:Item) OPTIONAL MATCH (a)-[r:R]-(b:Item) WHERE a.weight IS NULL OR r.weight > a.weight RETURN a.uid, b.uid
MATCH (a:Item) OPTIONAL MATCH (a)-[:R]->(b:Item) OPTIONAL MATCH (b)-[:S]-(c:Item) RETURN a.uid, b.uid, c.uid
MATCH (a:Item) RETURN a.uid, EXISTS { (a)-[:R]->(:Item) }, COUNT { (a)-[:R]-(:Item) }
MATCH (a:Item)-[:R]->(b:Item) WITH b, count(*) AS n MATCH (b)-[:R]-(c:Item) RETURN b.uid, b.weight, n, c.uid
MATCH (a:Item) WITH a ORDER BY a.weight DESC, a.uid SKIP 1 LIMIT 4 MATCH (a)-[:R]-(b:Item) RETURN a.uid, b.uid
MATCH (a:Item) RETURN a.weight, a.uid ORDER BY a.weight DESC SKIP 2
MATCH (a:Item) OPTIONAL MATCH (a)-[:R]-(b:Item) RETURN a.uid, collect(b.weight), collect(DISTINCT b.uid), sum(DISTINCT b.uid)
MATCH (a:Item)-[:R]-(b:Item) WITH a, b ORDER BY b.weight DESC, b.uid RETURN a.uid, collect(b.uid) AS uids ORDER BY uids
MATCH (a:Item)-[:R]-(b:Item) WITH a, collect(b.uid) AS uids UNWIND uids AS uid RETURN a.uid, uid, size(uids), uids[0], uids[-1], uids[3]
MATCH (a:Item) RETURN a.uid IN [a.weight, 3], a.weight IN [a.uid], {uid: a.uid, weights: [a.weight, 9007199254740993]}
MATCH (a:Item)-[r:R]->(b:Item) RETURN a.uid, r
UNWIND $uids AS uid MATCH (a:Item {uid: uid})-[:R]-(b:Item) RETURN uid, b.uid
MATCH (a:Item) RETURN a.uid / 2, sign(a.weight - 1), sqrt(a.uid), split(toString(a.weight) + ';;', ';'), toString(a.uid) CONTAINS ''
MATCH (a:Item) RETURN date('2020-01-31') + duration({months: a.uid})
MATCH (a:Item) RETURN CASE WHEN a.uid = 0 THEN 0.0 ELSE toFloat(a.uid) / a.uid END, [a.uid] + [a.weight]
MATCH (a:Item)-[:R*1..2]->(b:Item)-[:R*1..2]->(c:Item) RETURN a.uid, c.uid, count(*)
MATCH (a:Item)-[r:R]->(b:Item) WITH a, head(collect({other: b, weight: r.weight})) AS first RETURN a.uid, first.weight, EXISTS { (a)-[:S]-(:Item) }
MATCH (a:Item)-[r:R]->(b:Item) WITH a, b ORDER BY a.uid, b.uid LIMIT 5 RETURN a.uid, NOT EXISTS { (a)-[:S]-(b) } AS isNew ORDER BY isNew
