"""The part of the atlas that one caller may see."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import reduce
from operator import or_

from pensieve.agents.registry import AGENTS
from pensieve.app.map.atlas import Cluster, Edition, Point
from pensieve.app.sessions.reach import Reach
from pensieve.app.source import item_id
from pensieve.app.views import View
from pensieve.search.items import Item
from pensieve.search.scope import Area, Scope

_LABEL_WORDS = 3


@dataclass(frozen=True, slots=True)
class Holding:
    """The visible points of one source."""

    source: str
    name: str
    root: str
    """Empty for an agent."""
    points: list[Point]
    branch: str | None = None
    """Of a worktree, or of a second clone."""

    def locate(self, point: Point) -> str:
        return os.path.normpath(os.path.join(self.root, point.path))


def holdings(edition: Edition, view: View, reach: Reach) -> Iterator[Holding]:
    for agent in (AGENTS[each] for each in reach.agents):
        points = edition.by_source.get(agent.source, ())
        if held := [each for each in points if reach.holds(agent.id, each.cwd)]:
            yield Holding(agent.source, agent.label, "", held)
    areas = defaultdict(list)
    for area in view.scope.areas:
        areas[area.source].append(area)
    for source, own in areas.items():
        scope, by_root = Scope(tuple(own), view.scope.private), defaultdict(list)
        if not (scope.private and _is_whole(own[0])):
            for point in edition.by_source.get(source, ()):
                if found := scope.area_of(_item_of(point)):
                    by_root[found.root, found.name, found.branch].append(point)
        elif points := edition.by_source.get(source, ()):
            by_root[own[0].root, own[0].name, own[0].branch] = list(points)
        for (root, name, branch), held in by_root.items():
            yield Holding(source, name, root, held, branch)


def _is_whole(area: Area) -> bool:
    whole = Area(area.source, area.root, area.name, area.repo, branch=area.branch, aside=area.aside)
    return area == whole


def _item_of(point: Point) -> Item:
    id = item_id(point.source, point.path)
    return Item(id, point.kind, point.source, point.path, "", point.time, private=point.private)


def words_seen(cluster: Cluster, members: Iterable[Point]) -> tuple[str, ...]:
    """A key word that only hidden members have is hidden with them."""
    bits = reduce(or_, (each.key_words for each in members), 0)
    return tuple(word for bit, word in enumerate(cluster.words) if bits >> bit & 1)


def label_of(words: tuple[str, ...]) -> str:
    return ", ".join(words[:_LABEL_WORDS]) or "other"


def by_topic(held: Iterable[Holding]) -> Mapping[str, list[tuple[Holding, Point]]]:
    """The largest come first."""
    members = defaultdict(list)
    for holding in held:
        for point in holding.points:
            if point.topic:
                members[point.topic].append((holding, point))
    return dict(sorted(members.items(), key=lambda pair: (-len(pair[1]), pair[0])))
