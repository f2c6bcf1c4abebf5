/** What the names of tables and columns say about keys, references and edges. */

const createWordSet = (words: string): ReadonlySet<string> => new Set(words.split(' '));

const ID_WORDS = createWordSet('id key code no nr number uuid guid fk pk ref');
const SOURCE_WORDS = createWordSet('src source from origin start sender follower citing caller parent u');
const TARGET_WORDS = createWordSet(
  'dst dest destination target tgt to end receiver recipient followee followed cited callee child v',
);
/** Ends of an edge that are also the bounds of a range, or coordinates. */
const WEAK_ENDPOINT_WORDS = createWordSet('from to start end head tail a b u v');
const VERTEX_WORDS = createWordSet('node vertex');
const EDGE_WORDS = createWordSet(
  'edge edgelist link arc graph ungraph network follow friend friendship know citation cite relationship rel connection route',
);
const PERSON_WORDS = createWordSet(
  'user person employee emp staff member customer client account profile contact player agent worker student',
);
const SUPERIOR_WORDS = createWordSet('manager mgr boss supervisor mentor reportsto referrer');
const PERSON_ROLE_WORDS = createWordSet(
  'owner author creator sender receiver recipient follower followee friend by buyer seller assignee reviewer moderator winner loser',
);
const PARENT_WORDS = createWordSet('parent replyto replyof');
const ITEM_WORDS = createWordSet('item movie film product book song artist tag group page paper');
const MEASURE_WORDS = createWordSet(
  'age year month day hour minute second time date timestamp count num n total sum min max avg qty quantity amount ' +
    'price cost score rating star vote rank width height length weight size value x y lat lon level',
);

/** Lower-case words, with digits as part of a word: `fromNode2_ID` gives `from`, `node2` and `id`. */
export function splitWords(name: string): string[] {
  return (
    name
      .replace(/([\p{Ll}\p{N}])(\p{Lu})/gu, '$1 $2')
      .toLowerCase()
      .match(/[\p{L}\p{N}]+/gu) ?? []
  );
}

const IRREGULAR_PLURALS = new Map([
  ['people', 'person'],
  ['vertices', 'vertex'],
  ['children', 'child'],
]);

/** One spelling for a noun's singular and plural. It need not be a word: `movie` and `movies` give `movy`. */
export function stemNoun(noun: string): string {
  if (noun.length < 3) return noun;
  return (IRREGULAR_PLURALS.get(noun) ?? noun).replace(/ies?$/, 'y').replace(/(?<=..)s*e?s?$/, '');
}

function containsWord(words: ReadonlySet<string>, word: string): boolean {
  const singular = IRREGULAR_PLURALS.get(word) ?? word.replace(/\d+$/, '');
  return words.has(singular) || words.has(singular.replace(/(?<=..)s$/, ''));
}

export interface ColumnName {
  /** The words that say what the column identifies: no id word, end of an edge or number. */
  readonly nouns: readonly string[];
  readonly hasIdWord: boolean;
  readonly end?: 'source' | 'target' | 'either';
  /** Its only mark of an end is a word such as `start`, which ranges have too. */
  readonly isWeakEnd: boolean;
  readonly isMeasure: boolean;
  readonly role?: 'parent' | 'superior' | 'person';
}

export function parseColumnName(name: string): ColumnName {
  // `customerid` and `custkey` have an id word, and `paid` and `monkey` have none.
  const words = splitWords(name).flatMap((word) =>
    /^(va|inva|so|f|hyb|and)?(l|lu|r|ro)id$|^(monkey|turkey|hockey)$/.test(word)
      ? word
      : (/^(.{3,}|to)(id|key)$/.exec(word)?.slice(1) ?? word),
  );
  const hasIdWord = words.some((word) => containsWord(ID_WORDS, word)) || /^[a-z]id\d?$/i.test(name);
  const hasWordFrom = (set: ReadonlySet<string>): boolean =>
    words.some((word) => containsWord(set, word)) || set.has(words.filter((word) => word !== 'id').join(''));
  const isEndpointWord = (word: string): boolean =>
    SOURCE_WORDS.has(word) || TARGET_WORDS.has(word) || WEAK_ENDPOINT_WORDS.has(word);
  const endpointWords = words.filter(isEndpointWord);
  const nouns = words.filter(
    (word) => !isEndpointWord(word) && !containsWord(ID_WORDS, word) && !/^\d+$/.test(word),
  );
  const direction = endpointWords.some((word) => SOURCE_WORDS.has(word)) ? 'source' : 'either';
  const end = endpointWords.some((word) => TARGET_WORDS.has(word)) ? 'target' : direction;
  const roles = [
    [PARENT_WORDS, 'parent'],
    [SUPERIOR_WORDS, 'superior'],
    [PERSON_ROLE_WORDS, 'person'],
  ] as const;
  return {
    nouns,
    hasIdWord,
    end: endpointWords.length > 0 ? end : undefined,
    isWeakEnd:
      !hasIdWord && nouns.length === 0 && endpointWords.every((word) => WEAK_ENDPOINT_WORDS.has(word)),
    isMeasure: !hasIdWord && words.some((word) => containsWord(MEASURE_WORDS, word)),
    role: roles.find(([set]) => hasWordFrom(set))?.[1],
  };
}

/** Whether two columns are named as the ends of an edge: `src` and `dst`, `from_node` and `to_node`, `id1` and `id2`. */
export function isEndpointPair(first: string, second: string): boolean {
  const names = [parseColumnName(first), parseColumnName(second)];
  const [left, right] = names.map(({ nouns }) => nouns.map((noun) => noun.replace(/\d+$/, '')).join(' '));
  if (left !== right || names.some(({ isMeasure }) => isMeasure)) return false;
  const isEntityName = names[0].hasIdWord || isVertexName(left) || isPersonName(left);
  if (names.every(({ end }) => end)) {
    const isOpposed = names[0].end !== names[1].end || names[0].end === 'either';
    return isOpposed && (left === '' || isEntityName);
  }
  return isEntityName && first.replace(/\d/g, '') === second.replace(/\d/g, '');
}

export function isVertexName(name: string): boolean {
  return name === 'v' || splitWords(name).some((word) => containsWord(VERTEX_WORDS, word));
}

export function isEdgeName(name: string): boolean {
  return (
    name === 'e' || (!isVertexName(name) && splitWords(name).some((word) => containsWord(EDGE_WORDS, word)))
  );
}

/** Whether a table is named after people and things, as `user_movie` is. */
export function isBipartiteName(name: string): boolean {
  const words = splitWords(name);
  const hasPerson = words.some((word) => containsWord(PERSON_WORDS, word) || /^(author|actor)s?$/.test(word));
  return hasPerson && words.some((word) => containsWord(ITEM_WORDS, word));
}

/** Whether a table is named after a relationship between people. */
export function isSocialName(name: string): boolean {
  return splitWords(name).some((word) => /^(follow|friend|know)/.test(word));
}

export function isPersonName(name: string): boolean {
  return containsWord(PERSON_WORDS, splitWords(name).at(-1) ?? '');
}

/** As `dept` is of `departments`: the same first two letters, and the others in order. */
export function isAbbreviation(noun: string, tableName: string): boolean {
  const pattern = new RegExp(
    `^${noun.slice(0, 2)}${[...noun.slice(2)].map((letter) => `.{0,3}${letter}`).join('')}`,
  );
  return noun.length >= 3 && noun.length <= 6 && pattern.test(splitWords(tableName).join(''));
}
