"""Finds the lines that define a name, in each language.

These are regular expressions, not parsers: a parser costs more than all the rest of indexing, and
ranking survives the odd miss. Every pattern starts after a line's indentation and has one group,
the name. Repeats are possessive or bounded, so that no input takes more than linear time.
"""

import re
from functools import cache

from pensieve.search.items import Definition, Standing

type_, function, mention = Standing.TYPE, Standing.FUNCTION, Standing.MENTION
Rules = list[tuple[Standing, str]]

NAME = r"([^\W\d]\w{0,199}+)"
_SCRIPT_NAME = r"((?:[^\W\d]|\$)[\w$]{0,199}+)"
_DASHED = r"([^\W\d][\w-]{0,199}+)"
_QUALIFIER = r"(?:\w{1,80}+(?:\.|::?)){0,8}"
_GENERICS = r"(?:<[^(){};\n]{0,200}>[ \t]*+)?"
_ARGUMENTS = r"\((?:[^(){};]{1,300}+|\([^();]{0,200}+\)|\{[^{}]{0,300}+\}){0,24}+\)"
_MARGIN = r"(?<=\n)"
_NOT_A_STATEMENT = (
    r"(?!(?:if|else|for|foreach|while|do|switch|case|catch|try|return|throw|new|await|yield|using"
    r"|lock|function|with|goto|delete|sizeof|assert|typedef)\b|synchronized ?\()"
)
_MODIFIERS = (
    r"(?:(?:public|private|protected|internal|fileprivate|static|final|abstract|sealed|open|data"
    r"|inline|override|partial|readonly|async|suspend|export|default|declare|unsafe|extern|virtual"
    r"|implicit|lazy|mutating|nonisolated|convenience|operator|infix|value|annotation|inner|actual"
    r"|expect|external|tailrec|typedef|base|case|@\w{1,80}+)(?:\[\w{1,80}+\])? ++){0,6}"
)
_RETURN_TYPE = r"(?=[^\W\d]|@)[\w:<>,\[\]*&.?~@ \t]{1,160}?(?<=[ \t*&:~])"

_C_FUNCTIONS: Rules = [
    (
        function,
        rf"{_NOT_A_STATEMENT}{_GENERICS}(?:{_RETURN_TYPE})?{NAME}{_GENERICS}[ \t]*+{_ARGUMENTS}"
        r"(?:\s{0,80}+:[^;{}]{1,400}+\{|(?:[^;{}()=]{1,160}+|\([^()]{0,80}+\)){0,4}+(?:\{|=>))",
    ),
    (mention, rf"{_NOT_A_STATEMENT}{_RETURN_TYPE}(?<![:,]){NAME}{_ARGUMENTS}[\w ,=]{{0,80}}+;"),
]
_C: Rules = [
    (
        type_,
        r"(?:template ?<[^{};\n]{0,200}> ?)?(?:typedef )?(?:enum class|struct|class|union|enum"
        rf"|concept) ++(?:(?:[A-Z_]{{2,40}}+|__attribute__ ?\(\([^()]{{0,80}}+\)\)) ++(?=\w))?"
        rf"{NAME}"
        r"(?=(?:<[^;{}]{0,200}>)?(?: final)?\s{0,80}+(?:\{|=|:(?!:)))",
    ),
    (function, rf"#[ \t]*+define[ \t]++{NAME}"),
    (type_, rf"{_MARGIN}\}} ?{NAME};"),
    (mention, rf"typedef [^;{{}}(\n]{{1,160}}?(?:\( ?\* ?|[ *]){NAME}(?=[;)])"),
    (mention, rf"using {NAME} ?="),
    (
        mention,
        r"(k[A-Z]\w{0,199}+|[A-Z][A-Z0-9]*+_\w{1,199}+)(?= ?(?:= ?[\w(]|,[ \t]*+(?:/[*/]|\n)))",
    ),
    (
        mention,
        rf"(?:{_MARGIN}|static |inline )const(?:expr)? {_RETURN_TYPE}{NAME}(?=(?:\[\w*+\])? =)",
    ),
    (type_, rf"@(?:interface|implementation|protocol) ++{NAME}"),
    (function, rf"{_MARGIN}[-+] ?\([^()\n]{{1,80}}+\) ?{NAME}"),
    *_C_FUNCTIONS,
]
_CLASSES: Rules = [
    (
        type_,
        rf"{_MODIFIERS}(?:enum class|fun interface|record struct|record class|class(?! func| var)"
        r"|@?interface|enum|record|struct|trait|object|protocol|actor|mixin|typealias|contract"
        rf"|library) ++{NAME}",
    ),
]
_JAVA: Rules = [
    *_CLASSES,
    *_C_FUNCTIONS,
    (mention, rf"(?=public|private|protected|static|const){_RETURN_TYPE}{NAME} ?(?:=|\{{ ?get)"),
]
_KEYWORD_FUNCTIONS: Rules = [
    *_CLASSES,
    (
        function,
        rf"{_MODIFIERS}(?:class )?(?:fun|func|def|function|modifier|event) ++{_GENERICS}"
        rf"(?:\w{{1,80}}+{_GENERICS}\??\.)?{NAME}",
    ),
    (mention, rf"{_MODIFIERS}(?:extension|type|const val) ++{NAME}"),
    (mention, rf"{_MARGIN}{_MODIFIERS}(?:val|var|let) ++{NAME}"),
]
_JAVASCRIPT: Rules = [
    (type_, rf"{_MODIFIERS}(?:class|interface|(?:const )?enum|namespace) ++{_SCRIPT_NAME}"),
    (type_, rf"{_MODIFIERS}type ++{_SCRIPT_NAME}(?= ?[=<])"),
    (function, rf"(?:module\.exports = )?{_MODIFIERS}function[ *]++{_SCRIPT_NAME}"),
    (
        function,
        rf"{_MODIFIERS}(?:(?:const|let|var) ++)?{_QUALIFIER}{_SCRIPT_NAME}"
        rf" ?(?::[^=\n]{{1,120}}+=|[=:]) ?"
        rf"(?:async ?)?(?:function\b|{_GENERICS}(?:{_ARGUMENTS}|\w{{1,80}}+)"
        r"(?::[^=;\n]{1,120}+)? ?=>)",
    ),
    (function, rf"export (?:const|let|var) ++{_SCRIPT_NAME}"),
    (mention, rf"{_MARGIN}(?:const|let|var) ++{_SCRIPT_NAME}(?! ?= ?require\()"),
    (
        function,
        rf"{_NOT_A_STATEMENT}{_MODIFIERS}(?:[gs]et )?[*#$]?{NAME}{_GENERICS} ?{_ARGUMENTS}"
        r"(?::[^;{\n]{1,160}+)? ?\{",
    ),
]
_RUST_MODIFIERS = (
    r"(?:(?:pub(?:\([\w: ]{1,80}+\))?|async|unsafe|default|extern(?: \"\w+\")?) ++){0,4}"
)
_FUNCTIONAL: Rules = [
    (type_, rf"(?:data|newtype|type|class|module(?: type)?|exception) ++(?:'\w ++)?{NAME}"),
    (function, rf"{_MARGIN}{NAME}'? ::? "),
    (
        function,
        rf"(?<![ \t]{{5}})(?:let|and|member) ++(?:(?:rec|inline|private) )*+(?:\w+\.)?{NAME}",
    ),
    (mention, rf"val ++{NAME}"),
]
_SCHEMAS: Rules = [
    (type_, rf"(?:message|service|enum|type|input|interface|union|struct|model|scalar) ++{NAME}"),
    (function, rf"(?:rpc|query|mutation|fragment) ++{NAME}"),
]

_RULES: dict[str, Rules] = {
    "python": [
        (function, rf"(?:async )?c?p?def {NAME}"),
        (type_, rf"class {NAME}(?=[(:\[])"),
        (mention, rf"{_MARGIN}(?:type )?{NAME}(?: ?= |: [^=\n]{{1,120}}+= )"),
    ],
    "go": [
        (function, rf"func (?:\([^()\n]{{1,200}}+\) )?{NAME}"),
        (type_, rf"type {NAME}"),
        (type_, rf"(?<=\n\t){NAME} ++(?:struct|interface) ?\{{"),
        (mention, rf"{_MARGIN}(?:var|const) {NAME}"),
        (mention, r"(?<=\n\t)([A-Z]\w{0,199}+)(?: ++[\w.]{1,80}+)? ++= "),
    ],
    "rust": [
        (function, rf"{_RUST_MODIFIERS}(?:const )?(?:unsafe )?fn {NAME}"),
        (type_, rf"{_RUST_MODIFIERS}(?:struct|enum|trait|union) {NAME}"),
        (function, rf"macro_rules! {NAME}"),
        (mention, rf"{_RUST_MODIFIERS}(?:type|const|static(?: mut)?) {NAME}"),
    ],
    "ruby": [
        (function, rf"(?:private )?def (?:self\.)?{NAME}"),
        (type_, rf"(?:class|struct) {_QUALIFIER}{NAME}"),
        (mention, rf"module {_QUALIFIER}{NAME}"),
        (mention, r"([A-Z]\w{0,199}+) ++= "),
        (
            mention,
            rf"(?:attr_reader|attr_accessor|scope|define_method|alias|alias_method) :?{NAME}",
        ),
    ],
    "php": [
        *_CLASSES,
        (function, rf"{_MODIFIERS}function &?{NAME}"),
        (mention, rf"{_MODIFIERS}const {NAME}"),
    ],
    "shell": [
        (function, rf"(?i:function) {_DASHED}"),
        (function, rf"{_DASHED} ?\(\)\s{{0,80}}+[{{(]"),
    ],
    "lua": [
        (function, rf"(?:local )?function {_QUALIFIER}{NAME}"),
        (function, rf"(?:local )?{_QUALIFIER}{NAME} = function\b"),
    ],
    "perl": [(function, rf"sub {NAME}"), (type_, rf"package {_QUALIFIER}{NAME}")],
    "r": [(function, r"([\w.]{1,200}+) ?(?:<-|=) ?function\b")],
    "elixir": [
        (type_, rf"def(?:module|protocol) {_QUALIFIER}{NAME}"),
        (function, rf"def(?:macro|guard|delegate)?p? {NAME}"),
    ],
    "erlang": [
        (function, rf"{_MARGIN}{NAME}\([^\n]{{0,200}}->"),
        (type_, rf"-(?:module|record|define)\({NAME}"),
    ],
    "lisp": [(function, rf"\((?:cl-)?def[a-z*-]{{0,20}}+ ++(?:\^\S{{1,40}}+ )?\(?{_DASHED}")],
    "julia": [
        (function, rf"(?:function|macro) {_QUALIFIER}{NAME}"),
        (type_, rf"(?:(?:mutable )?struct|abstract type|module) {NAME}"),
        (function, rf"{_MARGIN}{NAME}!?{_ARGUMENTS} = "),
    ],
    "zig": [
        (function, rf"(?:(?:pub|export|inline|extern) ){{0,3}}fn {NAME}"),
        (type_, rf"(?:pub )?const {NAME} = (?:packed |extern )?(?:struct|enum|union|error)\b"),
        (mention, rf"pub (?:const|var) {NAME}"),
    ],
    "sql": [
        (
            type_,
            r"(?i:create (?:or replace )?(?:\w{1,20}+ )?(?:table|view|function|procedure|index"
            rf"|trigger|type) ++(?:if not exists )?)(?:[\w\"`]{{1,80}}+\.)?[\"`\[]?{NAME}",
        )
    ],
    "terraform": [
        (function, rf"(?:(?:resource|data) \"\w{{1,120}}+\"|module|variable|output) \"{_DASHED}")
    ],
    "make": [(mention, rf"{_MARGIN}{_DASHED}:(?!=)")],
    "markdown": [(Standing.HEADING, rf"{_MARGIN}#{{1,6}} ++([^\n]{{1,200}}+)")],
    "rst": [(Standing.HEADING, rf"{_MARGIN}(\w[^\n]{{0,200}}+)(?=\n[=~^-]{{3}})")],
    **dict.fromkeys(("c", "c++", "objective-c"), _C),
    **dict.fromkeys(("java", "c#", "dart"), _JAVA),
    **dict.fromkeys(("kotlin", "scala", "swift", "solidity"), _KEYWORD_FUNCTIONS),
    **dict.fromkeys(("javascript", "typescript", "vue", "svelte"), _JAVASCRIPT),
    **dict.fromkeys(("haskell", "ocaml", "f#", "elm"), _FUNCTIONAL),
    **dict.fromkeys(("protobuf", "graphql", "thrift", "prisma"), _SCHEMAS),
    "groovy": [*_KEYWORD_FUNCTIONS, *_C_FUNCTIONS],
}


@cache
def _compiled(language: str) -> tuple[re.Pattern[str], list[int]]:
    rules = _RULES[language]
    # A leading literal lets the engine skip from one line to the next.
    pattern = r"\n[ \t]*+(?:" + "|".join(rule for _, rule in rules) + ")"
    return re.compile(pattern), [int(standing) for standing, _ in rules]


def find_definitions(text: str, language: str) -> list[Definition]:
    """Return the names that a text defines, in order, each with the offset of its line."""
    if language not in _RULES:
        return []
    pattern, standings = _compiled(language)
    found = []
    for match in pattern.finditer("\n" + text):
        group = match.lastindex or 1
        found.append(Definition(match[group], match.start(), standings[group - 1]))
    return found
