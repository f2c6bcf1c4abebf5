Feature: Strings, lists and maps

  Scenario Outline: Strings
    When executing query:
      """
      UNWIND [<x>] AS x RETURN <expression> AS result
      """
    Then the result should be, in any order:
      | result   |
      | <result> |

    Examples:
      | x        | expression                                       | result                                           |
      | 'a😀c'    | [size(x), reverse(x), left(x, 2), right(x, 2), substring(x, 1, 1), substring(x, size(x) - 1), substring(x, 9)] | [3, 'c😀a', 'a😀', '😀c', '😀', 'c', '']             |
      | ' a b '  | [trim(x), ltrim(x), rtrim(x), toUpper(x), replace(x, ' ', '$&'), split(x, ' ')] | ['a b', 'a b ', ' a b', ' A B ', '$&a$&b$&', ['', 'a', 'b', '']] |
      | 'a'      | [x + 'b', x + 1, 1.5 + x, x + null]              | ['ab', 'a1', '1.5a', null]                       |
      | '5%_x'   | [x STARTS WITH '5%', x STARTS WITH '%', x ENDS WITH '_x', x CONTAINS '__', x CONTAINS x, x CONTAINS 5] | [true, false, true, false, true, null]           |
      | 'a\\\\b' | [x CONTAINS '\\\\', x ENDS WITH '\\\\b']         | [true, true]                                     |
      | 'Ab-1'   | [x =~ 'A.*', x =~ 'b', x =~ '(?i)ab\\\\-\\\\d', x =~ 'A\|Ab-1'] | [true, false, true, true]                        |

  Scenario Outline: Lists
    When executing query:
      """
      UNWIND [<x>] AS x RETURN <expression> AS result
      """
    Then the result should be, in any order:
      | result   |
      | <result> |

    Examples:
      | x             | expression                                       | result                                           |
      | [1, 2, 3]     | [x[0], x[-1], x[3], x[1..], x[..-1], x[null], head(x), last(x), tail(x), reverse(x)] | [1, 3, null, [2, 3], [1, 2], null, 1, 3, [2, 3], [3, 2, 1]] |
      | [1]           | [x + 'a', 0 + x, x + [[2]], x + null, isEmpty(x)] | [[1, 'a'], [0, 1], [1, [2]], null, false]        |
      | 3             | [range(1, x), range(x, 1), range(x, -x, -x)]     | [[1, 2, 3], [], [3, 0, -3]]                      |
      | [1, 2, null]  | [y IN x WHERE y > 1 \| [z IN x \| y * z]]        | [[2, 4, null]]                                   |
      | [1, 2, null]  | [all(y IN x WHERE y > 0), all(y IN x WHERE y > 1), any(y IN x WHERE y > 1), none(y IN x WHERE y > 2)] | [null, false, true, null]                        |
      | [1, 2, null]  | [single(y IN x WHERE y > 0), single(y IN x WHERE y > 1), single(y IN x WHERE y IS NULL), single(y IN null WHERE y)] | [false, null, true, null]                        |
      | [1, 2, 3]     | [reduce(s = 0, y IN x \| s * 10 + y), reduce(s = '', y IN x \| s + y), reduce(s = [], y IN x \| y + s)] | [123, '123', [3, 2, 1]]                          |
      | [0.5]         | [reduce(s = 0, y IN x \| s + y), reduce(s = 0, y IN x[1..] \| s + y), reduce(s = 0, y IN null \| s)] | [0.5, 0, null]                                   |
      | [[1, 2], [3]] | reduce(s = 0, y IN x \| s + reduce(t = s, z IN y \| t + z)) | 9                                                |

  Scenario Outline: Maps and conditions
    When executing query:
      """
      UNWIND [<x>] AS x RETURN <expression> AS result
      """
    Then the result should be, in any order:
      | result   |
      | <result> |

    Examples:
      | x                          | expression                                       | result                                           |
      | {a: 1, b: null}            | [x.a, x.c, x['a'], keys(x), x {.a, c: 2}, x {.*, a: 'z'}] | [1, null, 1, ['a', 'b'], {a: 1, c: 2}, {a: 'z', b: null}] |
      | 'b'                        | [{a: 1, b: 'c'}[x], {}[x]]                       | ['c', null]                                      |
      | [{a: 1}, {b: 2}, {}, null] | [y IN x \| [y.a, y]]                             | [[1, {a: 1}], [null, {b: 2}], [null, {}], [null, null]] |
      | 2                          | [CASE x WHEN 1 THEN 'a' WHEN 2 THEN x END, CASE WHEN x > 2 THEN 1 END, coalesce(null, x, 'a'), nullIf(x, 2)] | [2, null, 2, null]                               |

  Scenario Outline: Errors
    When executing query:
      """
      UNWIND [<x>] AS x RETURN <expression> AS result
      """
    Then an error should be raised: <code>

    Examples:
      | x   | expression                   | code             |
      | -1  | substring('a', x)            | invalid_argument |
      | 0   | range(1, 2, x)               | invalid_argument |
      | 'a' | x =~ '('                     | invalid_argument |
      | 'a' | x =~ '(?=a)a'                | unsupported      |
      | 'a' | x =~ x                       | unsupported      |
      | [1] | reduce(s = 0, y IN x \| [s]) | unsupported      |
