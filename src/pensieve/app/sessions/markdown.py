"""A session as a Markdown document, in which nothing that was said can run or load."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import TYPE_CHECKING

from pensieve.agents.registry import AGENTS
from pensieve.app.sessions.session import Summary, iso
from pensieve.sources.transcripts import events as ev
from pensieve.sources.transcripts.turns import start_of
from pensieve.sources.transcripts.wording import arguments_of, speaker_of

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_ACTIVE = ("html_block", "html_inline")
_LONGEST_PROSE = 100_000


def heading(summary: Summary) -> str:
    facts = {
        "Session": summary.id,
        "Agent": AGENTS[summary.agent].label,
        "Folder": summary.cwd,
        "Branch": summary.branch,
        f"{(summary.relation or '').capitalize()} of": summary.parent,
        "Started": summary.started,
    }
    listed = "".join(f"- {name}: {_plain(value)}\n" for name, value in facts.items() if value)
    return f"# {_plain(summary.title or summary.id)}\n\n{listed}\n"


def turn(number: int, events: list[ev.Event], *, inherited: bool) -> str:
    title = f"## Turn {number}{' (inherited)' * inherited}, {iso(start_of(events))}"
    return "\n\n".join([title, *_blocks(events), ""])


def _blocks(events: Iterable[ev.Event]) -> Iterator[str]:
    for event in events:
        label = f"**{_plain(speaker_of(event))}**"
        match event:
            case ev.Reply() | ev.Thinking() | ev.Prompt(kind="typed" | "brief"):
                yield from (label, _prose(event.text))
            case ev.Prompt() | ev.Notice() | ev.Result():
                yield from (label, _fenced(event.text))
            case ev.Call():
                yield from (label, _fenced(event.command or arguments_of(event)))
            case ev.Edit() if event.diff:
                yield from (label, _fenced(event.diff, "diff"))
            case ev.Todos():
                boxes = (
                    f"- [{' x'[t.status == 'completed']}] {_plain(t.text)}" for t in event.items
                )
                yield from (label, "\n".join(boxes))
            case ev.Edit() | ev.Commit() | ev.Compaction():
                yield label


def _plain(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>#&!|~]", r"\\\g<0>", " ".join(text.split()))


def _fenced(text: str, language: str = "") -> str:
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence}{language}\n{text.rstrip()}\n{fence}"


def _prose(text: str) -> str:
    """Keep the Markdown inside a quote, which no open fence can leave. HTML stays text."""
    quoted = "\n".join(f"> {line}".rstrip() for line in text.splitlines())
    if "<" not in text and "![" not in text:
        return quoted
    if len(text) > _LONGEST_PROSE or "![" in text:
        return _fenced(text)
    tokens = _parser().parse(quoted)
    kinds = {each.type for token in tokens for each in (token, *(token.children or ()))}
    return quoted if kinds.isdisjoint(_ACTIVE) else _fenced(text)


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark")
