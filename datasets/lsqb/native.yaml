# LDBC's own texts, from a copy of its repository lsqb in the manifest's `repositories` directory.
baselines:
  - engine: duckdb
    only: lsqb-*
    queries: $repositories/lsqb/sql/q$number.sql
    loadDataset: false
    setup: [$repositories/lsqb/sql/schema.sql, load.sql, $repositories/lsqb/sql/views.sql]
    # A forum of the generator's snapshot may have no moderator.
    replace: { '(hasModerator_PersonId bigint) NOT NULL': $1 }
  - engine: ladybug
    only: lsqb-*
    queries: $repositories/lsqb/ladybug/q$number.cypher
    loadDataset: false
    setup: [$repositories/lsqb/ladybug/schema.cypher, load.cypher]
