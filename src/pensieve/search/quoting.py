"""Stored text as an agent is shown it: every line of it behind a `>`.

There is no closing marker for a stored text to imitate. A line without the prefix is ours.
"""

import html
import re
import unicodedata
from collections.abc import Iterator
from functools import partial

from pensieve.search.snippets import printable

_LONGEST_LINE = 2000
_NAME_CHARS = 200
_CONTROLS = re.compile(
    "[\x00-\x08\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\U000e0000-\U000e007f]"
)
_BRACKET = re.compile(
    r"[<＜﹤˂ᐸ\u2329\u3008⟨❮]|&(?:amp;){0,3}(?:lt;?|#0*+60;?|#x0*+3c;?)|\\(?:u00|x)3c|%3c",
    re.IGNORECASE,
)
_SLASH = r"(?:\\*+[/∕⁄]|\\u002f|\\x2f|%2f)"
_CLIENTS_TAGS = (
    rf"\\?{_SLASH}?\s*+(?:system[-_ ]?(?:reminder)?\b|pensieve"
    r"|(?:function|tool)[-_](?:results?|calls?|use|response)|\|im_|user_instructions"
    r"|environment_context|task-notification|command-(?:name|message))"
)
_ENDS_OF_FRAMES = rf"{_SLASH}\s*+(?:\w+[-_])?(?:memory|recall(?:ed)?|journal|scratchpad)(?![a-z])"
_OF_CLIENTS, _OF_ANY_FRAME = map(re.compile, (_CLIENTS_TAGS, f"{_CLIENTS_TAGS}|{_ENDS_OF_FRAMES}"))
_LOOK_ALIKES = str.maketrans("аеіјорсѕухοιν‐‑–—", "aeijopcsyxoiv----")
_MENTION = re.compile(r"(?<!\w)@|\$(?=[\w-])")
_FULL_WIDTH = {"@": "＠", "$": "＄"}


def defused(text: str) -> str:
    """Spoil the tags by which an agent's client speaks to it, in any spelling."""
    return _BRACKET.sub(partial(_spoiled, _OF_CLIENTS), _CONTROLS.sub(" ", text))


def unframed(text: str) -> str:
    """The same for text that someone else's extension will put in a frame of its own."""
    return _BRACKET.sub(partial(_spoiled, _OF_ANY_FRAME), _CONTROLS.sub(" ", text))


def unmentioned(text: str) -> str:
    """In a prompt, clients attach the file after an @, and Codex the skill after a $."""
    return _MENTION.sub(lambda found: _FULL_WIDTH[found[0]], text)


def one_line(text: str, most_chars: int | None = None) -> str:
    """For a stored name within a line of ours."""
    return unframed(printable(text[:most_chars]))


def quoted(text: str, most_chars: int | None = None, width: int = _LONGEST_LINE) -> Iterator[str]:
    shown = text if most_chars is None else text[:most_chars]
    for line in defused(shown.replace("\x85", "\n")).splitlines():
        for start in range(0, len(line) or 1, width):
            yield f"> {line[start : start + width]}".rstrip()
    if len(shown) < len(text):
        yield f"({len(text) - len(shown):,} more characters)"


def _spoiled(tags: re.Pattern[str], bracket: re.Match[str]) -> str:
    after = html.unescape(bracket.string[bracket.end() : bracket.end() + _NAME_CHARS])
    if not after.isascii():
        letters = unicodedata.normalize("NFKD", after.lower()).translate(_LOOK_ALIKES)
        after = "".join(c for c in letters if unicodedata.category(c) not in ("Cf", "Mn"))
    # Padding could push a name out of sight.
    is_padded = len(after.strip(" \t\r\n/\\")) < 20 and bracket.end() + _NAME_CHARS < bracket.endpos
    return "‹" if is_padded or tags.match(after.lower().lstrip()) else bracket[0]
