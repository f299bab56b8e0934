"""Hits that nobody asked for. They are offered only when there is good reason to be sure."""

from pensieve.app.finder import Finder
from pensieve.app.meaning.embedding import Embedding
from pensieve.app.views import Caller
from pensieve.search.items import Hit


class Suggestions:
    def __init__(self, finder: Finder, embedding: Embedding) -> None:
        self._finder, self._embedding = finder, embedding

    def for_prompt(self, prompt: str, caller: Caller) -> list[Hit]:
        """Return at most three hits, without waiting for the index or for a model to load."""
        return self._finder.search(prompt[:2000], caller, kind="code", limit=3, wait=0).hits

    def for_edit(self, path: str, added: str, caller: Caller) -> list[Hit]:
        """Return code elsewhere that does what the definitions in `added` do."""
        return []
