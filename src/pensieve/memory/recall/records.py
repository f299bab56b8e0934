"""What recall and page search are asked, and what they answer."""

from dataclasses import dataclass
from typing import Literal

from pensieve.search.outcomes import Label

DEFAULT_BUDGET = 2000


@dataclass(frozen=True, slots=True)
class Question:
    text: str
    keywords: tuple[str, ...] = ()
    """Words or phrases, which count before the question's own."""
    budget: int | None = None
    """In tokens. It is held within 200 to 8,000."""
    type: str | None = None


@dataclass(frozen=True, slots=True)
class StaleCitation:
    """Code that a passage names, and that is no longer as it was when the page was written."""

    cites: str
    """The file or symbol, as the passage spells it."""
    state: Literal["changed", "gone"]
    path: str
    """The file within its repo."""
    repo: str
    commit: str | None = None
    """The last commit that touched the file. None is a change that is not committed."""


@dataclass(frozen=True, slots=True)
class RecalledPassage:
    title: str
    heading: str
    text: str
    rev: int
    updated_at: str
    score: float
    kind: str | None = None
    """The page's type."""
    confidence: str | None = None
    updated_by: str = ""
    sources: tuple[str, ...] = ()
    """From its page's front matter."""
    stale: tuple[StaleCitation, ...] = ()
    session: str | None = None
    """For a journal's entry, the session that it was written from, as `agent/id`."""
    outcome: Label | None = None
    """What became of that session's work. Only the machine that has the session can tell."""
    outcome_reason: str | None = None


@dataclass(frozen=True, slots=True)
class Recollection:
    passages: tuple[RecalledPassage, ...] = ()
    """Grouped by page, the best page first, and within a page in its own order."""
    leads: tuple[str, ...] = ()
    """Titles of further pages that may help."""
    tokens: int = 0
    reranked: bool = False
    """A model's sense of the question took part beside its words."""
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class PageHit:
    title: str
    rev: int
    updated_at: str
    snippet: str
    """With each match inside « and »."""
    score: float = 0.0
    kind: str | None = None
    updated_by: str = ""
