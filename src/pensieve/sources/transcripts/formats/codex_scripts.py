"""Finds the tool calls in the JavaScript that Codex's newer models write, without running it.

    const plan = [{step: "Test", status: 'pending'}];
    await tools.update_plan({plan});

gives `("update_plan", {"plan": [{"step": "Test", "status": "pending"}]})`. Only literals, and
names bound to literals, can be read. Anything computed is None.
"""

import re
from collections.abc import Iterator
from typing import Any

_TOKEN = re.compile(
    r"""//[^\n]*+|/\*.*?(?:\*/|\Z)
    |("(?:[^"\\\n]++|\\.)*+"?|'(?:[^'\\\n]++|\\.)*+'?|`(?:[^`\\]++|\\.)*+`?|[\w$]++|\S)""",
    re.DOTALL | re.VERBOSE,
)
_ESCAPE = re.compile(r"\\(?:u\{(\w{1,5})\}|u(\w{4})|x(\w{2})|(.))", re.DOTALL)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "v": "\v", "\n": ""}
_OPENERS, _CLOSERS = frozenset("([{"), frozenset(")]}")
_ENDS = frozenset(",;") | _CLOSERS
_OPERATORS = frozenset("+-*/%.?|&([")
_MOST_LEVELS, _STEPS_A_TOKEN = 20, 50


def tool_calls(source: str) -> Iterator[tuple[str, Any]]:
    tokens = [token for token in _TOKEN.findall(source) if token]
    script = _Script(tokens)
    for at, token in enumerate(tokens):
        if token in ("const", "let", "var") and script.token(at + 2) == "=":
            script.bind(tokens[at + 1], at + 3)
        elif token == "tools" and (script.token(at + 1), script.token(at + 3)) == (".", "("):
            yield tokens[at + 2], script.value(at + 4)[0]


class _Script:
    def __init__(self, tokens: list[str]) -> None:
        self._tokens = tokens
        self._names: dict[str, tuple[Any, int]] = {}
        # Brackets left open have the rest read many times, and `a = [a, a]` doubles a value.
        self._steps_left = _STEPS_A_TOKEN * len(tokens)

    def bind(self, name: str, at: int) -> None:
        before = self._steps_left
        self._names[name] = self.value(at)[0], before - self._steps_left

    def token(self, at: int) -> str:
        return self._tokens[at] if at < len(self._tokens) else ")"

    def value(self, at: int, level: int = 0) -> tuple[Any, int]:
        """Return the value that starts here, and where it ends."""
        token, end = self.token(at), at + 1
        value: Any
        if token in _ENDS or token == "(" or level > _MOST_LEVELS or self._steps_left < 0:
            return None, at
        self._steps_left -= 1
        if token in _OPENERS:
            value, end = self._collection(at, level + 1)
        elif token[0] in "\"'`":
            value = _string(token)
        else:
            # Numbers stay text: the only ones needed are ids.
            value, steps = (token, 0) if token.isdecimal() else self._names.get(token, (None, 0))
            self._steps_left -= steps
        return (None if self.token(end) in _OPERATORS else value), end

    def _collection(self, at: int, level: int) -> tuple[Any, int]:
        is_object = self.token(at) == "{"
        entries = []
        at += 1
        while (key := self.token(at)) not in _CLOSERS:
            value, at = self.value(at + 2 if self.token(at + 1) == ":" else at, level)
            entries.append((key.strip("\"'"), value))
            at = self._end_of_entry(at)
            at += self.token(at) not in _CLOSERS
        return (dict(entries) if is_object else [value for _, value in entries]), at + 1

    def _end_of_entry(self, at: int) -> int:
        depth = 0
        while at < len(self._tokens) and (depth or self._tokens[at] not in _ENDS):
            depth += (self._tokens[at] in _OPENERS) - (self._tokens[at] in _CLOSERS)
            at, self._steps_left = at + 1, self._steps_left - 1
        return at


def _string(token: str) -> str | None:
    if token[0] == "`" and "${" in _ESCAPE.sub("", token):
        return None
    try:
        text = _ESCAPE.sub(_unescape, token[1:-1])
    except ValueError:
        return None
    # Joins the halves of a character that was escaped as two.
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _unescape(escape: re.Match[str]) -> str:
    digits = escape[1] or escape[2] or escape[3]
    return chr(int(digits, 16)) if digits else _ESCAPED.get(escape[4], escape[4])
