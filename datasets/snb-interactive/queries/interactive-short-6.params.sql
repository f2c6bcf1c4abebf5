-- Comments.
SELECT id AS messageId FROM comment
