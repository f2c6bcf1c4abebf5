/** The rules that depend on whether a line break is a space, as inside brackets, or ends the statement. */
function createTermRules(mode: 'Line' | 'Inner'): string {
  const _ = mode === 'Line' ? '_' : '__';
  return `
${mode}Term = head:${mode}Part tail:(${_} Pairs __ @${mode}Part)*
  { return tail.length ? { kind: 'pair', parts: [head, ...tail], at: at() } : head; }
${mode}Part
  = query:Query having:(__ '/' __ @${mode}Condition)* table:(${_} From _ @Named)? &(${_} ${mode}End)
    { return { ...query, having, table: table ?? undefined }; }
  / term:${mode}Function ${_} '/' __ condition:${mode}Condition more:(${_} '/' __ @${mode}Condition)*
    {
      const divided = more.length ? undefined : quotient(condition);
      const first = { kind: 'restrict', term, condition, quotient: divided, bare: ${mode === 'Line'}, at: at() };
      return more.reduce((term, condition) => ({ kind: 'restrict', term, condition, at: at() }), first);
    }
  / ${mode}Function
${mode}Function = @${mode}Product &(${_} ('/' / ${mode}End)) / ${mode}Sql
${mode}Product = outer:${mode}Chain inner:(${_} '*' __ @${mode}Product)?
  { return inner ? { kind: 'compose', outer, inner, star: true, at: at() } : outer; }
${mode}Chain = outer:Atom inner:(${_} Ring __ @${mode}Chain)?
  { return inner ? { kind: 'compose', outer, inner, at: at() } : outer; }
${mode}Sql "a function" = parts:${mode}Piece+ { return sql(parts); }
${mode}Condition "a condition"
  = '{' __ @InnerCondition __ '}' / '[' __ @InnerCondition __ ']'
  / &[<>=!≤≥≠] parts:(${mode}Piece / '/')+ { return sql(['ans ', ...parts]); }
  / parts:(${mode}Piece / '/')+ { return sql(parts); }
${mode}Piece = ${mode === 'Line' ? '!(_ From _ Name _ LineEnd) !Break' : ''} @Piece
`;
}

/** For Peggy. SQL expressions are only delimited here: their text goes to the SQL parser. */
export const GRAMMAR = String.raw`
{
  const at = () => ({ file: options.file, line: location().start.line, column: location().start.column });
  const quoted = (name) => '"' + name.replaceAll('"', '""') + '"';
  const joined = (parts) => parts.flat(Infinity).join('').trim();
  const sql = (parts) => {
    options.expressions.add(joined(parts));
    return { kind: 'sql', sql: joined(parts), text: text().trim(), offset: offset(), at: at() };
  };
  const quotient = (divisor) => {
    const dividend = options.respell(input.slice(offset(), divisor.offset));
    return dividend === undefined ? undefined : sql([dividend, divisor.sql]);
  };
  const compose = (outer, inner) => ({ kind: 'compose', outer, inner, at: at() });
}
Script = Gap @(@Statement _ (';' / Break / !.) Gap)*
Respelled = parts:Bracketed { return joined(parts); }
Gap = (Space / Comment / Break / ';')*
Statement
  = From _ table:Named &(_ LineEnd) { return { kind: 'from', table }; }
  / (('let'i / 'query'i / 'define'i) Space _ &Name)? name:Name _ (':=' / [=:]) __ term:LineTerm
    { return { kind: 'define', name, term, at: at() }; }
  / &'(' term:LineTerm { return { kind: 'define', term, at: at() }; }

Query = '(' __ grouping:InnerTerm Comma measures:Measures __ ')'
  { return { kind: 'query', grouping, measures, having: [], at: at() }; }
Measures
  = Braced|1.., Comma|
  / '{' __ @Braced|1.., Comma| __ '}'
  / term:Measured Comma operations:Operations { return [{ term, operations }]; }
Braced = '{' __ term:Measured Comma operations:Operations __ '}' { return { term, operations }; }
Measured = '*' &Comma { return { kind: 'empty', at: at() }; } / InnerTerm
Operations = '{' __ @Operation|1.., Comma| __ '}' / Operation|1|
Operation "an operation" = named:Named alias:(__ 'as'i Space __ @Name)? { return { ...named, alias: alias ?? undefined }; }
${createTermRules('Line')}${createTermRules('Inner')}
Atom "a function"
  = ('(' __ ')' / '{' __ '}' / [εϵ∅] !Letter) { return { kind: 'empty', at: at() }; }
  / Query
  / '(' __ @InnerTerm __ ')'
  / Projection
  / parts:(Word '(' Bracketed ')') { return sql(parts); }
  / steps:Step|1.., '.'| { return steps.reduce((inner, outer) => compose(outer, inner)); }
Step = !(('true'i / 'false'i / 'null'i) !Letter) name:Name { return { kind: 'name', name, at: at() }; }
Projection
  = Proj _ '(' __ picks:Picks __ ')' term:Applied?
    { const picked = { kind: 'project', picks, at: at() }; return term ? compose(picked, term) : picked; }
  / Proj _ '(' __ term:InnerTerm Comma picks:Picks __ ')' { return compose({ kind: 'project', picks, at: at() }, term); }
  / Proj picks:('_'? '[' __ @Picks __ ']' / '_'? '{' __ @Picks __ '}' / '_'? @Position|1| / '_' @Name|1|) term:Applied?
    { const picked = { kind: 'project', picks, at: at() }; return term ? compose(picked, term) : picked; }
Applied = '(' __ @InnerTerm __ ')'
Proj = 'proj'i / 'π'
Picks = (Position / Name)|1.., Comma|
Position = [0-9]+ !Letter { return Number(text()); }

Piece
  = Comment { return ' '; }
  / $("'" Text ClosingQuote)
  / steps:Name|2.., _ Ring __| { return steps.reverse().map(quoted).join('.'); }
  / func:$('sum'i / 'min'i / 'max'i / 'count'i / 'avg'i) _ '(' _ name:('*' / Name) _ ')'
    { return quoted(func.toLowerCase() + (name === '*' ? '' : '_' + name)); }
  / $('in'i (Space / Break)* '(') Bracketed ')'
  / $Name (Space* '(' Bracketed ')')?
  / '(' (Piece / '/')* ')'
  / '≤' { return '<='; } / '≥' { return '>='; } / '≠' { return '!='; }
  / Space { return ' '; }
  / !(Pairs / Ring) @[^()[\]{},;/'"‘’“”]
Bracketed = (Piece / [,/])*

Text "text" = [^']*
ClosingQuote "a closing quote" = "'"

LineEnd = Break / ';' / !. / Pairs
InnerEnd = [,)}] / Pairs
Pairs '"^"' = [∧^⊗]
Ring '"°"' = [°∘º○◦]
From '"from"' = ('from'i / 'over'i / 'on'i) !Letter
Comma = __ ',' __
Named = name:Name { return { name, at: at() }; }
Name "a name" = Word / '"' parts:([^"\r\n] / '""' { return '"'; })+ '"' { return parts.join(''); }
Word = $(![0-9] Letter+)
Letter = !Ring [\p{L}\p{M}\p{N}_]
_ "a space" = (Space / Comment)*
__ "a space" = (Space / Comment / Break)*
Space "a space" = [ \t\u00a0\u202f\ufeff]
Comment "a comment" = ('#' / '--' / '//') [^\n]* / '/*' (!'*/' .)* '*/'
Break "the end of the line" = '\n'
`;
