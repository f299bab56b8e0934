"""Hits that nobody asked for. They come from words alone, and wait for no indexing."""

from collections.abc import Callable

from pensieve.app.finder import Finder
from pensieve.app.views import Caller, View
from pensieve.core.paths import real, relative
from pensieve.core.text import encodable
from pensieve.search.index import Snapshot
from pensieve.search.items import Hit, Item
from pensieve.search.twins import twins
from pensieve.sources.files.filetypes import file_type

_MOST_HITS = 3
_END_CHARS = 600
"""Of a long prompt, its two ends are read: the middle is mostly pasted."""
_MOST_ADDED_CHARS = 30_000


class Suggestions:
    def __init__(self, finder: Finder) -> None:
        self._finder = finder

    def for_prompt(self, prompt: str, caller: Caller) -> list[Hit]:
        """Return the code that a prompt names, quotes or plainly describes."""
        if len(text := encodable(prompt).strip()) > _END_CHARS * 2:
            text = f"{text[:_END_CHARS]}\n{text[-_END_CHARS:]}"

        def find(view: View, snapshot: Snapshot) -> list[Hit]:
            return self._finder.engine(snapshot, view, None, None).sure(text, _MOST_HITS)

        return self._in_own_repo(caller, find)

    def for_edit(self, path: str, added: str, caller: Caller) -> list[Hit]:
        """Return functions elsewhere that those in `added` repeat."""
        place, text = real(encodable(path)), encodable(added[:_MOST_ADDED_CHARS])

        def find(view: View, snapshot: Snapshot) -> list[Hit]:
            inside = (relative(place, area.root) for area in view.scope.areas)
            if not (inner := min(filter(None, inside), key=len, default="")):
                return []
            type = file_type(inner)
            item = Item("", type.kind, "", inner, inner, 0, type.language)
            return twins(snapshot, view.scope, item, text.replace("\r\n", "\n"), _MOST_HITS)

        return self._in_own_repo(caller, find)

    def _in_own_repo(
        self, caller: Caller, find: Callable[[View, Snapshot], list[Hit]]
    ) -> list[Hit]:
        """Outside any repo the scope is everything, which an agent is not sent unasked."""
        hits = self._finder.with_index(
            caller, lambda view, _, snapshot: find(view, snapshot) if view.bounds else [], wait=0
        )
        return self._finder.checked(hits)
