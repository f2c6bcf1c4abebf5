// Builds the tree of syntax.ts. Alternatives are chosen by lookahead and never parse a nested expression twice, so the
// parser needs no memoization.

{{
  const RESERVED_WORDS = new Set(
    `AND AS CASE CONTAINS DISTINCT ELSE FALSE IN IS MATCH NOT NULL OR RETURN THEN TRUE UNION UNWIND WHEN WHERE WITH XOR`.split(' '),
  );
  const ESCAPES = { b: '\b', f: '\f', n: '\n', r: '\r', t: '\t' };

  function foldBinary(head, tail) {
    return tail.reduce(
      (left, [operator, right]) => ({ kind: 'binary', operator, left, right, start: head.start, end: right.end }),
      head,
    );
  }

  function applySuffixes(head, suffixes) {
    return suffixes.reduce(
      (operand, suffix) => ({ [suffix.kind === 'binary' ? 'left' : 'operand']: operand, ...suffix, start: head.start }),
      head,
    );
  }

  function combineLabels(kind, head, tail) {
    return tail.length ? { kind, operands: [head, ...tail] } : head;
  }
}}

{
  /** Adds the current rule's span to `node`, and replaces Peggy's null for an absent part by undefined. */
  function locate(node) {
    for (const key in node) node[key] ??= undefined;
    ({ start: node.start, end: node.end } = range());
    return node;
  }

  function refuse(feature) {
    options.refuse(feature, range());
  }

  function createMatch(paths, where) {
    return locate({ kind: 'match', isOptional: false, paths, where });
  }

  /** `COLLECT { MATCH path WHERE where RETURN term }` */
  function createCollect(path, where, term) {
    const items = [locate({ term, alias: locate({ name: 'element' }) })];
    const projection = locate({ kind: 'return', distinct: false, hasStar: false, items, orderBy: [] });
    return locate({ kind: 'subquery', mode: 'collect', query: createQuery(createMatch([path], where), projection) });
  }

  function createQuery(...clauses) {
    return locate({ branches: [clauses], distinct: false });
  }
}

Script = _ (';' _)* @(@Query _ ((';' _)+ / !.))*

// Clauses

Query = head:Clauses tail:(_ UNION @(_ @ALL)? _ @Clauses)*
  {
    if (new Set(tail.map(([all]) => !all)).size > 1) error('UNION and UNION ALL cannot be mixed');
    return locate({ branches: [head, ...tail.map(([, clauses]) => clauses)], distinct: tail.some(([all]) => !all) });
  }
Clauses = Clause|1.., _|
Clause = Match / Unwind / With / Return / Ordering / CallSubquery / Unsupported

Match = optional:(@OPTIONAL _)? MATCH _ paths:Paths where:Where?
  { return locate({ kind: 'match', isOptional: !!optional, paths, where }); }
Where = _ WHERE _ @Expression
Unwind = UNWIND _ list:Expression _ AS _ variable:Variable { return locate({ kind: 'unwind', list, variable }); }
With = WITH body:Projection where:Where? { return locate({ kind: 'with', ...body, where }); }
Return = RETURN body:Projection { return locate({ kind: 'return', ...body }); }
Projection
  = distinct:(_ DISTINCT)? _ items:(@'*' @(Comma @Item)* / @'' @Item|1.., Comma|) page:Page
    { return { distinct: !!distinct, hasStar: !!items[0], items: items[1], ...page }; }
Page = orderBy:(_ @OrderBy / !(_ ORDER)) skip:(_ @Skip / !(_ SKIP)) limit:(_ @Limit / !(_ LIMIT))
  { return { orderBy: orderBy ?? [], skip, limit }; }
OrderBy = ORDER _ BY _ @SortItem|1.., Comma|
Skip = SKIP _ @Expression
Limit = LIMIT _ @Expression
Ordering = part:(orderBy:OrderBy { return { orderBy }; } / skip:Skip { return { skip }; } / limit:Limit { return { limit }; })
  { return locate({ kind: 'with', distinct: false, hasStar: true, items: [], orderBy: [], ...part }); }
Item = term:Expression alias:(_ AS _ @Name)? { return locate({ term, alias }); }
SortItem = term:Expression descending:(_ @(DESC { return true; } / ASC { return false; }))?
  { return { term, descending: !!descending }; }
CallSubquery
  = optional:(@OPTIONAL _)? CALL _ imports:('(' _ @('*' / Variable|.., Comma|) _ ')' _)? query:Block
    { return locate({ kind: 'callSubquery', isOptional: !!optional, imports, query }); }
Block = '{' _ @Query _ '}'

Unsupported "a clause"
  = CALL _ name:FunctionName { refuse(`the procedure ${name}`); }
  / word:$(('CREATE'i / 'INSERT'i / 'MERGE'i / 'SET'i / 'REMOVE'i / 'DETACH'i _ 'DELETE'i / 'DELETE'i / 'FOREACH'i / 'DROP'i) !NamePart)
    { refuse(`the update clause ${word.toUpperCase()}`); }
  / word:$(('LOAD'i _ 'CSV'i / 'USE'i / 'USING'i / 'SHOW'i / 'EXPLAIN'i / 'PROFILE'i / 'CYPHER'i / 'FILTER'i / 'LET'i / 'NEXT'i / 'FINISH'i) !NamePart)
    { refuse(word.toUpperCase()); }

// Patterns

Paths = Path|1.., Comma|
Path = variable:(@Variable _ '=' _)? path:(SelectedPath / Chain) { return locate({ variable, ...path }); }
SelectedPath
  = selector:ShortestSelector _ '(' _ chain:Chain _ ')' { return { ...chain, selector }; }
  / CHEAPEST_PATH _ '(' _ chain:Chain _ weight:Weight _ ')' { return { ...chain, selector: 'cheapest', ...weight }; }
  / (ANY / ALL)? _ 'SHORTEST'i !NamePart { refuse('the path selector SHORTEST (use shortestPath)'); }
ShortestSelector "shortestPath"
  = 'shortestPath'i !NamePart { return 'shortest'; }
  / 'allShortestPaths'i !NamePart { return 'all_shortest'; }
Weight = COST _ cost:Expression { return { cost }; } / OVER _ over:Block { return { over }; }
Chain = head:Node tail:(_ @Relationship _ @Node)*
  { return locate({ nodes: [head, ...tail.map(([, node]) => node)], relationships: tail.map(([step]) => step) }); }
Node
  = '(' _ variable:Variable? labels:(_ @Labels)? properties:Properties where:Where? _ ')'
    { return locate({ variable, labels, properties, where }); }
  / '(' _ &'(' { refuse('a parenthesized or quantified path pattern'); }
Relationship = left:('<' _)? '-' _ detail:('[' _ @RelationshipDetail _ ']' _)? '-' right:(_ '>')? Quantifier?
  { return locate({ properties: [], ...detail, direction: !left === !right ? 'both' : left ? 'left' : 'right' }); }
Quantifier "a node" = _ [{+*] { refuse('a quantified relationship (use *min..max)'); }
RelationshipDetail = variable:Variable? labels:(_ ':' _ @LabelOr)? hops:(_ '*' _ @Hops)? properties:Properties where:Where?
  { return { variable, labels, hops, properties, where }; }
Hops
  = min:HopCount? _ '..' _ max:HopCount? { return { min: min ?? undefined, max: max ?? undefined }; }
  / count:HopCount? { return count ? { min: count, max: count } : {}; }
HopCount "a number" = [0-9]+ { return locate({ kind: 'integer', value: BigInt(text()) }); } / Parameter
Properties
  = _ @MapEntries
  / _ Parameter { error('a parameter cannot stand for the properties of a pattern'); }
  / '' { return []; }

Labels = ':' _ head:LabelOr tail:(_ ':' _ @LabelOr)* { return combineLabels('allLabels', head, tail); }
LabelOr = head:LabelAnd tail:(_ '|' _ (':' _)? @LabelAnd)* { return combineLabels('anyLabel', head, tail); }
LabelAnd = head:Label tail:(_ '&' _ @Label)* { return combineLabels('allLabels', head, tail); }
Label
  = name:Name { return { kind: 'label', ...name }; }
  / Wildcard { refuse('the label wildcard %'); }
  / '!' _ operand:Label { return { kind: 'notLabel', operand }; }
  / '(' _ @LabelOr _ ')'
Wildcard "a name" = '%'
// Directly inside square brackets, `|` can also start the result of a comprehension.
LabelTest = ':' _ head:LabelTestOr tail:(_ ':' _ @LabelTestOr)* { return combineLabels('allLabels', head, tail); }
LabelTestOr = head:LabelAnd tail:LabelTestAlternative* { return combineLabels('anyLabel', head, tail); }
LabelTestAlternative
  = _ !{ return options.bracketedPipeOffsets.has(offset()); } '|' _ @LabelAnd
  / '|' @LabelAnd !(_ [.([{\]])
  / _ '|' _ @LabelAnd &(_ '|' !'|')

// Recognizes a pattern in an expression without parsing the expressions inside it.
PatternStart = NodeOutline _ ('<' _)? '-' _ (&'[' Bracketed _)? '-' _ ('>' _)? NodeOutline
NodeOutline = '(' _ Variable? _ (Labels _)? (&'{' Bracketed _)? (WHERE Balanced)? ')'
Bracketed = [([{] Balanced [)\]}]
Balanced = ([^()[\]{}'"`/]+ / Bracketed / String / QuotedName / Comment / '/')*

// Expressions, from the lowest precedence to the highest

Expression = head:Xor tail:(_ OR _ @Xor)* { return tail.length ? locate({ kind: 'or', operands: [head, ...tail] }) : head; }
Xor = head:And tail:(_ @XOR _ @And)* { return foldBinary(head, tail); }
And = head:Not tail:(_ AND _ @Not)* { return tail.length ? locate({ kind: 'and', operands: [head, ...tail] }) : head; }
Not = NOT _ operand:Not { return locate({ kind: 'not', operand }); } / Comparison
Comparison = head:Predicate tail:(_ @ComparisonOperator _ @Predicate)*
  {
    const operands = tail.map(([operator, right], index) => {
      const left = index ? tail[index - 1][1] : head;
      return { kind: 'compare', operator, left, right, start: left.start, end: right.end };
    });
    return operands.length > 1 ? locate({ kind: 'and', operands }) : (operands[0] ?? head);
  }
Predicate = head:Sum suffixes:(_ @PredicateSuffix)* { return applySuffixes(head, suffixes); }
PredicateSuffix
  = operator:PredicateOperator _ right:Sum { return locate({ kind: 'binary', operator, right }); }
  / IS _ (NOT _)? TypePredicateStart { refuse('a type predicate'); }
  / IS _ not:(NOT _)? NULL { return locate({ kind: not ? 'isNotNull' : 'isNull' }); }
Sum = head:Product tail:(_ @SumOperator _ @Product)* { return foldBinary(head, tail); }
Product = head:Power tail:(_ @ProductOperator _ @Power)* { return foldBinary(head, tail); }
Power = head:Unary tail:(_ @PowerOperator _ @Unary)* { return foldBinary(head, tail); }
Unary = Postfix / sign:Sign _ operand:Unary { return locate({ kind: sign === '-' ? 'negate' : 'unaryPlus', operand }); }
Postfix = head:Atom suffixes:(_ @Suffix)* { return applySuffixes(head, suffixes); }
Suffix = &SuffixStart @(
    '.' _ key:Name { return locate({ kind: 'property', key }); }
  / '[' _ from:Expression? _ slice:(@'..' _ @Expression? _)? &{ return from || slice; } ']'
    { return locate(slice ? { kind: 'slice', from, to: slice[1] } : { kind: 'index', index: from }); }
  / labels:LabelTest { return locate({ kind: 'hasLabels', labels }); }
)

ComparisonOperator "an operator" = '<>' / '!=' { return '<>'; } / '<=' / '>=' / '<' / '>' / @'=' !'~'
PredicateOperator "an operator"
  = '=~'
  / IN { return 'IN'; }
  / 'STARTS'i !NamePart _ WITH { return 'STARTS WITH'; }
  / 'ENDS'i !NamePart _ WITH { return 'ENDS WITH'; }
  / 'CONTAINS'i !NamePart { return 'CONTAINS'; }
SumOperator "an operator" = [+-] / '||' { return '+'; }
ProductOperator "an operator" = [*/%]
PowerOperator "an operator" = '^'
Sign "an expression" = [+-]
TypePredicateStart "NULL" = '::' / 'TYPED'i !NamePart
SuffixStart = [.[:]

Atom
  = Literal
  / Parameter
  / &'(' @Parenthesized
  / &'[' @Brackets
  / &'{' entries:MapEntries { return locate({ kind: 'map', entries }); }
  / &CASE @Case
  / &(SubqueryMode _ '{') @Subquery
  / &IterationStart @Iteration
  / &(ShortestSelector _ '(') @ShortestPaths
  / !(ShortestSelector _ '(') !IterationStart &(FunctionName _ '(') @Call
  / Reference

Literal "an expression"
  = value:String { return locate({ kind: 'string', value }); }
  / Number
  / NULL { return locate({ kind: 'null' }); }
  / word:('TRUE'i / 'FALSE'i) !NamePart { return locate({ kind: 'boolean', value: word.length === 4 }); }
Number
  = '-'? (([0-9]* '.' [0-9]+) Exponent? / [0-9]+ Exponent) !NamePart { return locate({ kind: 'float', value: Number(text()) }); }
  / sign:'-'? digits:$('0x' [0-9a-f]i+ / '0o' [0-7]+ / '0' / [1-9] [0-9]*) !NamePart
    { return locate({ kind: 'integer', value: sign ? -BigInt(digits) : BigInt(digits) }); }
Exponent = 'e'i [+-]? [0-9]+
String
  = "'" parts:($[^'\\]+ / Escape)* "'" { return parts.join(''); }
  / '"' parts:($[^"\\]+ / Escape)* '"' { return parts.join(''); }
Escape
  = '\\' digits:('u' @$[0-9a-f]i|4| / 'U' @$('00' ('0' [0-9a-f]i / '10') [0-9a-f]i|4|))
    { return String.fromCodePoint(Number.parseInt(digits, 16)); }
  / '\\' character:[\\'"`bfnrt] { return ESCAPES[character] ?? character; }
  / '\\' . { error(`${text()} is not an escape sequence; write a backslash as \\\\`); }
Parameter "an expression" = '$' name:($NamePart+ / QuotedName) { return locate({ kind: 'parameter', name }); }

Parenthesized
  = &PatternStart path:Chain
    { return locate({ kind: 'subquery', mode: 'exists', query: createQuery(createMatch([path])), patternForm: 'bare' }); }
  / !PatternStart '(' _ term:Expression _ ')' { return locate({ ...term }); }

Brackets
  = &PatternComprehensionStart '[' _ path:Path where:Where? _ '|' _ term:Expression _ ']'
    { return createCollect(path, where, term); }
  / !PatternComprehensionStart '[' _ elements:Expression|.., Comma| where:Where? result:(_ '|' _ @Expression)? _ ']'
    {
      const [{ operator, left, right } = {}] = elements;
      if (elements.length === 1 && operator === 'IN' && left.kind === 'variable' && input[elements[0].start] !== '(') {
        const variable = { name: left.name, start: left.start, end: left.end };
        return locate({ kind: 'comprehension', variable, list: right, where, result });
      }
      if (where || result) error('a list comprehension starts with "variable IN list"');
      return locate({ kind: 'list', elements });
    }
PatternComprehensionStart = '[' _ (Variable _ '=' _)? &PatternStart (Bracketed / [<>-] / Space)+ (WHERE / '|')

ShortestPaths = path:SelectedPath
  {
    const variable = locate({ name: `path at ${offset()}` });
    const paths = createCollect(locate({ ...path, variable }), undefined, { kind: 'variable', ...variable });
    if (path.selector !== 'shortest') return { ...paths, patternForm: 'function' };
    return locate({ kind: 'call', name: 'head', distinct: false, operands: [{ ...paths, patternForm: 'function' }] });
  }

MapEntries = '{' _ @MapEntry|.., Comma| _ '}'
MapEntry = key:Name _ ':' _ value:Expression { return { key, value }; }

Case = CASE _ operand:(@Expression _)? branches:CaseBranch|1.., _| otherwise:(_ ELSE _ @Expression)? _ END
  { return locate({ kind: 'case', operand, branches, otherwise }); }
CaseBranch = WHEN _ when:Expression _ THEN _ result:Expression { return { when, result }; }

Subquery = mode:SubqueryMode _ '{' _ query:(&SubqueryPatternStart @SubqueryPattern / !SubqueryPatternStart @Query) _ '}'
  { return locate({ kind: 'subquery', mode, query }); }
SubqueryMode = word:('EXISTS'i / 'COUNT'i / 'COLLECT'i) { return word.toLowerCase(); }
SubqueryPatternStart = '(' / Variable _ '='
SubqueryPattern = paths:Paths where:Where? { return createQuery(createMatch(paths, where)); }

IterationStart = (QuantifierName / REDUCE) _ '('
Iteration
  = quantifier:QuantifierName _ '(' _ variable:Variable _ IN _ list:Expression where:Where _ ')'
    { return locate({ kind: 'quantifier', quantifier, variable, list, where }); }
  / REDUCE _ '(' _ accumulator:Variable _ '=' _ initial:Expression Comma variable:Variable _ IN _ list:Expression
    _ '|' _ result:Expression _ ')'
    { return locate({ kind: 'reduce', accumulator, initial, variable, list, result }); }
QuantifierName = word:('ALL'i / 'ANY'i / 'NONE'i / 'SINGLE'i) { return word.toLowerCase(); }

Call
  = CountStar { return locate({ kind: 'countStar' }); }
  / name:FunctionName _ '(' _ distinct:(DISTINCT _)? operands:Expression|.., Comma| _ ')'
    {
      const [first] = operands;
      if (operands.length === 1 && first.patternForm === 'bare') {
        if (/^exists$/i.test(name)) return locate({ ...first, patternForm: 'function' });
        if (/^size$/i.test(name)) error('size() does not take a pattern; write COUNT { pattern }');
      }
      return locate({ kind: 'call', name, distinct: !!distinct, operands });
    }
CountStar "an expression" = 'count'i _ '(' _ '*' _ ')'
FunctionName = $(Variable ('.' Word)*)

Reference = operand:VariableTerm selectors:(_ &'{' '{' _ @MapSelector|.., Comma| _ '}')?
  {
    if (!selectors) return operand;
    const entries = selectors
      .filter((selector) => selector !== '*')
      .map(({ key, value }) => ({ key, value: value ?? { kind: 'property', operand, key, start: key.start, end: key.end } }));
    return locate({ kind: 'mapProjection', operand, entries, hasAllProperties: selectors.includes('*') });
  }
VariableTerm "an expression" = variable:Variable { return { kind: 'variable', ...variable }; }
MapSelector
  = '.' _ @('*' / key:Name { return { key }; })
  / &(Name _ ':') @MapEntry
  / !(Name _ ':') key:Variable { return { key, value: { kind: 'variable', ...key } }; }

// Tokens

Variable "a variable" = name:(QuotedName / @word:Word !{ return RESERVED_WORDS.has(word.toUpperCase()); }) { return locate({ name }); }
Name "a name" = name:(QuotedName / Word) { return locate({ name }); }
Word = $(([a-zA-Z_] / &[^\0-\x7f] [\p{ID_Start}]) NamePart*)
NamePart = [a-zA-Z0-9_] / &[^\0-\x7f] [\p{ID_Continue}]
QuotedName = '`' name:$([^`\0] / '``')* '`' { return name.replaceAll('``', '`'); }
Comma = _ ',' _
_ "a space" = Space*
Space = [ \t\n\r\f\v\u00a0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000\ufeff]+ / Comment
Comment = '//' [^\n\r]* / '/*' (!'*/' .)* ('*/' / !. { error('the comment is not closed'); })

ALL "ALL" = @'ALL'i !NamePart
ANY "ANY" = @'ANY'i !NamePart
AS "AS" = @'AS'i !NamePart
BY "BY" = @'BY'i !NamePart
CALL "CALL" = @'CALL'i !NamePart
CASE "CASE" = @'CASE'i !NamePart
COST "COST" = @'COST'i !NamePart
DISTINCT "DISTINCT" = @'DISTINCT'i !NamePart
ELSE "ELSE" = @'ELSE'i !NamePart
END "END" = @'END'i !NamePart
IN "IN" = @'IN'i !NamePart
LIMIT "LIMIT" = @'LIMIT'i !NamePart
MATCH "MATCH" = @'MATCH'i !NamePart
NULL "NULL" = @'NULL'i !NamePart
OPTIONAL "OPTIONAL" = @'OPTIONAL'i !NamePart
ORDER "ORDER" = @'ORDER'i !NamePart
OVER "OVER" = @'OVER'i !NamePart
REDUCE "REDUCE" = @'REDUCE'i !NamePart
RETURN "RETURN" = @'RETURN'i !NamePart
SKIP "SKIP" = ('SKIP'i / 'OFFSET'i) !NamePart
THEN "THEN" = @'THEN'i !NamePart
UNION "UNION" = @'UNION'i !NamePart
UNWIND "UNWIND" = @'UNWIND'i !NamePart
WHEN "WHEN" = @'WHEN'i !NamePart
WHERE "WHERE" = @'WHERE'i !NamePart
WITH "WITH" = @'WITH'i !NamePart
ASC "ASC" = 'ASC'i 'ENDING'i? !NamePart
DESC "DESC" = 'DESC'i 'ENDING'i? !NamePart
CHEAPEST_PATH "cheapestPath" = 'cheapestPath'i !NamePart
NOT "an expression" = 'NOT'i !NamePart
AND "an operator" = 'AND'i !NamePart
IS "an operator" = 'IS'i !NamePart
OR "an operator" = 'OR'i !NamePart
XOR "an operator" = 'XOR'i !NamePart { return 'XOR'; }
