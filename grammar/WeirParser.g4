// Weir's statements.
//
// A few tokens of look-ahead settle every choice, so SLL prediction is enough and time is linear. To keep it so:
//  - no two alternatives begin with the same nested construct (QUERY_OPEN tells a subquery from other brackets);
//  - rules recurse only inside brackets or CASE, whose depth the tokenizer limits. Chains are loops.
parser grammar WeirParser;

options { tokenVocab = WeirLexer; }

@header { namespace weir::parsing { struct NamedWindows; } }

statement
  : ( query | create | drop | insert | update | deleteFrom | truncate | advance | subscribe | copy | explain
    | show | describe | set | resetSetting | alterSystem | transaction | declare | fetch | letGo | createFunction
    | dropFunction | defineStream | siddhiQuery | siddhiPartition | alter | pause | checkpoint | defineRole
    | dropRole | grant | createIndex | createSchema | comment
    ) (';' | EOF)
  ;

// Definitions

create
  : CREATE (OR REPLACE)? temporary? objectKind (IF NOT EXISTS)? objectName ('(' element (',' element)* ')')?
    (WITH optionList)? (AS (query | PLAN STRING) (WITH NO? DATA)?)?
  ;
temporary: LOCAL? (TEMP | TEMPORARY);
objectKind: STREAM | TABLE | MATERIALIZED? VIEW | SINK;
anyKind: objectKind | INDEX | SCHEMA;
element: watermark | like | (CONSTRAINT identifier)? PRIMARY KEY nameList | identifier (typeName columnConstraint*)?;
like: LIKE objectName likeOption*;
likeOption: (INCLUDING | EXCLUDING) label;
columnConstraint
  : (CONSTRAINT identifier)? (NOT? NULL_ | PRIMARY KEY | (DEFAULT | AS) expression | METADATA (FROM STRING)?)
  ;
watermark: WATERMARK FOR identifier AS expression TIME_UNIT?;

createIndex
  : CREATE UNIQUE? INDEX ((IF NOT EXISTS)? name=identifier)? ON objectName (USING method=identifier)?
    '(' orderItem (',' orderItem)* ')'
  ;

createSchema: CREATE SCHEMA (IF NOT EXISTS)? (AUTHORIZATION owner=identifier | name=identifier (AUTHORIZATION owner=identifier)?);

comment: COMMENT ON (anyKind objectName | FUNCTION objectName signature? | COLUMN column) IS (STRING | NULL_);

drop: DROP anyKind (IF EXISTS)? objectName (',' objectName)* (CASCADE | RESTRICT)?;

alter
  : ALTER (anyKind (IF EXISTS)? objectName | FUNCTION (IF EXISTS)? objectName signature?)
    (alterAction (',' alterAction)* | PAUSE | RESUME)
  ;
alterAction
  : ADD COLUMN? (IF NOT EXISTS)? name=identifier typeName columnConstraint*
  | DROP COLUMN? (IF EXISTS)? name=identifier (CASCADE | RESTRICT)?
  | ALTER COLUMN? name=identifier (SET DATA)? TYPE typeName
  | RENAME (COLUMN? name=identifier)? TO target=identifier
  | SET (optionList | watermark | SCHEMA target=identifier)
  ;
pause: (PAUSE | RESUME) objectKind? objectName;

createFunction
  : CREATE (OR REPLACE)? FUNCTION (IF NOT EXISTS)? objectName '(' (parameter (',' parameter)*)? ')'
    RETURNS typeName RETURN expression
  ;
parameter: identifier typeName;
dropFunction: DROP FUNCTION (IF EXISTS)? objectName signature? (',' objectName signature?)* (CASCADE | RESTRICT)?;
signature: '(' (identifier? typeName (',' identifier? typeName)*)? ')';

optionList: '(' option (',' option)* ')';
option: (label ('.' label)* | STRING) ('='? (variable | optionValue | '*' | nameList))?;
variable: ENV '(' STRING ')';
optionValue: STRING | ('+' | '-')? NUMBER | label;

// Operating

checkpoint: CHECKPOINT | BACKUP TO STRING;

defineRole
  : ALTER (ROLE | USER) name=identifier RENAME TO target=identifier
  | (CREATE | ALTER) (ROLE | USER) name=identifier WITH? roleOption*
  ;
roleOption: identifier (STRING | NULL_)?;
dropRole: DROP (ROLE | USER) (IF EXISTS)? identifier;
grant
  : (GRANT | REVOKE) (ALL PRIVILEGES? | label (',' label)*) ON (objectKind | SCHEMA)? objectName (',' objectName)*
    (TO | FROM) identifier (',' identifier)*
  ;

// Writes

insert: INSERT INTO objectName (AS label)? (DEFAULT VALUES | nameList? query) onConflict? returning?;
onConflict: ON CONFLICT nameList? DO (NOTHING | UPDATE assignments where?);
update: UPDATE objectName alias? assignments where? returning?;
deleteFrom: DELETE FROM objectName alias? where? returning?;
assignments: SET assignment (',' assignment)*;
assignment: identifier '=' cell;
returning: RETURNING selectList;
truncate: TRUNCATE TABLE? objectName (',' objectName)*;
advance: ADVANCE STREAM objectName TO expression;

copy
  : COPY ( objectName nameList? (FROM (STDIN | STRING) | TO (STDOUT | STRING))
         | open (query | subscribe) ')' TO (STDOUT | STRING)
         ) WITH? (optionList | oldCopyOption*)
  ;
oldCopyOption
  : FORCE NOT? label ('*' | identifier (',' identifier)*)
  | (identifier | NULL_) (AS? STRING)?
  ;

// Subscriptions and cursors

subscribe: SUBSCRIBE TO? (query | objectName) (FROM START | AFTER expression)? (UNTIL NOW)?;
declare
  : DECLARE identifier (ASENSITIVE | INSENSITIVE)? (NO SCROLL)? CURSOR ((WITH | WITHOUT) HOLD)?
    FOR (query | subscribe)
  ;
fetch: (FETCH | MOVE) (NEXT | FORWARD | FORWARD? (NUMBER | ALL))? (FROM | IN)? identifier (WITH optionList)?;

// Sessions

explain: EXPLAIN ANALYZE? optionList? (query | objectName);
describe: (DESCRIBE | DESC) objectName;
show: SHOW (STREAMS | TABLES | MATERIALIZED? VIEWS | SINKS | CREATE (anyKind | FUNCTION)? objectName | ALL | settingName);

set
  : SET (SESSION | LOCAL)?
    ( TIME ZONE optionValue
    | NAMES optionValue
    | settingName (TO | '=') optionValue (',' optionValue)*
    )
  ;
resetSetting: RESET (ALL | settingName);
alterSystem: ALTER SYSTEM (set | resetSetting);
settingName: TIME ZONE | TRANSACTION ISOLATION LEVEL | identifier ('.' identifier)*;

transaction
  : (BEGIN (WORK | TRANSACTION)? | START TRANSACTION) transactionModes?
  | (COMMIT | END | ABORT) (WORK | TRANSACTION)?
  | ROLLBACK (WORK | TRANSACTION)? (TO SAVEPOINT? identifier)?
  | SAVEPOINT identifier
  | RELEASE SAVEPOINT? identifier
  | SET (SESSION CHARACTERISTICS AS | SESSION | LOCAL)? TRANSACTION transactionModes
  ;
transactionModes: transactionMode (','? transactionMode)*;
transactionMode: ISOLATION LEVEL isolationLevel | READ (ONLY | WRITE) | NOT? DEFERRABLE;
isolationLevel: SERIALIZABLE | REPEATABLE READ | READ (COMMITTED | UNCOMMITTED);

letGo
  : CLOSE (ALL | identifier)
  | DEALLOCATE PREPARE? (ALL | identifier)
  | DISCARD (ALL | PLANS | SEQUENCES | TEMP | TEMPORARY)
  | UNLISTEN ('*' | identifier)
  ;

// Queries

// `windows` is for the builder of the AST: the WINDOW clause of the SELECT that it is in, or has just left.
query locals [std::shared_ptr<weir::parsing::NamedWindows> windows]
  : (WITH commonTable (',' commonTable)*)? queryTerm unionOrExcept* orderBy? (limit offset? | offset limit?)? emit?
  ;
commonTable: identifier nameList? AS (NOT? MATERIALIZED)? open query ')';
unionOrExcept: (UNION | EXCEPT) (ALL | DISTINCT)? queryTerm;
queryTerm: queryPrimary intersect*;
intersect: INTERSECT (ALL | DISTINCT)? queryPrimary;
queryPrimary: select | values | toStream | TABLE objectName | open query ')';
toStream: streamOperator open query ')';
streamOperator: ISTREAM | DSTREAM | RSTREAM;
subquery: QUERY_OPEN query ')';

orderBy: ORDER BY orderItem (',' orderItem)*;
orderItem: expression (ASC | DESC)? (NULLS (FIRST | LAST))?;
limit: LIMIT (ALL | expression) | FETCH (FIRST | NEXT) expression? (ROW | ROWS) ONLY;
offset: OFFSET expression (ROW | ROWS)?;
emit: EMIT (EVERY period)? (ALLOW LATENESS duration)? (DISCARDING | ACCUMULATING | RETRACTING)?;

values: VALUES valuesRow (',' valuesRow)*;
valuesRow: LITERAL_ROWS | open cell (',' cell)* ')';
cell: DEFAULT | expression;

select
  : SELECT (ALL | DISTINCT (ON open distinctOn=expressionList ')')?)?
    (selectList | streamOperator open DISTINCT? selectList ')')
    (FROM joined (',' joined)* ksqlWindow?)? where? (GROUP BY groupItem (',' groupItem)*)?
    (HAVING having=expression)? (windowClause qualify? | qualify windowClause?)?
  ;
selectList: selectItem (',' selectItem)*;
selectItem: star | expression alias?;
star: (identifier '.' (identifier '.' (identifier '.')?)?)? '*';
groupItem: expression (AS label)?;
where: WHERE expression;
qualify: QUALIFY expression;

joined: fromItem join*;
join
  : CROSS JOIN fromItem
  | NATURAL joinKind fromItem
  | joinKind fromItem (ON expression | USING nameList)
  ;
joinKind: (INNER | (LEFT | RIGHT | FULL) OUTER?)? JOIN;
fromItem
  : (tableCall | objectName | subquery | toStream | PATTERN '(' pattern ')')
    (alias nameList? sample? window? | sample? (window (alias nameList?)?)?)
  | '(' joined ')' (alias nameList?)?
  ;
sample: TABLESAMPLE identifier open percent=expression ')' (REPEATABLE open seed=expression ')')?;
tableCall: LATERAL? calledName open expressionList? ')';

// Patterns. Links are listed flat, and parser/patterns.cpp refuses the mixtures that mean nothing.

pattern: patternChain (within patternKeys? | patternKeys within?)?;
patternChain: patternStep (links+=('->' | ',') patternStep)*;
patternStep: EVERY? patternOperand (links+=(AND | OR) patternOperand)*;
patternOperand: (patternEvent | NOT patternEvent (FOR patternDuration)? | '(' patternChain ')') repetition?;
patternEvent: (identifier '=')? objectName eventFilter*;
eventFilter: '[' expression ']';
repetition: '*' | '+' | '?' | '<' (least=NUMBER (':' most=NUMBER?)? | ':' most=NUMBER) '>';
within: WITHIN patternDuration;
patternKeys: PARTITION BY expressionList;
// Not an expression, which would take the -> or the AND after it.
patternDuration: operand (units+=TIME_UNIT (amounts+=NUMBER units+=TIME_UNIT)*)?;

// Siddhi's statements

defineStream: DEFINE STREAM objectName '(' parameter (',' parameter)* ')';
siddhiPartition: PARTITION WITH '(' partitionKey (',' partitionKey)* ')' BEGIN siddhiQuery (';' siddhiQuery)* ';'? END;
partitionKey: expression OF objectName;
siddhiQuery
  : (PATTERN_FROM patternChain within? | FROM handledStream (joinKind handledStream (ON on=expression)?)?)
    (SELECT siddhiItem (',' siddhiItem)* (GROUP BY expressionList)? (HAVING having=expression)? orderBy? limit? offset?)?
    INSERT (CURRENT? EVENTS)? INTO objectName
  ;
handledStream
  : objectName ('#'? before+=eventFilter)* (windowHandler ('#'? after+=eventFilter)*)? (AS identifier)? UNIDIRECTIONAL?
  ;
windowHandler: '#' WINDOW '.' IDENTIFIER '(' (patternDuration (',' patternDuration)*)? ')';
siddhiItem: star | expression (AS label)?;

// Windows over streams

window: '[' (PARTITION BY expressionList)? windowSize windowOption* where? ']';
windowSize
  : NOW
  | (ROWS | RANGE) UNBOUNDED PRECEDING?
  | ROWS count=expression (PRECEDING | RECENT | SLIDE step=expression)?
  | RANGE length=duration (PRECEDING | RECENT | SLIDE slide=duration)?  // RECENT, to explain why not
  | TUMBLE period
  | SESSION length=duration
  ;
windowOption: OFFSET duration | TIME ZONE STRING | FILL | APPROXIMATE expression;
ksqlWindow
  : WINDOW ( TUMBLING '(' SIZE length=duration ')'
           | HOPPING '(' SIZE length=duration ',' ADVANCE BY slide=duration ')'
           | SESSION '(' length=duration ')'
           )
  ;
duration: expression TIME_UNIT?;
period: expression (TIME_UNIT | ROW | ROWS)?;

// Windows of functions

over: OVER (identifier | windowSpec);
windowClause: WINDOW namedWindow (',' namedWindow)*;
namedWindow: identifier AS windowSpec;
windowSpec: '(' identifier? (PARTITION BY expressionList)? orderBy? frame? ')';
frame: (ROWS | RANGE | GROUPS) (BETWEEN frameBound AND)? frameBound;
frameBound: CURRENT ROW | (UNBOUNDED | duration) (PRECEDING | FOLLOWING);

// Expressions. Operators are listed flat, and parser/operators.cpp groups them by PostgreSQL's precedence.
// That includes pairing BETWEEN with its AND, and LIKE with its ESCAPE.

expression: operand operation*;
expressionList: expression (',' expression)*;
operand: prefixes+=(NOT | '+' | '-' | '~')* primary subscript? ('::' typeName)* collation?;
subscript: '[' expression ']';
collation: COLLATE (identifier '.')? (identifier | DEFAULT);
operation
  : (AND | OR | ESCAPE | AT TIME ZONE | NOT? (LIKE | ILIKE | BETWEEN)) operand
  | (symbol | OPERATOR_ '(' (identifier '.')? symbol ')') (operand | (ANY | SOME | ALL) (subquery | '(' expression ')'))
  | IS NOT? (NULL_ | TRUE_ | FALSE_ | UNKNOWN | DISTINCT FROM operand)
  | ISNULL
  | NOTNULL
  | NOT? IN (subquery | '(' expressionList ')')
  ;
symbol: '+' | '-' | '*' | '/' | '%' | '^' | '~' | '#' | '=' | '<' | '>' | INEQUALITY | '->' | OPERATOR | NEGATED_MATCH;

primary
  : literal
  | '(' expressionList ')' ('.' field=identifier)?
  | subquery
  | array
  | EXISTS open query ')'
  | caseExpression
  | cast
  | specialCall
  | typedLiteral
  | call
  | column
  | eventColumn
  ;
literal: NUMBER | STRING | PARAMETER | NULL_ | TRUE_ | FALSE_;
typedLiteral: INTERVAL (STRING | NUMBER) TIME_UNIT | typeName STRING;
column: identifier ('.' identifier ('.' identifier ('.' identifier)?)?)?;
eventColumn
  : step=identifier '[' ((NUMBER | LAST ('-' NUMBER)?) ']' '.' name=identifier | '*' ']' ('.' name=identifier)?)
  ;
array: ARRAY ('[' expressionList? ']' | subquery);
caseExpression: CASE subject=expression? when+ (ELSE otherwise=expression)? END;
when: WHEN condition=expression THEN result=expression;
cast: (CAST | TRY_CAST) open expression AS typeName ')';
call
  : calledName open (star | (ALL | DISTINCT)? expressionList orderBy?)? ')' withinGroup? (FILTER '(' where ')')? over?
  ;
withinGroup: WITHIN GROUP '(' orderBy ')';
specialCall
  : EXTRACT '(' (identifier | STRING) FROM subject=expression ')'
  | POSITION open part=expression POSITION_IN subject=expression ')'
  | SUBSTRING open subject=expression
    (FROM first=expression (FOR count=expression)? | FOR count=expression (FROM first=expression)? | ',' expressionList) ')'
  | TRIM open (BOTH | LEADING | TRAILING)? (FROM expressionList | part=expression ((FROM | ',') expressionList)?) ')'
  | CURRENT_SCHEMA ('(' ')')?
  | (CURRENT_DATE | CURRENT_TIMESTAMP | LOCALTIMESTAMP | CURRENT_USER | SESSION_USER)
  ;

typeName
  : (DOUBLE PRECISION | CHARACTER VARYING | (schema=identifier '.')? name=identifier)
    ('(' NUMBER (',' NUMBER)? ')')? ((WITH | WITHOUT) TIME ZONE)? arrayBounds*
  ;
arrayBounds: '[' NUMBER? ']';

// Names

open: '(' | QUERY_OPEN;
objectName: identifier ('.' identifier ('.' identifier)?)?;
nameList: '(' identifier (',' identifier)* ')';
alias: AS label | plainWord | specialFunctionWord;
calledName: (identifier '.' (identifier '.')?)? functionName;
functionName: plainWord | LEFT | RIGHT;
identifier: plainWord | specialFunctionWord | clauseWord;
label: identifier | reservedWord;

// A name anywhere.
plainWord
  : IDENTIFIER | QUOTED_IDENTIFIER | TIME_UNIT | ABORT | ACCUMULATING | ADD | ADVANCE | AFTER | ALLOW | ALTER
  | ANALYZE | APPROXIMATE | ASENSITIVE | AT | AUTHORIZATION | BACKUP | BEGIN | BY | CASCADE | CHARACTER
  | CHARACTERISTICS | CHECKPOINT | CLOSE | COLLATE | COLUMN | COMMENT | COMMIT | COMMITTED | CONFLICT | COPY
  | CURRENT | CURSOR | DATA | DEALLOCATE | DECLARE | DEFERRABLE | DEFINE | DELETE | DESCRIBE | DISCARD | DISCARDING
  | DO | DOUBLE | DROP | ENV | EVENTS | EVERY | EXCLUDING | EXPLAIN | FILL | FILTER | FIRST | FOLLOWING | FORCE
  | FORWARD | FUNCTION | GRANT | GROUPS | HOLD | HOPPING | IF | INCLUDING | INDEX | INSENSITIVE | INSERT | INTERVAL
  | ISOLATION | KEY | LAST | LATENESS | LEVEL | LOCAL | MATERIALIZED | METADATA | MOVE | NAMES | NEXT | NO | NOTHING
  | NOW | NULLS | OF | ONLY | OPERATOR_ | PARTITION | PAUSE | PLAN | PLANS | PRECEDING | PRECISION | PREPARE
  | PRIVILEGES | RANGE | READ | RECENT | RELEASE | RENAME | REPEATABLE | REPLACE | RESET | RESTRICT | RESUME
  | RETRACTING | RETURN | RETURNS | REVOKE | ROLE | ROLLBACK | ROW | ROWS | SAVEPOINT | SCHEMA | SCROLL | SEQUENCES
  | SERIALIZABLE | SESSION | SET | SHOW | SINK | SINKS | SIZE | SLIDE | START | STDIN | STDOUT | STREAM | STREAMS
  | SUBSCRIBE | SYSTEM | TABLES | TEMP | TEMPORARY | TIME | TRANSACTION | TRUNCATE | TUMBLE | TUMBLING | TYPE
  | UNBOUNDED | UNCOMMITTED | UNIDIRECTIONAL | UNKNOWN | UNLISTEN | UNTIL | UPDATE | USER | VALUES | VARYING | VIEW
  | VIEWS | WATERMARK | WITHIN | WITHOUT | WORK | WRITE | ZONE
  ;

// A name, but a call of it has a syntax of its own.
specialFunctionWord
  : EXISTS | EXTRACT | PATTERN | POSITION | SUBSTRING | TRIM | TRY_CAST
  ;

// A name, but an alias only after AS.
clauseWord
  : CROSS | EMIT | ESCAPE | FULL | INNER | JOIN | LEFT | NATURAL | OFFSET | OUTER | OVER | QUALIFY | RIGHT
  | TABLESAMPLE | WINDOW
  ;

// A name only after AS or a dot.
reservedWord
  : ALL | AND | ANY | ARRAY | AS | ASC | BETWEEN | BOTH | CASE | CAST | CHECK | CONSTRAINT | CREATE
  | CURRENT_DATE | CURRENT_SCHEMA | CURRENT_TIMESTAMP | CURRENT_USER | DEFAULT | DESC | DISTINCT | DSTREAM
  | ELSE | END | EXCEPT | FALSE_ | FETCH | FOR | FOREIGN | FROM | GROUP | HAVING | ILIKE | IN | INTERSECT
  | INTO | IS | ISNULL | ISTREAM | LATERAL | LEADING | LIKE | LIMIT | LOCALTIMESTAMP | NOT | NOTNULL
  | NULL_ | ON | OR | ORDER | PRIMARY | REFERENCES | RETURNING | RSTREAM | SELECT | SESSION_USER | SOME
  | SYMMETRIC | TABLE | THEN | TO | TRAILING | TRUE_ | UNION | UNIQUE | USING | WHEN | WHERE | WITH
  ;
