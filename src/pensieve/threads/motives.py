"""What was asked for in the turn of an edit, and what the agent said that it was doing."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from pensieve.sources.transcripts import events as ev
from pensieve.threads.trace import Ask

_FEW_WORDS, _FEW_CHARS = 4, 24
_DESCRIPTION = re.compile(r'"(?:description|instruction)":\s*"([^"\\]{1,400})"')


class Motive(NamedTuple):
    prompt: str
    reason: str


def motive_of(turn: Iterable[ev.Event], call: str) -> Motive:
    """The reason is the last thing said before the call, or failing that the next thing said."""
    prompt = reason = ""
    is_after = False
    for event in turn:
        if isinstance(event, ev.Prompt):
            prompt = prompt or event.text
        elif isinstance(event, ev.Reply) and event.text.strip():
            reason = event.text.strip()
        elif isinstance(event, ev.Call) and event.id == call:
            is_after = True
            reason = reason or "".join(_DESCRIPTION.findall(event.input)[:1])
        elif isinstance(event, ev.Edit | ev.Command) and event.call == call:
            is_after = True
        if is_after and reason:
            break
    return Motive(prompt, reason)


def says_little(prompt: str) -> bool:
    """A yes or a "go ahead" is no request without the one before it."""
    return len(prompt.split()) <= _FEW_WORDS and len(prompt.encode()) <= _FEW_CHARS


def last_request(asks: Sequence[Ask], time: float) -> str:
    """Return the last thing asked by some time that says what was wanted."""
    earlier = [ask.text for ask in asks if ask.time <= time]
    return next((text for text in reversed(earlier) if not says_little(text)), "")
