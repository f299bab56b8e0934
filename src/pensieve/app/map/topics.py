"""The topics of a repo, or of all that a caller sees."""

from collections.abc import Callable, Iterable

from pensieve.app.library import Library, absolute
from pensieve.app.map.atlas import Cluster, Edition, Point
from pensieve.app.map.cartographer import Cartographer, project_of
from pensieve.app.map.records import MapStatus, Topic
from pensieve.app.map.sight import Holding, by_topic, holdings, label_of, words_seen
from pensieve.app.sessions.access import Access
from pensieve.app.source import CONNECTIONS
from pensieve.app.views import Caller, Views

_TITLES = 8
_WAIT_FOR_AN_UPDATE = 1


class Topics:
    def __init__(
        self, cartographer: Cartographer, library: Library, views: Views, access: Access
    ) -> None:
        self._cartographer, self._library = cartographer, library
        self._views, self._access = views, access
        self.name_of: Callable[[str, tuple[str, ...]], str | None] = lambda id, words: None
        """Gives the name that was written for a topic, from its id and key words."""

    def status(self) -> MapStatus:
        return self._cartographer.status()

    def of(self, caller: Caller, repo: str | None = None, wait: float = 5) -> list[Topic]:
        """Return what there is after `wait` seconds at most, the largest first.

        `repo` is the path of a repo or a folder. Topics that exist are not held up for long.
        """
        project = self._project(repo) if repo else None
        clusters = self._cartographer.edition().clusters.values()
        if any(project in (None, each.project) for each in clusters):
            wait = min(wait, _WAIT_FOR_AN_UPDATE)
        self._cartographer.ask(places=False, wait=wait)
        edition, held = self.seen_by(caller)
        return [
            self._topic(id, edition.clusters[id], members)
            for id, members in by_topic(held).items()
            if project in (None, edition.clusters[id].project)
        ]

    def seen_by(self, caller: Caller) -> tuple[Edition, list[Holding]]:
        view, edition = self._views.of(caller), self._cartographer.edition()
        reach = self._access.look(view, lambda sight: sight.reach, wait=0)
        return edition, list(holdings(edition, view, reach))

    def labelled(
        self, id: str, cluster: Cluster, members: Iterable[Point]
    ) -> tuple[str, tuple[str, ...]]:
        words = words_seen(cluster, members)
        name = self.name_of(id, words) if words == cluster.words else None
        return name or label_of(words), words

    def _project(self, repo: str) -> str:
        sources, folder = self._library.sources, absolute(repo)
        return project_of(source, sources) if (source := sources.owner(folder)) else folder

    def _topic(self, id: str, cluster: Cluster, members: list[tuple[Holding, Point]]) -> Topic:
        files, items = list[str](), list[str]()
        for holding, point in members:
            if holding.root:
                is_collected = holding.source.startswith(f"{CONNECTIONS}/")
                (items if is_collected else files).append(holding.locate(point))
        return Topic(
            id,
            *self.labelled(id, cluster, (point for _, point in members)),
            project=cluster.project,
            files=tuple(files),
            sessions=tuple(point.path for _, point in members if point.kind == "session"),
            items=tuple(items),
            titles=tuple(point.title or point.path for _, point in members[:_TITLES]),
        )
