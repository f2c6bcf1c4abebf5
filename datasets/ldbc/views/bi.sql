-- The table and column names of the BI workload's SQL, over an LDBC SNB dataset.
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
  SELECT postId AS MessageId, tagId FROM post_tag
  UNION ALL
  SELECT commentId, tagId FROM comment_tag;
CREATE VIEW Person_likes_Message AS
  SELECT creationDate, personId, postId AS MessageId FROM post_like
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
  SELECT creationDate, id AS MessageId, id AS RootPostId, language AS RootPostLanguage, content, imageFile,
    locationIP, browserUsed, length, creatorId AS CreatorPersonId, forumId AS ContainerForumId,
    countryId AS LocationCountryId, NULL AS ParentMessageId
  FROM post
  UNION ALL
  SELECT c.creationDate, c.id, r.postId, p.language, c.content, NULL, c.locationIP, c.browserUsed, c.length,
    c.creatorId, p.forumId, c.countryId, coalesce(c.parentPostId, c.parentCommentId)
  FROM comment c LEFT JOIN Comment_root r ON r.commentId = c.id LEFT JOIN post p ON p.id = r.postId;
CREATE VIEW Post_View AS
  SELECT * RENAME (language AS RootPostLanguage, creatorId AS CreatorPersonId, forumId AS ContainerForumId,
    countryId AS LocationCountryId)
  FROM post;

-- LDBC precomputes these for queries 4, 6, 19 and 20.
CREATE VIEW Top100PopularForumsQ04 AS
  WITH country_size AS (
    SELECT forumId, count(*) AS memberCount
    FROM forum_member JOIN Person ON Person.id = personId JOIN City ON City.id = LocationCityId
    GROUP BY forumId, PartOfCountryId)
  SELECT id, creationDate, max(memberCount) AS maxNumberOfMembers
  FROM Forum JOIN country_size ON forumId = id
  GROUP BY id, creationDate;
CREATE VIEW PopularityScoreQ06 AS
  SELECT CreatorPersonId AS person2id, count(*) AS popularityScore
  FROM Person_likes_Message JOIN Message USING (MessageId)
  GROUP BY CreatorPersonId;
CREATE VIEW PathQ19 AS
  SELECT Person1Id AS src, Person2Id AS dst, greatest(round(40 - sqrt(count(*))), 1) AS w
  FROM Person_knows_Person, Message reply JOIN Message parent ON parent.MessageId = reply.ParentMessageId
  WHERE least(Person1Id, Person2Id) = least(reply.CreatorPersonId, parent.CreatorPersonId)
    AND greatest(Person1Id, Person2Id) = greatest(reply.CreatorPersonId, parent.CreatorPersonId)
  GROUP BY src, dst;
CREATE VIEW PathQ20 AS
  SELECT Person1Id AS src, Person2Id AS dst, min(abs(a.classYear - b.classYear)) + 1 AS w
  FROM Person_knows_Person, study_at a JOIN study_at b USING (universityId)
  WHERE a.personId = Person1Id AND b.personId = Person2Id
  GROUP BY src, dst;
