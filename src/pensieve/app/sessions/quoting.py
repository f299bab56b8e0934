"""Stored conversation as an agent is shown it: labelled, and every line of it behind a `>`.

There is no closing marker for a stored text to imitate. A line without the prefix is ours.
"""

from collections.abc import Iterable, Iterator

from pensieve.search.quoting import defused, quoted
from pensieve.search.snippets import printable
from pensieve.sources.transcripts import events as ev
from pensieve.sources.transcripts.wording import arguments_of, speaker_of

__all__ = ["defused", "event_lines", "quoted"]


def event_lines(
    events: Iterable[ev.Event], said_chars: int | None = None, done_chars: int | None = None
) -> Iterator[str]:
    for event in events:
        match event:
            case ev.Prompt() | ev.Reply():
                text, most = event.text, said_chars
            case ev.Result(is_recall=True):
                text, most = "", None
            case ev.Thinking() | ev.Notice() | ev.Result():
                text, most = event.text, done_chars
            case ev.Call():
                text, most = event.command or arguments_of(event), done_chars
            case ev.Todos():
                text, most = "\n".join(f"[{t.status}] {t.text}" for t in event.items), done_chars
            case ev.Compaction():
                text, most = event.summary, done_chars
            case ev.Edit() | ev.Commit():
                text, most = "", None
            case _:
                continue
        yield f"> [{defused(printable(speaker_of(event)))[:300]}]"
        yield from (
            f">  {line[1:]}".rstrip() if line[0] == ">" else line for line in quoted(text, most)
        )
