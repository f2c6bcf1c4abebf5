-- Fills the tables of LDBC's Umbra schemas from an LDBC SNB dataset, as LDBC's loaders do from the generator's files.
-- The dataset does not store the creation date of a tag, an interest or an employment, and no query reads it.
INSERT INTO Organisation SELECT id, upper(type[1]) || type[2:], name, url, placeId FROM '{{organisation}}';
INSERT INTO Place SELECT id, name, url, upper(type[1]) || type[2:], partOfId FROM '{{place}}';
INSERT INTO Tag SELECT id, name, url, tagClassId FROM '{{tag}}';
INSERT INTO TagClass SELECT id, name, url, parentId FROM '{{tagclass}}';
INSERT INTO Forum SELECT creationDate, id, title, moderatorId FROM '{{forum}}';
INSERT INTO Person
  SELECT creationDate, id, firstName, lastName, gender, birthday, locationIP, browserUsed, cityId, language, email
  FROM '{{person}}';
INSERT INTO Comment
  SELECT creationDate, id, locationIP, browserUsed, content, length, creatorId, countryId, parentPostId, parentCommentId
  FROM '{{comment}}';
INSERT INTO Message
  SELECT creationDate, id, id, language, content, imageFile, locationIP, browserUsed, length, creatorId, forumId,
    countryId, NULL
  FROM '{{post}}';
INSERT INTO Forum_hasMember_Person SELECT creationDate, forumId, personId FROM '{{forum_member}}';
INSERT INTO Forum_hasTag_Tag SELECT 'epoch', forumId, tagId FROM '{{forum_tag}}';
INSERT INTO Person_hasInterest_Tag SELECT 'epoch', personId, tagId FROM '{{interest}}';
INSERT INTO Person_studyAt_University SELECT 'epoch', personId, universityId, classYear FROM '{{study_at}}';
INSERT INTO Person_workAt_Company SELECT 'epoch', personId, companyId, workFrom FROM '{{work_at}}';
INSERT INTO Person_knows_Person SELECT creationDate, person1Id, person2Id FROM '{{knows}}';
INSERT INTO Person_knows_Person SELECT creationDate, person2Id, person1Id FROM '{{knows}}';
INSERT INTO Message_hasTag_Tag SELECT 'epoch', commentId, tagId FROM '{{comment_tag}}';
INSERT INTO Message_hasTag_Tag SELECT 'epoch', postId, tagId FROM '{{post_tag}}';
INSERT INTO Person_likes_Message SELECT creationDate, personId, commentId FROM '{{comment_like}}';
INSERT INTO Person_likes_Message SELECT creationDate, personId, postId FROM '{{post_like}}';
