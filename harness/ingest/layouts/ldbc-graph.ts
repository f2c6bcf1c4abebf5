import type { PropertyGraphDescriptor } from '../property-graph/descriptor.ts';

const NAMED = ['id', 'name', 'url'];

/** Properties that have their column's name. */
function mapColumns(names: string): Record<string, string> {
  return Object.fromEntries(names.split(' ').map((name) => [name, name]));
}

/** The graph that LDBC's Cypher texts assume. Each label is in one table, so that no pattern needs a union. */
export const LDBC_PROPERTY_GRAPH: PropertyGraphDescriptor = {
  vertices: {
    person: {
      label: 'Person',
      properties: {
        ...mapColumns('id firstName lastName gender birthday creationDate locationIP browserUsed email'),
        speaks: 'language',
      },
      lists: { email: ';', language: ';' },
    },
    forum: { label: 'Forum', properties: ['id', 'title', 'creationDate'] },
    message: {
      label: 'Message',
      labelColumn: 'kind',
      labelValues: { Post: 'post', Comment: 'comment' },
      properties: {
        id: 'sourceId',
        ...mapColumns('creationDate locationIP browserUsed content length imageFile language'),
      },
    },
    place: {
      label: 'Place',
      labelColumn: 'type',
      labelValues: { City: 'city', Country: 'country', Continent: 'continent' },
      properties: NAMED,
    },
    organisation: {
      label: 'Organisation',
      labelColumn: 'type',
      labelValues: { Company: 'company', University: 'university' },
      properties: NAMED,
    },
    tag: { label: 'Tag', properties: NAMED },
    tagclass: { label: 'TagClass', properties: NAMED },
  },
  edges: [
    { type: 'KNOWS', table: 'knows', from: 'person1Id', to: 'person2Id' },
    { type: 'HAS_CREATOR', table: 'message', to: 'creatorId' },
    { type: 'REPLY_OF', table: 'message', to: 'parentId' },
    { type: 'CONTAINER_OF', table: 'message', from: 'forumId' },
    { type: 'HAS_MEMBER', table: 'forum_member', from: 'forumId', to: 'personId' },
    { type: 'HAS_MODERATOR', table: 'forum', to: 'moderatorId' },
    { type: 'HAS_TAG', table: 'message_tag', from: 'messageId', to: 'tagId' },
    { type: 'HAS_TAG', table: 'forum_tag', from: 'forumId', to: 'tagId' },
    { type: 'HAS_TYPE', table: 'tag', to: 'tagClassId' },
    { type: 'IS_SUBCLASS_OF', table: 'tagclass', to: 'parentId' },
    { type: 'HAS_INTEREST', table: 'interest', from: 'personId', to: 'tagId' },
    { type: 'LIKES', table: 'message_like', from: 'personId', to: 'messageId' },
    { type: 'IS_LOCATED_IN', table: 'person', to: 'cityId' },
    { type: 'IS_LOCATED_IN', table: 'message', to: 'countryId' },
    { type: 'IS_LOCATED_IN', table: 'organisation', to: 'placeId' },
    { type: 'IS_PART_OF', table: 'place', to: 'partOfId' },
    { type: 'STUDY_AT', table: 'study_at', from: 'personId', to: 'universityId' },
    { type: 'WORK_AT', table: 'work_at', from: 'personId', to: 'companyId' },
  ],
  exclude: ['post', 'comment', 'post_tag', 'comment_tag', 'post_like', 'comment_like'],
};
