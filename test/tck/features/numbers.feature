Feature: Numbers. The operand x comes from UNWIND, so that the engine computes the result

  Scenario Outline: Arithmetic
    When executing query:
      """
      UNWIND [<x>] AS x RETURN <expression> AS result
      """
    Then the result should be, in any order:
      | result   |
      | <result> |

    Examples:
      | x                | expression                                       | result                                           |
      | -7               | [x / 2, x % 2, 7 / -2, x * 2 + 1, -x]            | [-3, -1, -3, -13, 7]                             |
      | 2                | [7 / x, 7 % x, 7.0 / x, x ^ 3, -x ^ 2]           | [3, 1, 3.5, 8.0, 4.0]                            |
      | 0                | [CASE WHEN x = 0 THEN 0 ELSE 1 / x END, null / x] | [0, null]                                        |
      | 0.0              | [1 / x, -1 / x, x / x, 1 % x]                    | [Infinity, -Infinity, NaN, NaN]                  |
      | 9007199254740993 | [x + 2, x / 3, x = 9007199254740992]             | [9007199254740995, 3002399751580331, false]      |
      | 5.5              | [x % 2, -x % 2]                                  | [1.5, -1.5]                                      |
      | [1, 2.5]         | [y IN x \| y / 2]                                | [0, 1.25]                                        |
      | [1, 2.5]         | [y IN x \| ((((y + y) * y - y) * y + y) * y - y) / y] | [1, 26.5]                                        |
      | 1                | [abs(-x), sign(-x), floor(x), ceil(x / 2.0), sqrt(4 * x), sqrt(-x), log(x - 1), exp(x - 1), log10(100 * x)] | [1, -1, 1.0, 1.0, 2.0, NaN, -Infinity, 1.0, 2.0] |
      | 2.5              | [round(x), round(-x), round(x / 10, 1), isNaN(x), degrees(pi()), haversin(0)] | [3.0, -2.0, 0.3, false, 180.0, 0.0]              |

  Scenario Outline: Comparison
    When executing query:
      """
      UNWIND [<x>] AS x RETURN <expression> AS result
      """
    Then the result should be, in any order:
      | result   |
      | <result> |

    Examples:
      | x              | expression                                       | result                                           |
      | 0.0 / 0.0      | [x = x, x <> x, x > 1, 1 < x, x >= x, x < 1, x > null, x IN [x]] | [false, true, false, false, false, false, null, false] |
      | 1.5            | [x > 1, x = x, x < 1.0 / 0.0, 1 < x < 2, x IN [1, 1.5]] | [true, true, true, true, true]                   |
      | 2              | [x = 2.0, x < 2.5, x IN [2.0], x IN [1, null], x IN [], x = '2', x < '2'] | [true, true, true, null, false, false, null]     |
      | [1, null]      | [x = x, x = [2, null], x <> [1], x < [2], x < [1, 2], x IN [[1, 2]]] | [null, false, true, true, null, null]            |
      | {a: 1, b: 'c'} | [x = {b: 'c', a: 1.0}, x = {a: 1}, x = {a: 1, b: null}, x < x] | [true, false, null, null]                        |
      | true           | [x XOR x, x XOR null, x > false, NOT x]          | [false, null, true, false]                       |

  Scenario Outline: Conversion
    When executing query:
      """
      UNWIND [<x>] AS x RETURN <expression> AS result
      """
    Then the result should be, in any order:
      | result   |
      | <result> |

    Examples:
      | x                                          | expression                                       | result                                           |
      | -1.9                                       | [toInteger(x), toString(x), toFloatOrNull([x])]  | [-1, '-1.9', null]                               |
      | ['12', '-1.7', 'a', '', '1e2']             | [[y IN x \| toInteger(y)], [y IN x \| toFloat(y)]] | [[12, -1, null, null, 100], [12.0, -1.7, null, null, 100.0]] |
      | [' True', 'false', 'no', 0, 2, true]       | [y IN x \| toBoolean(y)]                         | [true, false, null, false, true, true]           |
      | [1, 2.0, true, 'a', 0.0 / 0.0, -1.0 / 0.0] | [y IN x \| toString(y)]                          | ['1', '2.0', 'true', 'a', 'NaN', '-Infinity']    |

  Scenario Outline: Aggregates
    When executing query:
      """
      UNWIND <values> AS x RETURN <expression> AS result
      """
    Then the result should be, in any order:
      | result   |
      | <result> |

    Examples:
      | values                                      | expression                                       | result                            |
      | []                                          | [sum(x), count(x), avg(x), min(x), collect(x), stDev(x), percentileCont(x, 0.5)] | [0, 0, null, null, [], 0.0, null] |
      | [1, 1, 4, null]                             | [sum(x), sum(DISTINCT x), avg(x), avg(DISTINCT x), count(DISTINCT x), count(*)] | [6, 5, 2.0, 2.5, 2, 4]            |
      | [1, 2.5]                                    | [sum(x), avg(x), min(x), max(x), sum(CASE WHEN x = 1 THEN x END)] | [3.5, 1.75, 1, 2.5, 1]            |
      | [1, 1.0, 2.5, [2], [2.0], {a: 1}, {a: 1.0}] | [count(DISTINCT x), size(collect(DISTINCT x))]   | [4, 4]                            |
      | [4, 2, 6]                                   | [stDev(x), stDevP(x) < 2]                        | [2.0, true]                       |
      | [40, 10, 30, 20]                            | [percentileDisc(x, 0.5), percentileDisc(x, 0), percentileCont(x, 0.5), percentileCont(x, 1)] | [20, 10, 25.0, 40.0]              |

  Scenario Outline: Errors
    When executing query:
      """
      UNWIND [<x>] AS x RETURN <expression> AS result
      """
    Then an error should be raised: <code>

    Examples:
      | x        | expression          | code             |
      | 0        | 1 / x               | division_by_zero |
      | 0        | 1 % x               | division_by_zero |
      | 1        | 9223372036854775808 | overflow         |
      | 'a'      | x * 2               | type_mismatch    |
      | [1, 'a'] | [y IN x \| y * 2]   | type_mismatch    |
      | 1        | abs(x, x)           | invalid          |
      | 1        | sqr(x)              | unknown_function |
      | 1        | rand()              | unsupported      |
