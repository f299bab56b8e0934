"""Answers questions about who knows what, within the caller's scope."""

import os
import time
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, zip_longest

from pensieve.app.finder import Finder, check_limit
from pensieve.app.freshness import Freshness
from pensieve.app.library import Library, absolute
from pensieve.app.overview import choose_repo
from pensieve.app.people import across
from pensieve.app.people.blamed import Blamed
from pensieve.app.people.cast import Cast, PersonOf
from pensieve.app.people.doubts import Doubts
from pensieve.app.people.holding import Holding, Visible
from pensieve.app.people.matching import matching_files, weakness
from pensieve.app.people.owners import PATIENCE_SECONDS, Owners
from pensieve.app.source import Source
from pensieve.app.views import Caller, View
from pensieve.core.errors import InvalidRequestError, NotFoundError, OutOfScopeError
from pensieve.core.paths import join, relative
from pensieve.people import answers
from pensieve.people.experts import Matched
from pensieve.people.ownership import DAY, UNKNOWN

_FILES_PER_TOPIC = 12


class Knowledge:
    """`repo` is a name or a path, and None is every repo in scope.

    `wait` is the most seconds to spend on indexing and blame. What is left goes on in the
    background, and the answer says so.
    """

    def __init__(
        self,
        library: Library,
        freshness: Freshness,
        finder: Finder,
        owners: Owners,
        person_of: PersonOf,
    ) -> None:
        self._library, self._freshness, self._finder = library, freshness, finder
        self._owners, self._person_of = owners, person_of

    def experts(
        self,
        topic: str,
        caller: Caller,
        repo: str | None = None,
        limit: int = 8,
        wait: float | None = None,
    ) -> answers.Experts:
        """A topic that is the path of a file or a folder stands for all of its lines."""
        if not topic.strip():
            raise InvalidRequestError("The topic is empty.")
        check_limit(limit)
        view, repos, doubts, deadline = self._begin(caller, repo, wait)
        if place := _as_path(topic, view, repos):
            return self._experts_on_path(place, view, limit, doubts, deadline)
        files = matching_files(self._finder, topic, caller, repos, _FILES_PER_TOPIC)
        matched: list[Matched] = []
        blames = []
        for source in repos:
            own = {each.inner: each for each in files if each.root == source.root}
            if own or len(repos) == 1:
                blames.append(blamed := self._blame(source, list(own), doubts, deadline))
                matched += [
                    Matched(join(source.root, path), each.relevance, each.weights, spans)
                    for path, each in own.items()
                    if (spans := blamed.spans(path))
                ]
        remarks = [*_readings(topic, view, repos), *weakness(files)]
        people = across.experts(matched, self.cast(blames, view), limit)
        return answers.Experts(people, **doubts.fields(*remarks))

    def owners_of(self, path: str, caller: Caller, wait: float | None = None) -> answers.Owned:
        """Of a file or a folder."""
        view, _, doubts, deadline = self._begin(replace(caller, focus=absolute(path)), None, wait)
        place, repo = absolute(path), self._library.sources.owner(absolute(path))
        if not (view.allows(place) and repo in view.sources):
            raise OutOfScopeError(f"{path} is outside this scope ({view.name}), or is not indexed.")
        if not (repo and repo.checkout):
            raise NotFoundError(f"{path} is not in a git repo.")
        if not os.path.exists(place):
            raise NotFoundError(f"There is no file or folder {path}.")
        paths = self._paths_at(place, view, repo)
        blamed = self._blame(repo, paths, doubts, deadline)
        cast, tallies = self.cast([blamed], view), blamed.tallies(paths)
        tally = cast.summed(tallies)
        return answers.Owned(place, tally.total(), cast.holders(tally), **doubts.fields())

    def authors_of(
        self, root: str, groups: Sequence[Sequence[str]], seconds: float
    ) -> list[list[answers.Holder]]:
        """For each group of a repo's files, which the caller has checked against their scope."""
        if not ((repo := self._library.sources.at(root)) and repo.checkout):
            return [[] for _ in groups]
        inner = [[relative(path, root) or "" for path in paths] for paths in groups]
        by_turns = filter(None, chain.from_iterable(zip_longest(*inner)))
        blamed = self._owners.blamed(repo, by_turns, seconds)
        cast = self.cast([blamed])
        return [cast.holders(cast.summed(blamed.tallies(paths))) for paths in inner]

    def prepare(self, cwd: str) -> None:
        """Read the history of the repo around a folder, if it is indexed."""
        if (repo := self._library.sources.owner(cwd)) and repo.checkout and repo.is_searchable:
            self._owners.with_paths(repo, PATIENCE_SECONDS)

    def others_in(self, path: str, cwd: str) -> answers.Owned | None:
        """Return a file's authors if it is mostly theirs and not yours. This waits for no index."""
        view, repo = (
            self._freshness.as_it_is(Caller("auto", cwd)),
            self._library.sources.owner(path),
        )
        if not (
            repo and repo.checkout and repo in view.sources and view.bounds and view.allows(path)
        ):
            return None
        paths = [relative(path, repo.root) or ""]
        blamed = self._owners.blamed(repo, paths, may_miss_edits=True)
        cast = self.cast([blamed])
        tally = cast.summed(blamed.tallies(paths))
        others = [each for each in cast.holders(tally) if not each.is_you]
        is_theirs = sum(each.lines for each in others) * 2 > tally.total()
        return answers.Owned(path, tally.total(), others) if is_theirs else None

    def people_of(
        self, caller: Caller, repo: str | None = None, wait: float | None = None
    ) -> answers.Members:
        """Of one repo, which is the caller's own unless it is named."""
        holdings, doubts = self._holdings(caller, repo, wait, only_one=True)
        people = [member for each in holdings for member in each.members()]
        return answers.Members(holdings[0].repo.root, people, **doubts.fields())

    def gaps(
        self,
        caller: Caller,
        repo: str | None = None,
        wait: float | None = None,
        *,
        every_area: bool = False,
    ) -> answers.Gaps:
        holdings, doubts = self._holdings(caller, repo, wait)
        found = [gap for each in holdings for gap in each.gaps() if gap.is_gap or every_area]
        found.sort(
            key=lambda g: (not g.is_gap, -g.lines * g.inactive_share / (1 + g.active_people))
        )
        return answers.Gaps(found, **doubts.fields())

    def unexplored(
        self, caller: Caller, repo: str | None = None, wait: float | None = None
    ) -> answers.UnexploredAreas:
        holdings, doubts = self._holdings(caller, repo, wait)
        areas = [area for each in holdings for area in each.unexplored()]
        has_work = areas or any((own := each.footprint()).lines or own.commits for each in holdings)
        remarks = ["Nothing here is yours yet, going by git's `user.email`."] * (not has_work)
        return answers.UnexploredAreas(areas, **doubts.fields(*remarks))

    def footprint(
        self, caller: Caller, repo: str | None = None, wait: float | None = None
    ) -> answers.Footprints:
        holdings, doubts = self._holdings(caller, repo, wait)
        repos = sorted((each.footprint() for each in holdings), key=lambda each: -each.lines)
        return answers.Footprints(repos, **doubts.fields())

    def overlaps(
        self, caller: Caller, repo: str | None = None, wait: float | None = None
    ) -> answers.Overlaps:
        holdings, doubts = self._holdings(caller, repo, wait)
        return answers.Overlaps(across.overlaps(holdings), **doubts.fields())

    def shipped(
        self, caller: Caller, repo: str | None = None, days: int = 90, wait: float | None = None
    ) -> answers.Shipped:
        """This needs the history alone, and no blame."""
        view, repos, doubts, deadline = self._begin(caller, repo, wait)
        holdings = []
        for source in repos:
            blamed = self._owners.with_paths(source, deadline - time.monotonic())
            doubts.see(blamed, [])
            cast = self.cast([blamed], view)
            holdings.append(Holding(source, Visible(view, source), blamed, cast))
        people = across.shipped(holdings, time.time() - days * DAY)
        return answers.Shipped(people, **doubts.fields())

    def cast(self, blames: Sequence[Blamed], view: View | None = None) -> Cast:
        """With no view, names are only those that the repos themselves give."""
        me, sees_all = blames[0].me if blames else UNKNOWN, bool(view and view.bounds is None)
        return Cast(self._person_of, [each.history for each in blames], me, sees_all=sees_all)

    def cast_for(self, blamed: Blamed, caller: Caller) -> Cast:
        return self.cast([blamed], self._freshness.as_it_is(caller))

    def _begin(
        self, caller: Caller, repo: str | None, wait: float | None, *, only_one: bool = False
    ) -> tuple[View, list[Source], Doubts, float]:
        began = time.monotonic()
        if caller.path:
            self._owners.read_ahead(self._library.name(caller.path))
        view, indexing = self._freshness.view(caller, wait)
        repos = [choose_repo(view, repo)] if repo or only_one else self._owners.repos(view)
        if repos and not repos[0].checkout:
            raise NotFoundError(f"{repos[0].root} is not a git repo, so it has no history.")
        doubts = Doubts(indexing, [] if repos else [_why_no_repo(view)])
        if wait is None:
            began, wait = time.monotonic(), float("inf") if caller.path else PATIENCE_SECONDS
        return view, repos, doubts, began + wait

    def _holdings(
        self, caller: Caller, repo: str | None, wait: float | None, *, only_one: bool = False
    ) -> tuple[list[Holding], Doubts]:
        view, repos, doubts, deadline = self._begin(caller, repo, wait, only_one=only_one)
        holdings = []
        for source in repos:
            visible = Visible(view, source)
            paths = sorted(visible.of(self._owners.blamed(source).paths))
            blamed = self._blame(source, paths, doubts, deadline)
            if visible.is_whole:
                self._owners.want(source)
            holdings.append(Holding(source, visible, blamed, self.cast([blamed], view)))
        return holdings, doubts

    def _blame(self, repo: Source, paths: list[str], doubts: Doubts, deadline: float) -> Blamed:
        blamed = self._owners.blamed(repo, paths, deadline - time.monotonic())
        doubts.see(blamed, paths)
        if blamed.missing(paths):
            self._owners.want(repo)
        return blamed

    def _paths_at(self, place: str, view: View, repo: Source) -> list[str]:
        inner = relative(place, repo.root)
        paths = Visible(view, repo).of(self._owners.blamed(repo).paths)
        return sorted(p for p in paths if not inner or p == inner or p.startswith(f"{inner}/"))

    def _experts_on_path(
        self, place: tuple[Source, str], view: View, limit: int, doubts: Doubts, deadline: float
    ) -> answers.Experts:
        repo, path = place
        paths = self._paths_at(path, view, repo)
        blamed = self._blame(repo, paths, doubts, deadline)
        matched = [
            # With this relevance, a score is a count of lines.
            Matched(join(repo.root, each), lines**0.5, [1.0] * lines, spans)
            for each in paths
            if (spans := blamed.spans(each)) and (lines := sum(span.lines for span in spans))
        ]
        people = across.experts(matched, self.cast([blamed], view), limit)
        return answers.Experts(people, **doubts.fields())


def _why_no_repo(view: View) -> str:
    if view.unindexed:
        return f"{view.unindexed} is not indexed. `pensieve repo index` or index_path indexes it."
    return "No indexed git repo is in this scope, so there is no history to go by."


def _readings(topic: str, view: View, repos: list[Source]) -> list[str]:
    """Say so where a topic may have been meant as a path."""
    if (place := _as_path(f"{topic}/", view, repos)) and os.path.isdir(place[1]):
        return [f"`{topic}` was taken as a topic. `{topic}/` asks about the folder."]
    is_pathlike = "/" in topic and len(topic.split()) == 1 and ":" not in topic
    return ["There is no such path in this scope, so it was taken as a topic."] * is_pathlike


def _as_path(topic: str, view: View, repos: list[Source]) -> tuple[Source, str] | None:
    """A plain word is a topic, even where a folder has that name."""
    if not (topic.isprintable() and set(topic) & {"/", ".", os.sep}):
        return None
    starts = [view.home] if view.home else []
    for start in (*starts, *(repo.root for repo in repos)):
        path = os.path.realpath(os.path.join(start, os.path.expanduser(topic)))
        around = [repo for repo in repos if relative(path, repo.root) is not None]
        if around and view.allows(path) and os.path.exists(path):
            return max(around, key=lambda repo: len(repo.root)), path
    return None
