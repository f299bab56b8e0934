"""Makes some changes again on a file as it is today, whatever has happened around them."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from pensieve.threads.edits import UNKNOWN, Edit
from pensieve.threads.lines import plain_lines, weight_of
from pensieve.threads.lost.changes import Change
from pensieve.threads.lost.hunks import MASK, Stretch, lines_of, matcher

_DRIFT = 20
"""How many lines may have been put among those of one change."""


class Draft:
    """Lines keep their own endings, so that only those that a change touches differ."""

    def __init__(self, text: str | None) -> None:
        self.lines = re.findall(r"[^\n]*\n|[^\n]+", text or "")
        self.is_exact = True
        """Each change found the very lines that it was made among."""

    def redo(self, changes: Sequence[Change]) -> str:
        wholes = [at for at, each in enumerate(changes) if each.by.edit.kind == "write"]
        if wholes and not self.lines:
            edit = changes[wholes[-1]].by.edit
            self.lines = re.findall(r"[^\n]*\n|[^\n]+", edit.new)
            changes = [each for each in changes[wholes[-1] :] if each.by.edit is not edit]
        for change in changes:
            self._make(change)
        text = "".join(self.lines)
        self.is_exact &= UNKNOWN not in text
        return text.replace(UNKNOWN, "$(…)")

    def _make(self, change: Change) -> None:
        edit, text = change.by.edit, "".join(self.lines)
        ending = "\r\n" if 2 * text.count("\r\n") > len(self.lines) else "\n"
        old, new = (re.sub(r"\r?\n", ending, each) for each in (edit.old, edit.new))
        if edit.kind == "replace" and not edit.diff and old and old in text:
            text = text.replace(old, new, -1 if edit.is_everywhere else 1)
            self.lines = re.findall(r"[^\n]*\n|[^\n]+", text)
            return
        stretch = self._beside(change.stretch) if change.is_new_file else change.stretch
        ends_bare = bool(text) and not text.endswith("\n")
        if ends_bare:
            self.lines[-1] += ending
        self._apply(stretch, edit, ending)
        if self.lines and (ends_bare if stretch.ends_bare is None else stretch.ends_bare):
            self.lines[-1] = self.lines[-1].removesuffix("\n").removesuffix(ending[:-1])

    def _beside(self, stretch: Stretch) -> Stretch:
        """Another file has its name now, and keeps all its lines."""
        ours, theirs, rows = stretch.side("+"), lines_of("".join(self.lines)), []
        for kind, a, b, c, d in matcher(plain_lines(theirs), plain_lines(ours)).get_opcodes():
            rows += [f" {line}" for line in theirs[a:b]]
            rows += [f"+{line}" for line in ours[c:d] if kind != "equal"]
        self.is_exact &= not theirs
        return Stretch(rows, 1, stretch.ends_bare)

    def _apply(self, stretch: Stretch, edit: Edit, ending: str) -> None:
        today, old = lines_of("".join(self.lines)), stretch.side(" -")
        places = _places(_unmasked(old, today), today, stretch.line)
        spread = max(places.values(), default=0) - min(places.values(), default=1) + 1
        self.is_exact &= len(places) == spread == len(old)
        at = min(places.values(), default=len(today))
        indents = {_indent(old[n]): _indent(today[place]) for n, place in places.items()}
        # Claude Code's diff has two spaces for each tab of indentation.
        written = {_spaced(line): line for line in lines_of(edit.new)}
        lines, number = self.lines[:at], 0
        for sign, text in ((row[0], row[1:]) for row in stretch.rows):
            if sign == "+":
                indent = _indent(text)
                tabbed = indents.get(indent, "")
                like_its_neighbour = tabbed + text[len(indent) :] if "\t" in tabbed else text
                lines.append(written.get(text, like_its_neighbour) + ending)
                continue
            if (place := places.get(number)) is not None:
                lines += self.lines[at : place + (sign == " ")]
                at = place + 1
            number += 1
        self.lines = lines + self.lines[at:]


def _indent(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))]


def _spaced(line: str) -> str:
    rest = line.lstrip("\t")
    return "  " * (len(line) - len(rest)) + rest


def _unmasked(old: Iterable[str], today: Sequence[str]) -> list[str]:
    def real(line: str) -> str:
        start, *_, end = MASK.split(line.strip())
        fits = (s for s in today if s.strip().startswith(start) and s.rstrip().endswith(end))
        return next(fits, line) if start or end else line

    return [real(line) if MASK.search(line) else line for line in old]


def _places(old: Sequence[str], today: Sequence[str], line: int) -> dict[int, int]:
    """Return where each old line is today. Lines vote for a start by how rare they are."""
    sought, keys = plain_lines(old), plain_lines(today)
    where: dict[bytes, list[int]] = {key: [] for key in sought}
    for at, key in enumerate(keys):
        if key in where:
            where[key].append(at)
    votes: Counter[int] = Counter()
    for number, key in enumerate(sought):
        for at in where[key] if key or not any(sought) else ():
            votes[at - number] += 1 + weight_of(key) * 10 // len(where[key])
    if not votes:
        return {}
    whole = [start for start in votes if start >= 0 and keys[start : start + len(old)] == sought]
    start = max(whole or votes, key=lambda each: (votes[each], -abs(each + 1 - line)))
    if whole:
        return {number: start + number for number in range(len(old))}
    first = max(start - _DRIFT, 0)
    near = keys[first : max(start, 0) + len(old) + _DRIFT]
    blocks = matcher(sought, near).get_matching_blocks()
    telling = (each for each in blocks if any(map(weight_of, sought[each.a : each.a + each.size])))
    return {a + n: first + b + n for a, b, size in telling for n in range(size)}
