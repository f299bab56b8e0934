"""What each session is about, and how a person would ask for it later."""

import re
from typing import NamedTuple

from homes.text import AREAS, PARTS, Text

# As it is reported, and as it is remembered.
_SYMPTOMS = re.findall(
    r"(\w[\w ]+)/([\w ]+)",
    """times out/timing out, drops rows/dropping rows, leaks memory/leaking memory,
    crashes/crashing, hangs forever/hanging, rounds badly/rounding badly, deadlocks/deadlocking,
    sends duplicates/sending duplicates, skips entries/skipping entries, flickers/flickering,
    loses precision/losing precision, garbles accents/garbling accents, overflows/overflowing,
    ignores settings/ignoring settings, truncates names/truncating names, stalls/stalling""",
)
_OCCASIONS = re.split(
    r",\s+",
    """after midnight, on weekends, under load, behind a firewall, on mobile, during deploys,
    in staging, after logout, on leap days, while offline, for guests, after an upgrade,
    on Windows, in dark mode, during backups, at startup""",
)
_OPENINGS = (
    "The {thing} {symptom} {occasion}. Find out why and fix it.",
    "Bug report: our {thing} {symptom} {occasion}.",
    "Can you look at the {thing}? It {symptom} {occasion}.",
    "I noticed that {occasion} the {thing} {symptom}.",
)
_QUESTIONS = (
    "why was the {thing} {symptom} {occasion}?",
    "where did we fix the {thing} {symptom} {occasion}?",
    "what did we do about the {thing} {symptom} {occasion}?",
)


class Subject(NamedTuple):
    thing: str
    title: str
    opening: str
    question: str
    rare_word: str


class Subjects:
    """Sessions share words, as they do in life, but never a whole subject."""

    def __init__(self, text: Text) -> None:
        self._text = text
        self._taken: set[str] = set()

    def draw(self) -> Subject:
        text = self._text
        while True:
            thing = f"{text.choice(AREAS)} {text.choice(PARTS)}"
            (reported, remembered), occasion = text.choice(_SYMPTOMS), text.choice(_OCCASIONS)
            if (title := f"{thing} {reported} {occasion}") not in self._taken:
                break
        self._taken.add(title)
        rare_word = text.rare_word()
        opening = text.choice(_OPENINGS).format(thing=thing, symptom=reported, occasion=occasion)
        question = text.choice(_QUESTIONS).format(
            thing=thing, symptom=remembered, occasion=occasion
        )
        return Subject(
            thing, title, f"{opening} The log mentions {rare_word}.", question, rare_word
        )
