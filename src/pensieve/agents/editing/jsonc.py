"""Edits JSON that may have comments and trailing commas, by replacing spans of its text.

Comments and trailing commas are first blanked with spaces. What is left is plain JSON with the same
offsets, so `json` does the parsing. `delete` is the exact reverse of `append`.
"""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple, NoReturn

from pensieve.agents.editing.paragraphs import newline_of

Keys = Sequence[str | int]

STRING = r'"[^"\\\n]*(?:\\.[^"\\\n]*)*"'
COMMENT = r"//[^\r\n]*|/\*[\s\S]*?\*/"
_COMMENTS = re.compile(rf"{STRING}|(?P<blank>{COMMENT})")
_LAST_COMMAS = re.compile(rf"{STRING}|[\[{{]\s*,|(?P<blank>,)(?=\s*[\]}}])")
_COMMENTS_ON_LINE = re.compile(rf"(?:[ \t]*(?:{COMMENT}))*")
_LEAD = re.compile(r"(\r?\n)?[ \t]*\Z")
_INDENT = re.compile(r'^[ \t]+(?=")', re.MULTILINE)
_TOKEN = re.compile(r"[^\s:]")


class _Member(NamedTuple):
    key: str | int
    start: int
    value_start: int
    end: int
    comma: int | None


def _refuse(word: str) -> NoReturn:
    raise ValueError(f"{word} is not JSON")


def _blanked(pattern: re.Pattern[str], text: str) -> str:
    return pattern.sub(lambda m: re.sub(r"[^\r\n]", " ", m[0]) if m["blank"] else m[0], text)


def is_blank(text: str) -> bool:
    return not text.lstrip().startswith("{") and not _blanked(_COMMENTS, text).strip()


class Document:
    """Raises `ValueError` for a text that is not one JSON object. An edit gives the new text."""

    def __init__(self, text: str) -> None:
        self.text = self._bare = self._plain = text
        try:
            self.value = json.loads(text, parse_constant=_refuse)
        except json.JSONDecodeError:
            self._bare = _blanked(_COMMENTS, text)
            self._plain = _blanked(_LAST_COMMAS, self._bare)
            self.value = json.loads(self._plain, parse_constant=_refuse)
        if not isinstance(self.value, dict):
            raise ValueError("it is not a JSON object")

    def span(self, keys: Keys) -> tuple[int, int]:
        if not keys:
            return self._next(0), len(self._plain.rstrip())
        _, member = self._find(keys)
        return member.value_start, member.end

    def source(self, keys: Keys) -> str:
        return self.text[slice(*self.span(keys))]

    def with_source(self, keys: Keys, source: str) -> str:
        start, end = self.span(keys)
        return self.text[:start] + source + self.text[end:]

    def replace(self, keys: Keys, value: object) -> str:
        indent = self._indent_at(self.span(keys)[0]) if "\n" in self.source(keys) else None
        return self.with_source(keys, self._render(None, value, indent))

    def append(self, keys: Keys, key: str | None, value: object) -> str:
        """Add a member to the object at `keys`, or with no key an item to the list there."""
        start, end = self.span(keys)
        if not (members := self._members(start)):
            return self._fill(start, end - 1, key, value)
        text, last = self.text, members[-1]
        at = last.end if last.comma is None else last.comma + 1
        if self._lead(last.start)[1]:
            indent = self._indent_at(last.start)
            added = newline_of(text) + indent + self._render(key, value, indent)
            at = self._past_comments(at)
        else:
            added = " " * ('": ' in text) + self._render(key, value, None)
        if last.comma is None:
            return f"{text[: last.end]},{text[last.end : at]}{added}{text[at:]}"
        return f"{text[:at]}{added},{text[at:]}"

    def delete(self, keys: Keys) -> str:
        members, member = self._find(keys)
        text, lead = self.text, self._lead(member.start)
        start, end, kept = member.start - len(lead[0]), member.end, ""
        if member.comma is not None:
            kept, end = text[end : member.comma], member.comma + 1
        # What shares the line stays on it: the line above may end in a comment.
        rest = (kept + text[end:]).partition("\n")[0].strip()
        if lead[1] and rest and (rest[0] not in "]}," or self._ends_line_comment(start)):
            start = member.start
        before = text[:start]
        if member.comma is None and len(members) > 1 and (comma := members[-2].comma):
            before = before[:comma] + before[comma + 1 :]
        return before + kept + text[end:]

    def _ends_line_comment(self, at: int) -> bool:
        found = (m for m in _COMMENTS.finditer(self.text, 0, at) if m.end() == at)
        return any(match[0].startswith("//") for match in found)

    def _fill(self, start: int, close: int, key: str | None, value: object) -> str:
        text, outer = self.text, self._indent_at(start)
        newline, indent = newline_of(text), outer + self._unit()
        added = newline + indent + self._render(key, value, indent)
        if text[start + 1 : close].strip():
            at = self._past_comments(start + 1)
            return text[:at] + added + text[at:]
        is_minified = self.value and "\n" not in self.source(())
        inner = self._render(key, value, None) if is_minified else added + newline + outer
        return text[: start + 1] + inner + text[close:]

    def _render(self, key: str | None, value: object, indent: str | None) -> str:
        """With no indent it takes one line."""
        gap = " " * (indent is not None or '": ' in self.text)
        unit, comma = (None, f",{gap}") if indent is None else (self._unit(), ",")
        text = json.dumps(value, indent=unit, separators=(comma, f":{gap}"), ensure_ascii=False)
        name = "" if key is None else f"{json.dumps(key)}:{gap}"
        return name + text.replace("\n", newline_of(self.text) + (indent or ""))

    def _unit(self) -> str:
        found = _INDENT.search(self._bare)
        return found[0] if found and self.text[found.start() : found.end()].isspace() else "  "

    def _lead(self, at: int) -> tuple[str, str | None]:
        """Return the space before a place, back to its line's break if it starts the line."""
        match = _LEAD.search(self.text, max(at - 500, 0), at)
        return (match[0], match[1]) if match else ("", None)

    def _indent_at(self, at: int) -> str:
        line = self.text[self.text.rfind("\n", 0, at) + 1 : at]
        return line[: len(line) - len(line.lstrip(" \t"))]

    def _past_comments(self, at: int) -> int:
        match = _COMMENTS_ON_LINE.match(self.text, at)
        return match.end() if match else at

    def _next(self, at: int) -> int:
        match = _TOKEN.search(self._bare, at)
        return match.start() if match else len(self._bare)

    def _find(self, keys: Keys) -> tuple[list[_Member], _Member]:
        members = self._members(self.span(keys[:-1])[0])
        # Of two members with one name, every agent reads the last.
        return members, next(each for each in reversed(members) if each.key == keys[-1])

    def _members(self, opening: int) -> list[_Member]:
        decode = json.JSONDecoder().raw_decode
        members: list[_Member] = []
        at = self._next(opening + 1)
        while self._bare[at] not in "]}":
            key: Any = len(members)
            start = at
            if self._bare[opening] == "{":
                key, after_key = decode(self._plain, at)
                at = self._next(after_key)
            _, end = decode(self._plain, at)
            after = self._next(end)
            comma = after if self._bare[after] == "," else None
            members.append(_Member(key, start, at, end, comma))
            at = after if comma is None else self._next(after + 1)
        return members
