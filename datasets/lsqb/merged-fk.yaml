# A descriptor for LSQB's own data, which has only ids. Copy it into a merged-fk directory as dataset.yaml.
# An LDBC SNB directory needs none.
tables:
  Person: { path: Person.csv, primaryKey: id }
  City: { path: City.csv, primaryKey: id }
  Country: { path: Country.csv, primaryKey: id }
  Continent: { path: Continent.csv, primaryKey: id }
  Forum: { path: Forum.csv, primaryKey: id }
  Post: { path: Post.csv, primaryKey: id }
  Comment: { path: Comment.csv, primaryKey: id }
  Tag: { path: Tag.csv, primaryKey: id }
  TagClass: { path: TagClass.csv, primaryKey: id }
  Person_knows_Person: { path: Person_knows_Person.csv }
  Forum_hasMember_Person: { path: Forum_hasMember_Person.csv }
  Person_hasInterest_Tag: { path: Person_hasInterest_Tag.csv }
  Post_hasTag_Tag: { path: Post_hasTag_Tag.csv }
  Comment_hasTag_Tag: { path: Comment_hasTag_Tag.csv }
  Person_likes_Post: { path: Person_likes_Post.csv }
  Person_likes_Comment: { path: Person_likes_Comment.csv }
propertyGraph:
  vertices:
    Post: { label: [Message, Post] }
    Comment: { label: [Message, Comment] }
  edges:
    - { type: IS_LOCATED_IN, table: Person, to: { column: islocatedin_city, table: City } }
    - { type: IS_PART_OF, table: City, to: { column: ispartof_country, table: Country } }
    - { type: IS_PART_OF, table: Country, to: { column: ispartof_continent, table: Continent } }
    - { type: HAS_MODERATOR, table: Forum, to: { column: hasmoderator_person, table: Person } }
    - { type: HAS_CREATOR, table: Post, to: { column: hascreator_person, table: Person } }
    - { type: CONTAINER_OF, table: Post, from: { column: forum_containerof, table: Forum } }
    - { type: IS_LOCATED_IN, table: Post, to: { column: islocatedin_country, table: Country } }
    - { type: HAS_CREATOR, table: Comment, to: { column: hascreator_person, table: Person } }
    - { type: IS_LOCATED_IN, table: Comment, to: { column: islocatedin_country, table: Country } }
    - { type: REPLY_OF, table: Comment, to: { column: replyof_post, table: Post } }
    - { type: REPLY_OF, table: Comment, to: { column: replyof_comment, table: Comment } }
    - { type: HAS_TYPE, table: Tag, to: { column: hastype_tagclass, table: TagClass } }
    - { type: IS_SUBCLASS_OF, table: TagClass, to: { column: issubclassof_tagclass, table: TagClass } }
    - type: KNOWS
      table: Person_knows_Person
      from: { column: person1id, table: Person }
      to: { column: person2id, table: Person }
    - type: HAS_MEMBER
      table: Forum_hasMember_Person
      from: { column: id, table: Forum }
      to: { column: hasmember_person, table: Person }
    - type: HAS_INTEREST
      table: Person_hasInterest_Tag
      from: { column: id, table: Person }
      to: { column: hasinterest_tag, table: Tag }
    - type: HAS_TAG
      table: Post_hasTag_Tag
      from: { column: id, table: Post }
      to: { column: hastag_tag, table: Tag }
    - type: HAS_TAG
      table: Comment_hasTag_Tag
      from: { column: id, table: Comment }
      to: { column: hastag_tag, table: Tag }
    - type: LIKES
      table: Person_likes_Post
      from: { column: id, table: Person }
      to: { column: likes_post, table: Post }
    - type: LIKES
      table: Person_likes_Comment
      from: { column: id, table: Person }
      to: { column: likes_comment, table: Comment }
