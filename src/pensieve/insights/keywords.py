"""The words that say what a text is about, and the few that name a group of texts."""

import zlib
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, TfidfTransformer

from pensieve.search.terms import WORD, fold, is_unspaced, split, stem

MOST_CHARS = 20_000
_MOST_WORDS, _LONGEST_WORD = 150, 24
_NAME_WEIGHT = 3
_SPELLINGS_COMPARED = 30

_OF_ANY_TEXT = ENGLISH_STOP_WORDS | frozenset(
    """self cls def func function return returns elif nil none null undefined true false err var let
    const mut import export class try except catch raise throw new range len string str int bool
    void char args kwargs type struct static public private protected final pub param params async
    await pass assert equal impl init super print lambda yield default require value values dict
    obj use uses used using like just need needs does did doesn don isn didn want make makes yes
    okay sure look looks http https www com org copyright license licensed txt src lib div span
    href tsx jsx yml redacted endif endfor endblock msgid msgstr msgctxt ref""".split()
)


class Bag(NamedTuple):
    """A text's commonest words, packed for storing."""

    spellings: str
    stems: bytes
    """A 32-bit hash for each."""
    counts: bytes

    def hashes(self) -> NDArray[np.uint32]:
        return np.frombuffer(self.stems, np.uint32)

    def overlap(self, other: "Bag") -> float:
        shared = len(np.intersect1d(self.hashes(), other.hashes()))
        return shared / max(len(self.counts), len(other.counts), 1)


def bag_of(text: str, name: str = "") -> Bag:
    """Names in code are taken apart, and the forms of a word count as one."""
    spelt = Counter[str]()
    for source, weight in ((name, _NAME_WEIGHT), (text[:MOST_CHARS], 1)):
        for word, count in Counter(WORD.findall(fold(source))).items():
            for part in split(word):
                spelt[part] += count * weight
    counts, spellings = Counter[int](), dict[int, str]()
    for word, count in spelt.most_common():
        if _is_telling(word):
            number = zlib.crc32(stem(word).encode(errors="replace"))
            counts[number] += count
            spellings.setdefault(number, word)
    kept = dict(counts.most_common(_MOST_WORDS))
    return Bag(
        " ".join(spellings[number] for number in kept),
        np.array(list(kept), np.uint32).tobytes(),
        bytes(min(count, 255) for count in kept.values()),
    )


def _is_telling(word: str) -> bool:
    if len(word) < 3:
        return len(word) == 2 and is_unspaced(word)
    is_plain = word.isalpha() or not word.isascii()
    return is_plain and len(word) <= _LONGEST_WORD and word not in _OF_ANY_TEXT


class Vocabulary:
    """Some bags as a table, with a row for each and a column for each stem."""

    def __init__(self, bags: Sequence[Bag]) -> None:
        self._bags = bags
        hashes = np.frombuffer(b"".join(bag.stems for bag in bags), np.uint32)
        self._hashes, columns = np.unique(hashes, return_inverse=True)
        counts = np.frombuffer(b"".join(bag.counts for bag in bags), np.uint8)
        ends = np.cumsum([0, *(len(bag.counts) for bag in bags)])
        table = csr_array(
            (counts.astype(np.float32), columns.astype(np.int32), ends.astype(np.int32)),
            (len(bags), max(len(self._hashes), 1)),
        )
        self.weights = csr_array(TfidfTransformer(sublinear_tf=True).fit_transform(table))
        self._everywhere, self._holders = self.weights.sum(axis=0), np.bincount(columns)

    def key_words(self, rows: Sequence[int], most: int) -> dict[str, list[int]]:
        """Return what some rows have much of and the others little, with the rows that have it."""
        members = self.weights[list(rows)].tocoo()
        columns, at = np.unique(members.col, return_inverse=True)
        inside, holders = np.bincount(at, members.data), np.bincount(at)
        # The last factor keeps one member's rare words from naming them all.
        scores = inside * np.sqrt(inside / self._everywhere[columns] * holders)
        others = len(self._bags) - len(rows)
        scores *= 1 - (self._holders[columns] - holders) / (others + 1)
        found = {}
        for column in columns[np.argsort(-scores, kind="stable")[:most]]:
            having = [rows[each] for each in members.row[members.col == column]]
            found[self._spelling(int(self._hashes[column]), having)] = having
        return found

    def _spelling(self, number: int, rows: Sequence[int]) -> str:
        bags = (self._bags[row] for row in rows[:_SPELLINGS_COMPARED])
        forms = Counter(bag.spellings.split(" ")[(bag.hashes() == number).argmax()] for bag in bags)
        return str(forms.most_common(1)[0][0])
