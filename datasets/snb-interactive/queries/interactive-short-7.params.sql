-- Messages that have a reply.
SELECT coalesce(parentPostId, parentCommentId) AS messageId FROM comment
