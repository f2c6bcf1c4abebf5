Feature: Nodes, relationships and paths in expressions

  Background:
    Given having executed:
      """
      CREATE (:A {name: 'a', size: 1})-[:R {weight: 1.5}]->(:B {name: 'b', size: 'large'})-[:S {weight: 2}]->(:B:C {name: 'c'})
      """

  Scenario Outline: A path
    When executing query:
      """
      MATCH p = (a:A)-[*2]->(c) RETURN <expression> AS result
      """
    Then the result should be, in any order:
      | result   |
      | <result> |

    Examples:
      | expression                                       | result                                           |
      | [n IN nodes(p) \| n.size]                        | [1, 'large', null]                               |
      | [n IN nodes(p) WHERE n:B AND (n)-->() \| n]      | [(:B {name: 'b', size: 'large'})]                |
      | [r IN relationships(p) \| [type(r), startNode(r).name, endNode(r) = c]] | [['R', 'a', false], ['S', 'b', true]]            |
      | [i IN range(0, 1) \| [j IN range(i + 1, 2) \| nodes(p)[i].name + nodes(p)[j].name]] | [['ab', 'ac'], ['bc']]                           |
      | [all(n IN nodes(p) WHERE n.name < 'd'), single(r IN relationships(p) WHERE r.weight > 1.7)] | [true, true]                                     |
      | reduce(s = 0, r IN relationships(p) \| s + r.weight) | 3.5                                              |
      | reduce(s = '', n IN nodes(p) \| s + n.name + size([(n)--() \| 1])) | 'a1b2c1'                                         |
      | [a {.name, next: c {.*}}, properties(c), keys(c), labels(c)] | [{name: 'a', next: {name: 'c'}}, {name: 'c'}, ['name'], ['B', 'C']] |
      | [properties(c) = {name: 'c'}, properties(a) = properties(c), a IN nodes(p), a IN [c, null]] | [true, false, true, null]                        |
      | [id(a) = id(c), elementId(a) = elementId(nodes(p)[0]), exists(c.size)] | [false, true, false]                             |
      | [key IN ['name', 'none'] \| a[key]]              | ['a', null]                                      |
      | {first: a, rest: [last(relationships(p)), 1]}    | {first: (:A {name: 'a', size: 1}), rest: [[:S {weight: 2}], 1]} |
