// Query 6, where the two ends are not friends themselves.
MATCH (person:Person)-[:KNOWS]-(:Person)-[:KNOWS]-(other:Person)-[:HAS_INTEREST]->(:Tag)
WHERE person <> other AND NOT (person)-[:KNOWS]-(other)
RETURN count(*) AS count
