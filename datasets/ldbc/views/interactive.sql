-- The table and column names of the Interactive workload's SQL, over an LDBC SNB dataset.
CREATE VIEW Country AS
  SELECT id, name, url, partOfId AS PartOfContinentId FROM place WHERE type = 'country';
CREATE VIEW City AS
  SELECT id, name, url, partOfId AS PartOfCountryId FROM place WHERE type = 'city';
CREATE VIEW Company AS
  SELECT id, name, url, placeId AS LocationPlaceId FROM organisation WHERE type = 'company';
CREATE VIEW University AS
  SELECT id, name, url, placeId AS LocationPlaceId FROM organisation WHERE type = 'university';
CREATE VIEW Tag AS
  SELECT * RENAME (tagClassId AS TypeTagClassId) FROM main.tag;
CREATE VIEW TagClass AS
  SELECT * RENAME (parentId AS SubclassOfTagClassId) FROM main.tagclass;
CREATE VIEW Forum AS
  SELECT * RENAME (moderatorId AS ModeratorPersonId) FROM main.forum;
CREATE VIEW Person AS
  SELECT * RENAME (cityId AS LocationCityId, language AS speaks) FROM main.person;
CREATE VIEW Forum_hasMember_Person AS
  FROM forum_member;
CREATE VIEW Forum_hasTag_Tag AS
  FROM forum_tag;
CREATE VIEW Person_hasInterest_Tag AS
  FROM interest;
CREATE VIEW Person_studyAt_University AS
  FROM study_at;
CREATE VIEW Person_workAt_Company AS
  FROM work_at;
CREATE VIEW Person_knows_Person AS
  SELECT creationDate, person1Id AS Person1Id, person2Id AS Person2Id FROM knows
  UNION ALL
  SELECT creationDate, person2Id, person1Id FROM knows;
CREATE VIEW Message_hasTag_Tag AS
  SELECT postId AS id, tagId FROM post_tag
  UNION ALL
  SELECT commentId, tagId FROM comment_tag;
CREATE VIEW Person_likes_Message AS
  SELECT creationDate, personId, postId AS id FROM post_like
  UNION ALL
  SELECT creationDate, personId, commentId FROM comment_like;

-- LDBC stores each comment's root post. Here it is computed by the queries that read it.
CREATE VIEW Comment_root AS
  WITH RECURSIVE reply(postId, commentId) AS (
    SELECT parentPostId, id FROM comment WHERE parentPostId IS NOT NULL
    UNION ALL
    SELECT reply.postId, comment.id FROM reply JOIN comment ON parentCommentId = reply.commentId)
  SELECT commentId, min(postId) AS postId FROM reply GROUP BY commentId;
CREATE VIEW Message AS
  SELECT creationDate, id AS id, id AS RootPostId, language AS RootPostLanguage, content, imageFile,
    locationIP, browserUsed, length, creatorId AS CreatorPersonId, forumId AS ContainerForumId,
    countryId AS LocationCountryId, NULL AS ParentMessageId
  FROM post
  UNION ALL
  SELECT c.creationDate, c.id, r.postId, p.language, c.content, NULL, c.locationIP, c.browserUsed, c.length,
    c.creatorId, p.forumId, c.countryId, coalesce(c.parentPostId, c.parentCommentId)
  FROM comment c LEFT JOIN Comment_root r ON r.commentId = c.id LEFT JOIN post p ON p.id = r.postId;
