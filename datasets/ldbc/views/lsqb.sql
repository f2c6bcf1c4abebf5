-- The table and column names of LSQB's SQL, over an LDBC SNB dataset.
CREATE VIEW Country AS
  SELECT id AS CountryId, partOfId AS isPartOf_ContinentId FROM place WHERE type = 'country';
CREATE VIEW City AS
  SELECT id AS CityId, partOfId AS isPartOf_CountryId FROM place WHERE type = 'city';
CREATE VIEW Tag AS
  SELECT id AS TagId, tagClassId AS hasType_TagClassId FROM main.tag;
CREATE VIEW TagClass AS
  SELECT id AS TagClassId, parentId AS isSubclassOf_TagClassId FROM main.tagclass;
CREATE VIEW Forum AS
  SELECT id AS ForumId, moderatorId AS hasModerator_PersonId FROM main.forum;
CREATE VIEW Person AS
  SELECT id AS PersonId, cityId AS isLocatedIn_CityId FROM main.person;
CREATE VIEW Post AS
  SELECT id AS PostId, creatorId AS hasCreator_PersonId, forumId AS Forum_containerOfId,
    countryId AS isLocatedIn_CountryId
  FROM main.post;
CREATE VIEW Comment AS
  SELECT id AS CommentId, creatorId AS hasCreator_PersonId, countryId AS isLocatedIn_CountryId,
    parentPostId AS replyOf_PostId, parentCommentId AS replyOf_CommentId
  FROM main.comment;
CREATE VIEW Comment_hasTag_Tag AS
  FROM comment_tag;
CREATE VIEW Post_hasTag_Tag AS
  FROM post_tag;
CREATE VIEW Forum_hasTag_Tag AS
  FROM forum_tag;
CREATE VIEW Forum_hasMember_Person AS
  FROM forum_member;
CREATE VIEW Person_hasInterest_Tag AS
  FROM interest;
CREATE VIEW Person_likes_Comment AS
  FROM comment_like;
CREATE VIEW Person_likes_Post AS
  FROM post_like;
CREATE VIEW Person_knows_Person AS
  SELECT person1Id AS Person1Id, person2Id AS Person2Id FROM knows
  UNION ALL
  SELECT person2Id, person1Id FROM knows;
CREATE VIEW Message AS
  SELECT id AS MessageId FROM main.post UNION ALL SELECT id FROM main.comment;
CREATE VIEW Comment_replyOf_Message AS
  SELECT id AS CommentId, coalesce(parentPostId, parentCommentId) AS ParentMessageId FROM main.comment;
CREATE VIEW Message_hasCreator_Person AS
  SELECT id AS MessageId, creatorId AS hasCreator_PersonId FROM main.post
  UNION ALL
  SELECT id, creatorId FROM main.comment;
CREATE VIEW Message_hasTag_Tag AS
  SELECT postId AS MessageId, tagId FROM post_tag UNION ALL SELECT commentId, tagId FROM comment_tag;
CREATE VIEW Person_likes_Message AS
  SELECT personId, postId AS MessageId FROM post_like UNION ALL SELECT personId, commentId FROM comment_like;
