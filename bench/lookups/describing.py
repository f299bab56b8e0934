"""Has the agent describe a function, and refuses a description that gives the answer away."""

import re
from collections.abc import Callable
from pathlib import PurePosixPath

from pensieve.search.terms import name_parts, split, stem
from pensieve.search.vocabulary import STOP_WORDS

from .drawing import Defined

_TRIES = 2
_QUOTED_WORDS = 5
_PROMPT = """Say what the code below does, as someone would who needs it and has never seen it.
Call no tools. Use no identifier, file name or phrase from the code.
Use no form of these words: {banned}.
Reply with two lines:
DESC: one sentence that tells it apart from the rest of a large project
QUERY: the four to eight words that such a person would search for
{objection}
{code}"""


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text)


def _banned(function: Defined) -> list[str]:
    names = _words(f"{function.name} {PurePosixPath(function.path).stem}")
    parts = dict.fromkeys(part for name in names for part in split(name))
    return [part for part in parts if part not in STOP_WORDS]


def giveaway(description: str, function: Defined) -> str | None:
    """Return the first thing in a description that a grep would lead straight to the answer."""
    banned, said = set(map(stem, _banned(function))), _words(description)
    code = _words(function.text)
    for word in said:
        if banned & set(name_parts(word)) or (len(split(word)) > 1 and word in code):
            return word
    written = f" {' '.join(code).lower()} "
    for start in range(len(said) - _QUOTED_WORDS + 1):
        if f" {(phrase := ' '.join(said[start : start + _QUOTED_WORDS]).lower())} " in written:
            return phrase
    return None


def describe(function: Defined, ask: Callable[[str], str]) -> dict[str, str]:
    """Return the texts by style, or nothing if the agent cannot do without the function's words."""
    objection = ""
    for _ in range(_TRIES):
        banned = ", ".join(_banned(function))
        reply = ask(_PROMPT.format(banned=banned, objection=objection, code=function.text))
        lines = re.findall(r"^\W*(DESC|QUERY)[*_]*:[*_ ]*(\S.*)", reply, re.MULTILINE)
        texts = {label.lower(): text.strip() for label, text in lines}
        if len(texts) < 2:
            objection = "Both lines are needed.\n"
        elif leak := next(filter(None, (giveaway(each, function) for each in texts.values())), ""):
            objection = f"An earlier try was refused for using: {leak}\n"
        else:
            return texts
    return {}
