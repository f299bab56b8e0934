"""What the Map tab shows: every point that the caller may see, less those switched off."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from pensieve.app.map.authorship import Authorship
from pensieve.app.map.cartographer import Cartographer
from pensieve.app.map.packing import packed
from pensieve.app.map.records import MapStatus, Topic
from pensieve.app.map.sight import Holding, by_topic, label_of
from pensieve.app.map.switches import on_the_map
from pensieve.app.map.topics import Topics
from pensieve.app.views import Caller
from pensieve.core.settings import Settings


@dataclass(frozen=True, slots=True)
class TopicList:
    topics: list[Topic]
    status: MapStatus


class Chart:
    def __init__(
        self,
        cartographer: Cartographer,
        topics: Topics,
        settings: Callable[[], Settings],
        authorship: Authorship,
    ) -> None:
        self._cartographer, self._topics = cartographer, topics
        self._settings, self._authorship = settings, authorship

    def update(self, wait: float = 0, *, afresh: bool = False) -> MapStatus:
        """Give new items their places, or with `afresh` lay everything out again."""
        self._cartographer.ask(places=True, wait=wait, afresh=afresh)
        if wait:
            self._cartographer.edition()
        return self._cartographer.status()

    def topics(self, caller: Caller, repo: str | None, wait: float) -> TopicList:
        self._cartographer.ask(places=False, wait=wait)
        return TopicList(self._topics.of(caller, repo, wait=0), self._cartographer.status())

    def points(self, caller: Caller, *, with_history: bool) -> bytes:
        """History, which is each file's main author and last commit, sets blame going."""
        settings, (edition, seen) = self._settings(), self._topics.seen_by(caller)
        switched_on = [on_the_map(each, settings) for each in seen]
        placed = (
            replace(each, points=[p for p in each.points if p.topic and p.x is not None])
            for each in switched_on
        )
        shown = [each for each in placed if each.points]
        topics = {}
        for id, members in by_topic(shown).items():
            cluster = edition.clusters[id]
            label, words = self._topics.labelled(id, cluster, (point for _, point in members))
            topics[id] = {
                "label": label,
                "is_written": label != label_of(words),
                "words": words,
                "project": cluster.project,
                "size": len(members),
            }
        head = {
            "basis": edition.basis,
            "topics": topics,
            "switched_off": _count(seen) - _count(switched_on),
            "without_text": (empty := _count(switched_on, is_empty=True)),
            "unplaced": _count(switched_on) - _count(shown) - empty,
        }
        if not with_history:
            return packed(shown, None, head)
        blaming = self._authorship.progress(shown)
        pasts = [past for each in shown for past in self._authorship.pasts_of(each, caller)]
        return packed(shown, pasts, head | {"blaming": blaming})


def _count(held: Iterable[Holding], *, is_empty: bool = False) -> int:
    if is_empty:
        return sum(not (p.has_words or p.topic) for each in held for p in each.points)
    return sum(len(each.points) for each in held)
