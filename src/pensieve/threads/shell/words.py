"""Reads a POSIX command line into its steps, with their input and where their output goes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from pensieve.threads.edits import UNKNOWN

LONGEST = 2_000_000
"""In characters: of a command, and of what it may expand to."""

# What is left open runs to the end. Were it no match, each opening would be read that far in turn.
_DOCUMENT = r"""\$\(cat\s*+<<-?\s*+['"]?(?P<end>\w++).*?(?:\n[ \t]*+(?P=end)(?:\s*+\)|(?=\n))|\Z)"""
_DOUBLE = rf'"(?:[^"\\$]++|\\.|{_DOCUMENT}|\$)*+"'
_PIECE = re.compile(
    rf"""'[^']*+'|\$'(?:[^'\\]++|\\.)*+'|{_DOUBLE}|\\.|`[^`]*+`"""
    r"""|\$\((?:[^()]++|\([^()]*+\))*+\)|\$\{[^}]*+\}?|\$\w*+|[^\s;&|<>()'"\\$`]++""",
    re.DOTALL,
)
_OPERATOR = re.compile(r"&&|\|\||\d?>&[\d-]|&>>?|\d?>[>|]?|<<<|<<-?|<|[;&|()\n]")
_SPACE = re.compile(r"(?:[ \t\r]++|\\\n|#[^\n]*+)*+")
_EXPANDED = re.compile(r"""\\([$`"\\\n])|\$\{?(\w++)\}?|\$[({][^)}\n]*+[)}]?|`[^`\n]*+`""")
_QUOTED_DOCUMENT = re.compile(r""""\$\(cat\s*+<<\s*+['"](\w++)['"]\n(.*)\n\1\s*\)\"""", re.DOTALL)
_ESCAPE = re.compile(r"\\(x[0-9a-fA-F]{1,2}|0?[0-7]{1,3}|.)", re.DOTALL)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "\\": "\\", "'": "'", '"': '"'}
_ASSIGNMENT = re.compile(r"(\w+)=(.*)", re.DOTALL)
_PRELUDE = frozenset("{ } then do else if env sudo command export time".split())


@dataclass(slots=True)
class Step:
    joint: str = ""
    """What stands between it and the step before: `&&`, `|` and the like."""
    words: list[str] = field(default_factory=list)
    stdin: str | None = None
    source: str = ""
    """The file that it reads in place of that."""
    target: str = ""
    appends: bool = False
    group: int = 0
    """For a closing brace or parenthesis, how many of the steps before it are within."""

    @property
    def is_something(self) -> bool:
        return bool(self.words or self.group or self.target)


def unescaped(text: str) -> str:
    def character(found: re.Match[str]) -> str:
        if (code := found[1])[0] in "01234567" or (code[0] == "x" and code[1:]):
            return chr(int(code[1:], 16) if code[0] == "x" else int(code, 8))
        return _ESCAPED.get(code, found[0])

    return _ESCAPE.sub(character, text)


def steps_of(command: str) -> list[Step]:
    """It stops at what it cannot read, such as a quotation that is left open."""
    reader = _Reader(command)
    reader.read()
    return [step for step in reader.steps if step.is_something]


class _Reader:
    def __init__(self, text: str) -> None:
        self._text, self._at, self.steps = text, 0, [Step()]
        self._variables: dict[str, str] = {}
        self._documents: list[tuple[Step, str, str]] = []
        self._groups: list[int] = []
        self._finished = self._expanded_chars = 0

    def read(self) -> None:
        while self._skip() < len(self._text):
            if operator := _OPERATOR.match(self._text, self._at):
                self._at = operator.end()
                self._operator(operator[0])
            elif pieces := list(self._pieces()):
                self._word("".join(map(self._value, pieces)))
            else:
                self.steps.pop()
                return

    def _skip(self) -> int:
        self._at = space.end() if (space := _SPACE.match(self._text, self._at)) else self._at
        return self._at

    def _pieces(self) -> Iterator[str]:
        while piece := _PIECE.match(self._text, self._at):
            self._at = piece.end()
            yield piece[0]

    def _word(self, word: str) -> None:
        if words := self.steps[-1].words:
            words.append(word)
        elif word in ("{", "}"):
            self._bracket(word)
        elif assigned := _ASSIGNMENT.fullmatch(word):
            self._variables[assigned[1]] = assigned[2]
        elif word not in _PRELUDE:
            words.append(word)

    def _bracket(self, bracket: str) -> None:
        count = self._finished + self.steps[-1].is_something
        if bracket in "{(":
            self._groups.append(count)
        elif self._groups:
            self._begin(Step(group=count - self._groups.pop()))

    def _begin(self, step: Step) -> None:
        self._finished += self.steps[-1].is_something
        self.steps.append(step)

    def _operator(self, operator: str) -> None:
        step = self.steps[-1]
        if operator in "()":
            self._bracket(operator)
        elif operator[-1] not in "<>" and operator[-2:] not in (">|", "<-"):
            if operator == "\n":
                self._read_documents()
            if ">" not in operator and step.is_something:
                self._begin(Step(operator))
        else:
            self._skip()
            pieces = list(self._pieces())
            word = "".join(map(self._value, pieces))
            if operator in ("<<", "<<-"):
                self._documents.append((step, operator, "".join(pieces)))
            elif operator == "<<<":
                step.stdin = f"{word}\n"
            elif operator == "<":
                step.source = word
            elif operator[0] in ">1&":
                step.target, step.appends = word, operator.endswith(">>")

    def _read_documents(self) -> None:
        for step, operator, mark in self._documents:
            end = re.sub(r"""['"\\]""", "", mark)
            tabs = r"\t*" * (operator == "<<-")
            last = re.compile(rf"^{tabs}{re.escape(end)}\r?$", re.MULTILINE)
            found = last.search(self._text, self._at)
            start, stop = found.span() if found else (len(self._text), len(self._text))
            body, self._at = self._text[self._at : start], min(stop + 1, len(self._text))
            body = re.sub(r"(?m)^\t+", "", body) if tabs else body
            step.stdin = body if end != mark else self._expanded(body, keeps='"')
        self._documents = []

    def _value(self, piece: str) -> str:
        if piece[0] == "'":
            return piece[1:-1]
        if piece[:2] == "$'":
            return unescaped(piece[2:-1])
        if piece[0] == "\\":
            return piece[1:].strip("\n")
        if document := _QUOTED_DOCUMENT.fullmatch(piece):
            return document[2]
        if piece[:2] == "$(":
            return UNKNOWN
        return self._expanded(piece[1:-1] if piece[0] == '"' else piece)

    def _expanded(self, text: str, keeps: str = "") -> str:
        def value(found: re.Match[str]) -> str:
            if escaped := found[1]:
                return found[0] if escaped == keeps else escaped.strip("\n")
            # Each `a=$a$a` doubles it.
            self._expanded_chars += len(held := self._variables.get(found[2], UNKNOWN))
            return held if self._expanded_chars <= LONGEST else UNKNOWN

        return _EXPANDED.sub(value, text)
