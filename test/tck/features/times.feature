Feature: Dates, datetimes and durations

  Scenario Outline: Components
    When executing query:
      """
      UNWIND [<x>] AS x RETURN <expression> AS result
      """
    Then the result should be, in any order:
      | result   |
      | <result> |

    Examples:
      | x                                       | expression                                       | result                                     |
      | datetime('2024-02-29T13:05:09.120Z')    | [x.year, x.quarter, x.month, x.week, x.day, x.dayOfWeek, x.ordinalDay, x.dayOfQuarter] | [2024, 1, 2, 9, 29, 4, 60, 60]             |
      | datetime('2024-02-29T13:05:09.120Z')    | [x.hour, x.minute, x.second, x.millisecond, x.epochMillis, x.epochSeconds] | [13, 5, 9, 120, 1709211909120, 1709211909] |
      | datetime('1969-12-31T23:59:59.999999Z') | [x.hour, x.microsecond, x.epochMillis, x.dayOfWeek, date(x)] | [23, 999999, -1, 3, '1969-12-31']          |
      | date('2021-01-03')                      | [x.week, x.weekYear, toString(x)]                | [53, 2020, '2021-01-03']                   |
      | duration('P1Y2M10DT25H1M1.5S')          | [x.years, x.months, x.weeks, x.days, x.hours, x.minutesOfHour, x.seconds, x.millisecondsOfSecond] | [1, 14, 1, 10, 25, 1, 90061, 500]          |

  Scenario Outline: Construction
    When executing query:
      """
      UNWIND [<x>] AS x RETURN <expression> AS result
      """
    Then the result should be, in any order:
      | result   |
      | <result> |

    Examples:
      | x                                                | expression                                       | result                                           |
      | 2                                                | [date({year: 2024, month: x}), toString(datetime({year: 2024, month: 1, day: x, hour: x}))] | ['2024-02-01', '2024-01-02T02:00Z']              |
      | 1709211909120                                    | toString(datetime({epochMillis: x}))             | '2024-02-29T13:05:09.120Z'                       |
      | ['2024-02-29', '2024-02-29T13:05Z', '2024-02-29T13:05+00:00', '2024-02-29T13:05:09.000001+00:00'] | [y IN x \| toString(datetime(y))]                | ['2024-02-29T00:00Z', '2024-02-29T13:05Z', '2024-02-29T13:05Z', '2024-02-29T13:05:09.000001Z'] |
      | datetime('2024-02-29T13:05:09.120Z')             | [date.truncate('month', x), date.truncate('week', x), toString(datetime.truncate('hour', x))] | ['2024-02-01', '2024-02-26', '2024-02-29T13:00Z'] |
      | 1.5                                              | [duration({days: x}), duration({months: 0.75}), duration({seconds: -x}), duration({days: 0})] | ['P1DT12H', 'P22DT19H51M49.5S', 'PT-1.5S', 'PT0S'] |

  Scenario Outline: Arithmetic
    When executing query:
      """
      UNWIND [<x>] AS x RETURN <expression> AS result
      """
    Then the result should be, in any order:
      | result   |
      | <result> |

    Examples:
      | x                                    | expression                                       | result                                           |
      | date('2024-01-31')                   | [x + duration({months: 1, days: 1}), x - duration('PT47H'), x > '2024-01-30'] | ['2024-03-01', '2024-01-30', true]               |
      | datetime('2024-02-29T13:05:09.120Z') | toString(x + duration({years: 1, minutes: 55}))  | '2025-02-28T14:00:09.120Z'                       |
      | datetime('2024-02-29T13:05:09.120Z') | [x - datetime('2024-02-29T13:05Z'), x + 880 = datetime('2024-02-29T13:05:10Z'), x > 1709211909119] | [9120, true, true]                               |
      | duration('P1DT1H')                   | [x + x, x * 2, x / 2, -x, x = x, x < x]          | ['P2DT2H', 'P2DT2H', 'PT12H30M', 'P-1DT-1H', true, null] |
      | date('2023-12-30')                   | [duration.between(x, datetime('2024-02-29T13:05:09.120Z')), duration.inDays(x, datetime('2024-02-29T13:05:09.120Z')), duration.inMonths(datetime('2024-02-29T13:05:09.120Z'), x)] | ['P1M30DT13H5M9.12S', 'P61D', 'P-1M']            |

  Scenario Outline: A parameter takes its type from its use
    Given parameters are:
      | p | <p> |
    When executing query:
      """
      UNWIND [datetime('2024-02-29T13:05:09.120Z')] AS x RETURN <expression> AS result
      """
    Then the result should be, in any order:
      | result   |
      | <result> |

    Examples:
      | p                            | expression                                       | result                         |
      | '2024-02-29T12:00:00Z'       | [x > $p, $p + duration({hours: 2}) > x, $p.hour, date($p)] | [true, true, 12, '2024-02-29'] |
      | 1709211909120                | [x = $p, $p + 1]                                 | [true, 1709211909121]          |
      | ['2024-02-29T13:05:09.120Z'] | x IN $p                                          | true                           |
      | 2                            | [x.month = $p, x.month < $p + 0.5, (x + duration({days: $p})).day, x.month IN [$p, 3]] | [true, true, 2, true]          |
      | 2.5                          | [x.month < $p, x.month = $p, $p / 2]             | [true, false, 1.25]            |
      | [2.0, 2.5]                   | x.month IN $p                                    | true                           |
      | null                         | [x = $p, $p IS NULL, $p.year]                    | [null, true, null]             |
      | []                           | [x IN $p, size($p)]                              | [false, 0]                     |
      | {a: [1]}                     | $p.a[0]                                          | 1                              |

  Scenario Outline: Errors
    When executing query:
      """
      UNWIND [<x>] AS x RETURN <expression> AS result
      """
    Then an error should be raised: <code>

    Examples:
      | x                                    | expression                                       | code              |
      | datetime('2024-02-29T13:05:09.120Z') | x > date('2024-01-01')                           | type_mismatch     |
      | datetime('2024-02-29T13:05:09.120Z') | x.yaer                                           | unknown_component |
      | 'soon'                               | date(x)                                          | invalid_argument  |
      | 1                                    | date('2023-02-29')                               | invalid_argument  |
      | 24                                   | datetime({year: 2024, month: 1, day: 1, hour: x}) | invalid_argument  |
      | 1                                    | datetime()                                       | unsupported       |
