"""Whole pages for a query, by the engine that searches everything else."""

from pensieve.memory.recall.records import PageHit
from pensieve.search.feeds import engine_for
from pensieve.search.index import Snapshot
from pensieve.search.items import Hit
from pensieve.search.meaning.sense import Sense
from pensieve.search.query import Filter
from pensieve.search.quoting import unframed
from pensieve.search.sections import JOURNAL

DEFAULT_PAGES, MOST_PAGES = 10, 50
NO_JOURNALS = Filter("type", JOURNAL, negated=True)
_PLAIN = str.maketrans("«»", '""')


def found_pages(
    snapshot: Snapshot, query: str, limit: int | None, type: str | None, sense: Sense | None
) -> list[PageHit]:
    limit = min(max(DEFAULT_PAGES if limit is None else limit, 1), MOST_PAGES)
    filters = [Filter("type", type) if type else NO_JOURNALS]
    return [
        PageHit(
            title=hit.title,
            rev=hit.rev or 0,
            updated_at=hit.time or "",
            snippet=unframed(marked(hit)),
            score=hit.score,
            kind=hit.type,
            updated_by=hit.author or "",
        )
        for hit in engine_for(snapshot, sense).search(query, limit, filters).hits
        if hit.kind == "page"
    ]


def marked(hit: Hit) -> str:
    """The page's own guillemets become plain quotes, so that those left are all matches."""
    text = hit.snippet.translate(_PLAIN)
    for start, end in reversed(hit.highlights):
        text = f"{text[:start]}«{text[start:end]}»{text[end:]}"
    return text
