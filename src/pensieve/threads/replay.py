"""Lines that no edit spells out: part of one was replaced, or `sed` went over it.

The edit is made again on the lines that are known to have been there, and must give the line.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial

import re2

from pensieve.threads.alignment import Text, align
from pensieve.threads.claims import Candidate, Claim, Page
from pensieve.threads.edits import Edit
from pensieve.threads.lines import plain, weight_of
from pensieve.threads.origins import Origin
from pensieve.threads.shell.words import unescaped

_UNSEEN_WEIGHT = 8
"""For a line whose earlier form git never saw, and only another edit has."""
_MOST_EDITS = 300
_IN_TEMPLATE = re.compile(r"\\g<(\d+)>|\\(\d)|\\.", re.DOTALL)


def replayed(
    page: Page, candidates: Sequence[Candidate], asked: Mapping[int, Origin]
) -> Iterator[Claim]:
    paths = {path for origin in asked.values() for path in origin.paths}
    own = sorted((c for c in candidates if c.path in paths), key=lambda each: each.edit.time)
    keys = b"".join(page.keys_of({n + near for n in asked for near in range(-8, 9)}))
    if not (suspects := [at for at, each in enumerate(own) if _may_give(each.edit, keys)]):
        return
    # Each line that was there, with the one in git that it comes from, if any.
    hunks = {id(origin.replaced): origin.replaced for origin in asked.values()}
    known = {line: line for hunk in hunks.values() for line in hunk}
    latest = max(origin.time for origin in asked.values()) + 1
    for candidate in [c for c in own[: suspects[-1] + 1] if c.edit.time < latest][-_MOST_EDITS:]:
        for before, after in list(changed_by(candidate.edit, known)):
            for line in after.split("\n"):
                if plain(line) != plain(before):
                    known.setdefault(line, known[before])
                    yield from _claims(page, candidate, line, known[before], asked)
        for hunk in candidate.edit.hunks():
            known |= {line: "" for line in hunk.after if line not in known}


def _may_give(edit: Edit, keys: bytes) -> bool:
    if edit.kind == "replace":
        ends = (edit.new.partition("\n")[0], edit.new.rpartition("\n")[2])
        return not edit.diff and any(plain(each) in keys for each in ends if each or not edit.new)
    return edit.kind == "substitute"


def changed_by(edit: Edit, lines: Iterable[str]) -> Iterator[tuple[str, str]]:
    change: Callable[[str], str] | None = None
    if edit.kind == "substitute":
        with suppress(re2.error):
            change = substitution(edit)
    elif edit.kind == "replace" and edit.old and not edit.diff:
        change = partial(_replace_part, edit)
        first, last = edit.old.partition("\n")[0], edit.old.rpartition("\n")[2]
        first, last = (each if each.strip() else "\n" for each in (first, last))
        lines = [line for line in lines if first in line or last in line]
    # A template may name a group that there is not, and a line of git's may not be UTF-8.
    with suppress(re2.error, IndexError, ValueError):
        for line in lines if change else ():
            if change and (after := change(line)) != line:
                yield line, after


def substitution(edit: Edit) -> Callable[[str], str]:
    """RE2 would garble what is not ASCII in a template, so that is filled in here."""
    options = re2.Options()
    options.log_errors = False
    pattern = re2.compile(edit.old, options)

    def filled(found: re.Match[str]) -> str:
        def value(escape: re.Match[str]) -> str:
            group = escape[1] or escape[2]
            return (found[int(group)] or "") if group else unescaped(escape[0])

        return _IN_TEMPLATE.sub(value, edit.new)

    return partial(pattern.sub, filled, count=int(not edit.is_everywhere))


def _replace_part(edit: Edit, line: str) -> str:
    """Of a replacement that spans lines, only the two ends can be parts of lines."""
    if "\n" not in edit.old:
        return line.replace(edit.old, edit.new, -1 if edit.is_everywhere else 1)
    old, new = edit.old.split("\n"), edit.new.split("\n")
    if len(new) > 1 and old[0].strip() and line.endswith(old[0]):
        return line.removesuffix(old[0]) + new[0]
    if len(new) > 1 and old[-1].strip() and line.startswith(old[-1]):
        return new[-1] + line.removeprefix(old[-1])
    return line


def _claims(
    page: Page, by: Candidate, line: str, in_git: str, asked: Mapping[int, Origin]
) -> Iterator[Claim]:
    sought = Text([line])
    for match in align(page, sought):
        for number in (page.numbers[at] for at in match.blocks[0].here):
            if number in asked:
                is_seen = bool(in_git) and in_git in asked[number].replaced
                if is_seen or (weight_of(sought.stream) >= _UNSEEN_WEIGHT and not match.rivals):
                    key = sought.stream
                    yield Claim(number, by, key, key, (), 0, is_seen, (), 1, is_replayed=True)
