"""The form of a journal page, and of an entry on it."""

import ntpath
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date, datetime
from urllib.parse import quote, unquote

from pensieve.search.quoting import defused

MOST_BODY_CHARS = 3000

_SECTIONS = {"c": "Context", "d": "Decisions", "l": "Lessons", "f": "Follow-ups"}
_SECTION = re.compile(
    r"(?:#{1,6} *|\*\*)(context|decisions|lessons|follow[- ]?ups):?(?:\*\*)?:?", re.I
)
_STRUCTURE = re.compile(r"^([\s>*+\-\d.)]*+)(#{1,6}(?:\s|$)|```|~~~|<)")
_UNDERLINE = re.compile(r"[\s>]*+(?:=+|-+)")
_CONTROLS = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f]")
_SOURCE = re.compile(r"Source: (\S+) session ")
_SOURCED = re.compile(
    r"^## [^\n]*\n(?:(?!## |Source: )[^\n]*+\n)*+"
    r"Source: (\S+) session (\S+), part \w+[ \r]*$\n{0,2}",
    re.MULTILINE,
)


@dataclass(frozen=True, slots=True)
class Entry:
    page: str
    heading: str
    body: str
    source: str
    """Its last line, by which it is written once and found again by `forget`."""


def page_title(day: date) -> str:
    return f"Journal {day:%Y-%m-%d}"


def one_line(text: str, most_chars: int) -> str:
    line = " ".join(defused(text[: most_chars * 10]).split())
    return line if len(line) <= most_chars else line[: most_chars - 1].rstrip() + "…"


def project_of(cwd: str) -> str:
    """A session may come from another system than this one."""
    return one_line(re.sub(r"[\[\]<>#`]", " ", ntpath.basename(cwd.rstrip("/\\"))), 60) or "root"


def heading_of(at: datetime, cwd: str, session: str) -> str:
    return f"{at:%H:%M} {project_of(cwd)} ({one_line(session[:8], 8)})"


def source_of(subject: str, part: str) -> str:
    """`subject` is `agent/id`."""
    agent, _, id = subject.partition("/")
    return f"Source: {agent} session {quote(id, safe='')}, part {part}"


def says_nothing(reply: str) -> bool:
    return bool(re.fullmatch(r"\W*+(?:NONE\W*+)?", reply, re.IGNORECASE))


def body_of(reply: str) -> str:
    """Make text that opens no section but an entry's four, and swallows no entry after it."""
    cut = reply if len(reply) <= MOST_BODY_CHARS else reply[: MOST_BODY_CHARS - 1] + "…"
    lines = (_harmless(_CONTROLS.sub(" ", line).rstrip()) for line in cut.splitlines())
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip()


def _harmless(line: str) -> str:
    if named := _SECTION.fullmatch(line.strip()):
        return f"### {_SECTIONS[named[1][0].lower()]}"
    if _UNDERLINE.fullmatch(line):
        return ""
    return re.sub(r"^(\s*+Source):", r"\1\\:", _STRUCTURE.sub(r"\1\\\2", line))


def with_entry(content: str, entry: Entry) -> str:
    before = content.rstrip() or f"---\ntype: journal\ntags: [journal]\n---\n# {entry.page}"
    return f"{before}\n\n## {entry.heading}\n\n{entry.body}\n\n{entry.source}\n"


def holds(content: str, entry: Entry) -> bool:
    return any(line.strip() == entry.source for line in content.splitlines())


def session_at(content: str, position: int) -> str | None:
    """Return the session, as `agent/id`, of the entry that some character of a page is in."""
    entry = _SOURCED.match(content, content.rfind("\n## ", 0, position + len("## ")) + 1)
    return f"{entry[1]}/{unquote(entry[2])}" if entry and position < entry.end() else None


def entries_of(content: str) -> Iterator[tuple[str, str, str | None]]:
    """Yield each heading, its body without blank lines and the source, and its session."""
    for text in "\n".join(["", *content.splitlines()]).split("\n## ")[1:]:
        heading, *rest = text.split("\n")
        body = (line for line in rest if line.strip() and not _SOURCE.match(line))
        yield heading.strip(), "\n".join(body), session_at(f"## {text}", 0)


def rewritten(content: str, change: Callable[[str, str], str]) -> str:
    """Pass each entry that names its source through `change(subject, text)`. The rest stays."""
    if ", part " not in content:
        return content
    return _SOURCED.sub(lambda entry: change(f"{entry[1]}/{unquote(entry[2])}", entry[0]), content)
