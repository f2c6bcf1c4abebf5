import { createSeededRandom } from '../../../common/random.ts';

const PREFIX = 'PREFIX : <http://example.org/>\n';
const CITY_COUNT = 40;
const COUNTRY_COUNT = 8;
const CATEGORY_COUNT = 12;

/**
 * Three synthetic stores in Turtle: a directory, a shop and a register. Most predicates live in one store;
 * `:knows` is split over two, and `:name` and `a` over all three. No triple is in two.
 */
export function generateStores(seed: number, personCount: number): string[] {
  const random = createSeededRandom(seed, 'federation');
  const drawUniform = (count: number): number => Math.floor(count * random());
  const drawSkewed = (count: number): number => Math.floor(count * random() ** 2);
  const [productCount, companyCount] = [Math.ceil(personCount / 4), Math.ceil(personCount / 10)];
  const [directory, shop, register]: Set<string>[] = [new Set(), new Set(), new Set()];
  for (let id = 0; id < personCount; id++) {
    directory.add(
      `:person${id} a :Person ; :name "Person ${id}" ; :age ${18 + drawUniform(60)} ; :livesIn :city${drawSkewed(CITY_COUNT)} .`,
    );
    register.add(
      `:person${id} :worksFor :company${drawSkewed(companyCount)} ; :salary ${1000 * (20 + drawUniform(80))} .`,
    );
    if (random() < 0.5) shop.add(`:person${id} :email "person${id}@example.org" .`);
    for (const friend of new Set([
      drawUniform(personCount),
      drawUniform(personCount),
      drawSkewed(personCount),
    ])) {
      (friend % 2 ? directory : register).add(`:person${id} :knows :person${friend} .`);
    }
  }
  for (let id = 0; id < productCount; id++) {
    shop.add(
      `:product${id} a :Product ; :name "Product ${id}" ; :price ${1 + drawUniform(500)} ; :category :category${drawUniform(CATEGORY_COUNT)} .`,
    );
    register.add(`:product${id} :madeBy :company${drawUniform(companyCount)} .`);
  }
  for (let id = 0; id < 2 * personCount; id++) {
    shop.add(
      `:review${id} :author :person${drawUniform(personCount)} ; :about :product${drawSkewed(productCount)} ; :rating ${1 + drawUniform(5)} .`,
    );
  }
  for (let id = 0; id < companyCount; id++)
    register.add(
      `:company${id} a :Company ; :name "Company ${id}" ; :basedIn :city${drawUniform(CITY_COUNT)} .`,
    );
  for (let id = 0; id < CITY_COUNT; id++)
    register.add(`:city${id} a :City ; :name "City ${id}" ; :country :country${id % COUNTRY_COUNT} .`);
  return [directory, shop, register].map((lines) => PREFIX + [...lines].join('\n'));
}

const PATTERNS = {
  star: [
    'SELECT * { ?p :livesIn :city20 ; :age ?age ; :worksFor ?company ; :salary ?salary }',
    'SELECT * { ?p :age 30 ; :name ?name ; :email ?email ; :worksFor ?company }',
    'SELECT * { ?x :category :category3 ; :price ?price ; :name ?name ; :madeBy ?company }',
    'SELECT * { ?p :age ?age ; :salary ?salary ; :email ?email }',
    'SELECT ?p ?name { ?p :name ?name ; :age ?age ; :salary ?salary FILTER(?age > 70 && ?salary > 80000) }',
    'SELECT * { ?p :worksFor :company5 ; :livesIn ?city OPTIONAL { ?p :email ?email } }',
  ],
  chain: [
    'SELECT * { :person7 :knows ?a . ?a :knows ?b . ?b :livesIn ?city }',
    'SELECT * { ?r :about :product9 ; :author ?p . ?p :livesIn ?city . ?city :country ?country }',
    'SELECT * { ?r :author ?p . ?p :livesIn ?city . ?city :country :country5 }',
    'SELECT * { :person3 :knows ?a . ?a :knows ?b . ?b :knows ?c . ?c :worksFor ?company }',
    'SELECT * { ?r :about ?x . ?x :madeBy ?company . ?company :basedIn :city4 }',
    'SELECT * { ?p :livesIn ?city . ?city :country ?country }',
  ],
  mixed: [
    'SELECT * { ?p :livesIn :city30 ; :name ?name . ?r :author ?p ; :rating ?rating ; :about ?x . ?x :price ?price ; :madeBy ?company }',
    'SELECT ?p ?city { ?p :livesIn ?city ; :worksFor ?company . ?company :basedIn ?city }',
    'SELECT ?country (COUNT(*) AS ?reviews) { ?r :rating 5 ; :author ?p . ?p :livesIn ?city . ?city :country ?country } GROUP BY ?country',
    'SELECT DISTINCT ?name { ?p :age 40 ; :knows ?friend . ?r :author ?friend ; :about ?x ; :rating 1 . ?x :name ?name }',
    'SELECT ?p ?salary { { ?p :livesIn :city25 } UNION { ?p :livesIn :city35 } ?p :salary ?salary } ORDER BY DESC(?salary) ?p LIMIT 10',
    'SELECT * { ?x :category :category1 ; :madeBy ?company . ?p :worksFor ?company ; :age ?age FILTER(?age < 25) OPTIONAL { ?p :email ?email } }',
  ],
};

/** No query has a SERVICE clause, so each needs source selection. */
export const QUERIES = Object.entries(PATTERNS).flatMap(([shape, texts]) =>
  texts.map((text, index) => ({ id: `${shape}-${index + 1}`, shape, text: PREFIX + text })),
);
