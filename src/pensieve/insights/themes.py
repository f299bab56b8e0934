"""What a place's recent work was about, from the words that its commits and sessions share."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from pensieve.search.terms import stem
from pensieve.search.vocabulary import STOP_WORDS

MOST_TITLES = 2000
"""Only this many of the latest are read."""
_MOST_WORDS = 24
_PAIR_WEIGHT = 1.6
"""Two words in a row say more than one, so they win even when somewhat rarer."""
_EVERYWHERE, _ENOUGH_TO_TELL = 0.6, 20
_NOISE = re.compile(
    r"https?://\S+|\[[A-Z]+(?::[\w-]+)?\]|\[(?:forgotten|erased)\]"
    r"|^(?:feat|fix|chore|docs|test|build|ci|perf|refactor|style|revert)\b!?|\b[A-Z]{2,10}-\d+\b"
)
_TOKENS = re.compile(r"[^\W_]+(?:['’][^\W_]+|[_-][^\W_]+)*|[^\w\s]")
_HAS_NO_MEANING = re.compile(r"\d.*|[0-9a-f]{7,}|.*['’].*|[^\W\d]?\d*|\W")
_CHORES = frozenset(
    map(
        stem,
        """add adjust after again against all allow also always another any apply avoid back because
        before better both bug bump call change check clean cleanup close commit correct create
        delete don down drop each else enable ensure even every explain few first fix follow get
        give go handle help here implement improve initial instead introduce issue just keep know
        last leave less let longer look made make many may merge minor missing more most move much
        must name need never new next no none not nothing now off old once one only other out over
        own part per please polish prevent properly put ref refactor remove rename replace revert
        run same say see set show small some start still stop support take tell test thing through
        too tidy try tune two tweak typo under until up update use version want way whose wip within
        without work write wrong""".split(),
    )
)
"""What any commit or request may say, whatever it is about."""


@dataclass(frozen=True, slots=True)
class Theme:
    label: str
    titles: list[int]
    """Which of the titles have it. No title is under two themes."""


def themes(titles: Sequence[str], most: int = 5, place: str = "") -> list[Theme]:
    """Titles come newest first. The commonest phrase takes its titles, then the next the rest."""
    holders: dict[tuple[str, ...], set[int]] = defaultdict(set)
    spellings: dict[tuple[str, ...], Counter[str]] = defaultdict(Counter)
    titles = titles[:MOST_TITLES]
    for number, title in enumerate(titles):
        for key, spelling in _phrases(title):
            holders[key].add(number)
            spellings[key][spelling] += 1
    holders.pop((stem(place.lower()),), None)
    # A prefix that nearly every commit has tells them apart no better than "fix" does.
    too_many = len(titles) * (_EVERYWHERE if len(titles) >= _ENOUGH_TO_TELL else 1)
    left = {key: some for key, some in holders.items() if 1 < len(some) <= too_many}
    found = list[Theme]()
    while left and len(found) < most:
        best = max(left, key=lambda key: _worth(key, left[key]))
        taken = left[best]
        found.append(Theme(spellings[best].most_common(1)[0][0], sorted(taken)))
        left = {key: rest for key, some in left.items() if len(rest := some - taken) > 1}
    return sorted(found, key=lambda theme: -len(theme.titles))


def _worth(key: tuple[str, ...], titles: set[int]) -> tuple[float, int]:
    return len(titles) * (_PAIR_WEIGHT if len(key) > 1 else 1), -min(titles)


def _phrases(title: str) -> Iterator[tuple[tuple[str, ...], str]]:
    """Yield each telling word, and each two in a row, as stems and as written."""
    words = [
        (stem(word.lower()), word if word[1:] != word[1:].lower() else word.lower())
        for word in _TOKENS.findall(_NOISE.sub(" . ", title[:400]))[:_MOST_WORDS]
    ]
    telling = [each if _is_telling(*each) else None for each in words]
    yield from (((key,), word) for key, word in filter(None, telling))
    for one, two in pairwise(telling):
        if one and two:
            yield (one[0], two[0]), f"{one[1]} {two[1]}"


def _is_telling(key: str, word: str) -> bool:
    return not (word.lower() in STOP_WORDS or key in _CHORES or _HAS_NO_MEANING.fullmatch(word))
