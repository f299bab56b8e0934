"""The pages of a team's server in a personal search, which waits for them only a moment."""

import re
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

from pensieve.core.access import Principal
from pensieve.core.errors import PensieveError
from pensieve.memory.access import Memory
from pensieve.memory.recall.records import PageHit
from pensieve.search.engine import Answer
from pensieve.search.feeds import PAGE
from pensieve.search.items import MEMORY, Hit
from pensieve.search.query import Filter, parse
from pensieve.search.snippets import printable
from pensieve.search.terms import terms
from pensieve.search.wording import read_concepts, share_in

_QUICK_SECONDS, _PATIENT_SECONDS = 0.4, 10.0
_LEFT_ALONE_SECONDS = 30
_AT_ONCE = 8
_SLOW = "The team's memory did not answer in time, so its pages are left out."
_MATCH = re.compile("«([^«»]*)»")


class RemotePages:
    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._threads = ThreadPoolExecutor(_AT_ONCE, "remote-pages")
        self._failed: tuple[float, str] = (-float("inf"), "")

    @property
    def is_on(self) -> bool:
        return self._memory.is_remote

    def ask(
        self,
        query: str,
        principal: Principal,
        filters: Sequence[Filter],
        limit: int,
        *,
        is_patient: bool,
    ) -> Callable[[], Answer]:
        """After a failure, searches go without for a while, and so do not each wait in vain."""
        failed_at, why = self._failed
        if not is_patient and time.monotonic() < failed_at + _LEFT_ALONE_SECONDS:
            return lambda: Answer([], [why])
        places = [f'in:"{each.value}"' for each in filters if each.name == "in"]
        asked = " ".join([*places, query])
        future = self._threads.submit(lambda: self._memory.reader(principal).search(asked, limit))
        deadline = time.monotonic() + (_PATIENT_SECONDS if is_patient else _QUICK_SECONDS)

        def answer() -> Answer:
            try:
                pages = future.result(max(deadline - time.monotonic(), 0))
            except (TimeoutError, PensieveError) as error:
                future.cancel()
                why = f"The team's pages are left out. {error}" if str(error) else _SLOW
                self._failed = (time.monotonic(), why)
                return Answer([], [why])
            hits = [_hit(each) for each in pages]
            concepts = read_concepts(parse(query, datetime.now()).text)
            seen = terms(" ".join(f"{hit.title} {hit.snippet}" for hit in hits[:1])).split()
            return Answer(hits, [], share_in(concepts, set(seen)))

        return answer


def _hit(page: PageHit) -> Hit:
    marked = printable(page.snippet)
    spans = (each.span() for each in _MATCH.finditer(marked))
    highlights = tuple((a - 2 * n, b - 2 * n - 2) for n, (a, b) in enumerate(spans))
    return Hit(
        id=PAGE + page.title,
        kind="page",
        path=PAGE + page.title,
        line=1,
        title=page.title,
        snippet=_MATCH.sub(r"\1", marked),
        score=page.score,
        highlights=highlights,
        source=MEMORY,
        time=page.updated_at,
        author=page.updated_by or None,
        rev=page.rev,
        type=page.kind,
    )
