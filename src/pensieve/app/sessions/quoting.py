"""Stored conversation as an agent is shown it: labelled, and every line of it behind a `>`.

There is no closing marker for a stored text to imitate. A line without the prefix is ours.
"""

import re
from collections.abc import Iterable, Iterator

from pensieve.search.snippets import printable
from pensieve.sources.transcripts import events as ev
from pensieve.sources.transcripts.wording import arguments_of, speaker_of

_LONGEST_LINE = 2000
_CONTROLS = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_CLIENTS_TAGS = re.compile(
    r"(?:<|&lt;|&#0*60;|&#x0*3c;|\\u003c|＜)(?=\s*\\?/?\s*(?:system[-_ ]?(?:reminder)?\b|pensieve"
    r"|(?:function|tool)[-_](?:results?|calls?|use|response)|\|im_|user_instructions"
    r"|environment_context|task-notification|command-(?:name|message)))",
    re.IGNORECASE,
)


def defused(text: str) -> str:
    """Spoil the tags by which an agent's client speaks to it, in any spelling."""
    return _CLIENTS_TAGS.sub("‹", _CONTROLS.sub(" ", text))


def quoted(text: str, most_chars: int | None = None) -> Iterator[str]:
    shown = text if most_chars is None else text[:most_chars]
    for line in shown.splitlines():
        line = defused(line)
        for start in range(0, len(line) or 1, _LONGEST_LINE):
            yield f"> {line[start : start + _LONGEST_LINE]}".rstrip()
    if len(shown) < len(text):
        yield f"({len(text) - len(shown):,} more characters)"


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
