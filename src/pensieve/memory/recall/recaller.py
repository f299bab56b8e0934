"""Recall and page search, over the index of feeds."""

from pensieve.memory.recall.records import PageHit, Question, Recollection


class Recaller:
    """The caller has checked the right to read, and that a type is a known one."""

    def recall(self, question: Question) -> Recollection:
        return Recollection()

    def search(
        self, query: str, limit: int | None = None, type: str | None = None
    ) -> list[PageHit]:
        """Find whole pages. An empty query lists the latest."""
        return []
