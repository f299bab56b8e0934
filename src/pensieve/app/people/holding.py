"""What one caller may see of one repo's ownership, by person, and the answers that come from it."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property

from pensieve.app.people.blamed import Blamed
from pensieve.app.people.cast import Cast
from pensieve.app.source import Source
from pensieve.app.views import View
from pensieve.core.paths import join
from pensieve.people import footprint
from pensieve.people.answers import Area, Footprint, Gap, Member, Unexplored
from pensieve.people.areas import Part, divide, main_areas, summed
from pensieve.people.authorship import ACTIVE_DAYS, Commit
from pensieve.people.gaps import risks
from pensieve.people.ownership import DAY, Tally

_MOST_OWNERS = 5
_MOST_OWN_AREAS = 8


class Visible:
    """The folders of a checkout that a view holds."""

    def __init__(self, view: View, repo: Source) -> None:
        folders = {area.folder for area in view.scope.areas if area.root == repo.root}
        self.is_whole = "" in folders
        self.top = min(folders) if self.is_whole or len(folders) == 1 else ""
        self._starts = tuple(f"{folder}/" for folder in folders)

    def of(self, paths: Iterable[str]) -> list[str]:
        return [path for path in paths if self.is_whole or path.startswith(self._starts)]


class Holding:
    def __init__(self, repo: Source, visible: Visible, blamed: Blamed, cast: Cast) -> None:
        self.repo, self.cast, self._visible, self._blamed = repo, cast, visible, blamed

    @cached_property
    def files(self) -> dict[str, Tally]:
        tallies = self._blamed.tallies()
        return {path: self.cast.by_person(tallies[path]) for path in self._visible.of(tallies)}

    @cached_property
    def parts(self) -> list[Part]:
        return divide(self.files, self._visible.top)

    def commits(self, since: float = 0) -> list[Commit]:
        """With a person as the author, and only the paths that are visible."""
        return [
            commit._replace(author=self.cast[commit.author], paths=paths)
            for commit in self._blamed.history.commits(since)
            if (paths := tuple(self._visible.of(commit.paths))) or self._visible.is_whole
        ]

    def members(self) -> list[Member]:
        total = summed(self.files.values())
        commits = Counter(commit.author for commit in self.commits())
        ranked = sorted((total.keys() | commits) - {""}, key=lambda w: (-total[w], -commits[w], w))
        return [
            Member(
                **self.cast.facts(who, total[who], total[who] / (total.total() or 1)),
                commits=commits[who],
                areas=[part.folder or "." for part in main_areas(self.parts, who)],
            )
            for who in ranked
        ]

    def gaps(self) -> Iterator[Gap]:
        authors = self._blamed.history.authors.values()
        newest = max((each.last for each in authors if each.is_active), default=0.0)
        recent: dict[str, list[str]] = {}
        for commit in self.commits(newest - ACTIVE_DAYS * DAY):
            for path in (
                () if footprint.is_sweeping(commit.paths, len(self.files)) else commit.paths
            ):
                recent.setdefault(path, []).append(commit.author)

        def committers(paths: Iterable[str]) -> Counter[str]:
            return Counter(who for path in paths for who in recent.get(path, ()))

        cast = self.cast
        for risk in risks(self.files, self._visible.top, cast.is_active, committers, cast.me):
            tally = risk.part.tally
            yield Gap(
                *self._place(risk.part),
                self.cast.holders(tally, _MOST_OWNERS),
                inactive_share=round(risk.inactive_lines / risk.part.lines, 3),
                active_people=len(risk.knowing),
                ask=[self.cast.holder(who, tally) for who in risk.ask],
                is_gap=risk.is_gap,
            )

    def unexplored(self) -> list[Unexplored]:
        commits = ((commit.author, commit.paths) for commit in self.commits())
        return [
            Unexplored(
                *self._place(part), self.cast.holders(part.tally, 3), next_to or ".", shared_commits
            )
            for part, next_to, shared_commits in footprint.unexplored(
                self.parts, self.cast.me, commits
            )
        ]

    def footprint(self) -> Footprint:
        me, total = self.cast.me, summed(self.files.values())
        return Footprint(
            self.repo.root,
            self.repo.name,
            total[me],
            total.total(),
            round(total[me] / (total.total() or 1), 3),
            files=sum(me in tally for tally in self.files.values()),
            commits=sum(commit.author == me for commit in self.commits()),
            areas=[
                Area(*self._place(part), [self.cast.holder(me, part.tally)])
                for part in main_areas(self.parts, me, _MOST_OWN_AREAS)
            ],
        )

    def _place(self, part: Part) -> tuple[str, str, str, int, int]:
        root = self.repo.root
        return root, part.folder or ".", join(root, part.folder), len(part.paths), part.lines
