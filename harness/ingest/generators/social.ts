import { COUNTRIES, createSyntheticGenerator, formatEventTime, formatIdRange } from './synthetic.ts';

const CITY_COUNT = 200;
const TOPIC_COUNT = 100;
/** People with neighboring ids form a community of this size, which mostly shares a city. */
const COMMUNITY_SIZE = 40;

const INDUSTRIES = ['retail', 'software', 'health', 'finance', 'education', 'transport', 'energy', 'media'];
const CATEGORIES = ['sport', 'music', 'politics', 'food', 'travel', 'science', 'film', 'games'];
const LANGUAGES = ['en', 'es', 'pt', 'hi', 'de', 'ja', 'fr', 'el'];

export const social = createSyntheticGenerator('social network', 1, (random, scaleRowCount) => {
  const personCount = scaleRowCount(20_000);
  const companyCount = scaleRowCount(500);
  const postCount = scaleRowCount(100_000);
  const commentCount = scaleRowCount(100_000);
  const drawNearbyPerson = (person: string, stream: string): string =>
    `(1 + (${person} + ${random.drawInteger(stream, 0, COMMUNITY_SIZE / 2)}) % ${personCount})`;
  return {
    city: `
      SELECT id, ${random.drawName('city')} AS name, ${random.drawWord('country', COUNTRIES)} AS country,
        9000000 // id + ${random.drawInteger('population', 0, 9999)} AS population
      FROM ${formatIdRange(CITY_COUNT)}`,
    topic: `
      SELECT id, ${random.drawName('topic')} AS name, ${random.drawWord('category', CATEGORIES)} AS category
      FROM ${formatIdRange(TOPIC_COUNT)}`,
    company: `
      SELECT id, ${random.drawName('company')} AS name, ${random.drawWord('industry', INDUSTRIES)} AS industry,
        ${random.drawSkewedInteger('seat', CITY_COUNT)} AS city_id, ${random.drawDate('founded', 1950, 2019)} AS founded
      FROM ${formatIdRange(companyCount)}`,
    person: `
      SELECT id, ${random.drawName('person')} AS name,
        CASE WHEN ${random.drawBoolean('gender', 50)} THEN 'female' ELSE 'male' END AS gender,
        ${random.drawDate('birthday', 1950, 2005)} AS birthday, ${random.drawDate('joined', 2010, 2019)} AS joined,
        ${random.drawSkewedInteger('home', CITY_COUNT, 'household')} AS city_id, ${random.drawAmount('reputation', 0, 100)} AS reputation
      FROM (
        SELECT id, CASE WHEN ${random.drawBoolean('moved', 25)} THEN ${personCount} + id ELSE id // ${COMMUNITY_SIZE} END AS household
        FROM ${formatIdRange(personCount)}
      )`,
    // Half of the friendships stay within a community, which closes triangles; the rest join popular people.
    friendship: `
      SELECT least(one, other) AS person_id, greatest(one, other) AS friend_id, min(since) AS since
      FROM (
        SELECT CASE WHEN is_local THEN anyone ELSE star END AS one,
          CASE WHEN is_local THEN neighbour ELSE other_star END AS other, since
        FROM (
          SELECT ${random.drawBoolean('local', 50)} AS is_local, ${random.drawInteger('friend', 1, personCount)} AS anyone,
            ${drawNearbyPerson('anyone', 'neighbour')} AS neighbour, ${random.drawSkewedId('star', personCount)} AS star,
            ${random.drawSkewedId('other star', personCount)} AS other_star, ${random.drawDate('befriended', 2020, 2024)} AS since
          FROM ${formatIdRange(scaleRowCount(72_000))}
        )
      )
      WHERE one != other GROUP BY ALL ORDER BY person_id, friend_id`,
    follow: `
      SELECT follower_id, followed_id, min(since) AS since
      FROM (
        SELECT ${random.drawInteger('follower', 1, personCount)} AS follower_id,
          ${random.drawSkewedId('followed', personCount)} AS followed_id, ${random.drawDate('followed since', 2020, 2024)} AS since
        FROM ${formatIdRange(scaleRowCount(60_000))}
      )
      WHERE follower_id != followed_id GROUP BY ALL ORDER BY follower_id, followed_id`,
    employment: `
      SELECT id, ${random.drawInteger('employee', 1, personCount)} AS person_id,
        ${random.drawSkewedId('employer', companyCount)} AS company_id, ${random.drawDate('hired', 2005, 2024)} AS since,
        ${random.drawAmount('salary', 18_000, 160_000)} AS salary
      FROM ${formatIdRange(scaleRowCount(25_000))}`,
    post: `
      SELECT id, ${random.drawSkewedId('author', personCount)} AS author_id,
        CASE WHEN ${random.drawBoolean('tagged', 90)} THEN ${random.drawSkewedInteger('subject', TOPIC_COUNT)} END AS topic_id,
        ${formatEventTime(postCount)} AS created, ${random.drawWord('language', LANGUAGES)} AS language,
        ${random.drawSkewedInteger('post length', 2000)} AS length, 5000 // ${random.drawInteger('likes', 5, 6000)} AS likes
      FROM ${formatIdRange(postCount)}`,
    // Most comments come from the community of the post's author.
    comment: `
      SELECT id, post_id, CASE WHEN ${random.drawBoolean('acquainted', 60)} THEN neighbour ELSE stranger END AS author_id,
        ${formatEventTime(postCount, 'post_id')} + to_seconds(${random.drawSkewedInteger('delay', 604_800)}) AS created,
        ${random.drawSkewedInteger('comment length', 500)} AS length
      FROM (
        SELECT id, post_id, ${drawNearbyPerson(random.drawSkewedId('author', personCount, 'post_id'), 'commenter')} AS neighbour, stranger
        FROM (
          SELECT id, ${random.drawSkewedId('commented', postCount)} AS post_id, ${random.drawSkewedId('stranger', personCount)} AS stranger
          FROM ${formatIdRange(commentCount)}
        )
      )`,
  };
});
