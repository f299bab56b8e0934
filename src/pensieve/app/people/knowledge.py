"""Answers questions about who knows what, within the caller's scope."""

import os
import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from pensieve.app.finder import Finder, check_limit
from pensieve.app.freshness import Freshness, Progress
from pensieve.app.library import Library, absolute
from pensieve.app.overview import choose_repo
from pensieve.app.people.blamed import Blamed
from pensieve.app.people.cast import Cast, PersonOf, iso
from pensieve.app.people.holding import Holding, Visible
from pensieve.app.people.matching import matching_files
from pensieve.app.people.owners import PATIENCE_SECONDS, Owners
from pensieve.app.source import Source
from pensieve.app.views import Caller, View
from pensieve.core.errors import InvalidRequestError, NotFoundError, OutOfScopeError
from pensieve.core.paths import join, relative
from pensieve.people import answers
from pensieve.people.areas import folder_of, summed
from pensieve.people.experts import Matched, credits
from pensieve.people.footprint import SWEEPING_FILES, overlaps
from pensieve.people.ownership import DAY, UNKNOWN
from pensieve.search.snippets import printable

_FILES_PER_TOPIC = 12
_MOST_EVIDENCE = 3
_MOST_CHANGES = 10
_LEAST_SHARE = 0.02
_NO_REPO = "No indexed git repo is in this scope, so there is no history to go by."


@dataclass(slots=True)
class _Doubts:
    """Collects the reasons for which an answer is not the whole truth."""

    indexing: Progress | None
    notes: list[str]
    done: int = 0
    total: int = 0
    is_pending: bool = False

    def see(self, blamed: Blamed, paths: Sequence[str]) -> None:
        missing = len(blamed.missing(paths))
        self.done, self.total = self.done + len(paths) - missing, self.total + len(paths)
        self.is_pending |= bool(missing) and not blamed.history.failure
        self.notes += blamed.problems()

    def fields(self, *remarks: str) -> dict[str, Any]:
        notes = list(dict.fromkeys(self.notes))
        pending = (self.done, self.total) if self.is_pending or self.indexing else None
        if self.indexing:
            notes.append("Still indexing, so this is partial.")
        elif pending:
            notes.append(
                f"Blame is under way ({self.done:,} of {self.total:,} files), so this is partial."
            )
        return {"notes": [*notes, *remarks], "complete": not notes, "pending": pending}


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
        return self._ranked(matched, blames, limit, doubts)

    def owners_of(self, path: str, caller: Caller, wait: float | None = None) -> answers.Owned:
        """Of a file or a folder."""
        view, _, doubts, deadline = self._begin(replace(caller, focus=absolute(path)), None, wait)
        place, repo = absolute(path), self._library.sources.owner(absolute(path))
        if not (view.allows(place) and repo in view.sources):
            raise OutOfScopeError(f"{path} is outside this scope ({view.name}), or is not indexed.")
        if not (repo and repo.checkout):
            raise NotFoundError(f"{path} is not in a git repo.")
        paths = self._paths_at(place, view, repo)
        blamed = self._blame(repo, paths, doubts, deadline)
        cast, tallies = self.cast([blamed]), blamed.tallies(paths)
        tally = summed(map(cast.by_person, tallies.values()))
        return answers.Owned(place, tally.total(), cast.holders(tally), **doubts.fields())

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
        shared: dict[str, Counter[str]] = defaultdict(Counter)
        casts: dict[str, Cast] = {}
        total = 0
        for each in holdings:
            me, root = each.cast.me, each.repo.root
            total += sum(sum(tally.values()) for tally in each.files.values() if me in tally)
            for who, files in overlaps(each.files, me).items():
                shared[who].update({join(root, path): lines for path, lines in files.items()})
                if who not in casts or each.cast.is_active(who):
                    casts[who] = each.cast
        people = [
            answers.Overlap(
                **casts[who].facts(who, files.total(), files.total() / total),
                files=len(files),
                paths=[path for path, _ in files.most_common(_MOST_EVIDENCE)],
            )
            for who, files in shared.items()
        ]
        people.sort(key=lambda each: (-each.files, -each.lines, each.id))
        return answers.Overlaps(people, **doubts.fields())

    def shipped(
        self, caller: Caller, repo: str | None = None, days: int = 90, wait: float | None = None
    ) -> answers.Shipped:
        """This needs the history alone, and no blame."""
        view, repos, doubts, deadline = self._begin(caller, repo, wait)
        changes: dict[str, list[answers.Change]] = defaultdict(list)
        areas: dict[str, Counter[str]] = defaultdict(Counter)
        casts: dict[str, Cast] = {}
        for source in repos:
            blamed = self._owners.with_paths(source, deadline - time.monotonic())
            doubts.see(blamed, [])
            holding = Holding(source, Visible(view, source), blamed, self.cast([blamed]))
            for id, who, moment, subject, paths in holding.commits(time.time() - days * DAY):
                changes[who].append(
                    answers.Change(source.root, id, iso(moment), printable(subject))
                )
                folders = {printable(folder_of(path)) or "." for path in paths[:SWEEPING_FILES]}
                areas[who].update(sorted(folders))
                casts[who] = holding.cast
        people = [
            answers.Shipper(
                *(who, casts[who].name(who), casts[who].is_you(who), len(theirs)),
                [folder for folder, _ in areas[who].most_common(3)],
                sorted(theirs, key=lambda each: each.time, reverse=True)[:_MOST_CHANGES],
            )
            for who, theirs in sorted(changes.items(), key=lambda pair: -len(pair[1]))
        ]
        return answers.Shipped(people, **doubts.fields())

    def cast(self, blames: Sequence[Blamed]) -> Cast:
        me = blames[0].me if blames else UNKNOWN
        return Cast(self._person_of, [each.history for each in blames], me)

    def _begin(
        self, caller: Caller, repo: str | None, wait: float | None, *, only_one: bool = False
    ) -> tuple[View, list[Source], _Doubts, float]:
        began = time.monotonic()
        if caller.path:
            self._owners.read_ahead(self._library.name(caller.path))
        view, indexing = self._freshness.view(caller, wait)
        repos = [choose_repo(view, repo)] if repo or only_one else self._owners.repos(view)
        if repos and not repos[0].checkout:
            raise NotFoundError(f"{repos[0].root} is not a git repo, so it has no history.")
        doubts = _Doubts(indexing, [_NO_REPO] * (not repos))
        if wait is None:
            began, wait = time.monotonic(), float("inf") if caller.path else PATIENCE_SECONDS
        return view, repos, doubts, began + wait

    def _holdings(
        self, caller: Caller, repo: str | None, wait: float | None, *, only_one: bool = False
    ) -> tuple[list[Holding], _Doubts]:
        view, repos, doubts, deadline = self._begin(caller, repo, wait, only_one=only_one)
        holdings = []
        for source in repos:
            visible = Visible(view, source)
            paths = sorted(visible.of(self._owners.blamed(source).paths))
            blamed = self._blame(source, paths, doubts, deadline)
            if visible.is_whole:
                self._owners.want(source)
            holdings.append(Holding(source, visible, blamed, self.cast([blamed])))
        return holdings, doubts

    def _blame(self, repo: Source, paths: list[str], doubts: _Doubts, deadline: float) -> Blamed:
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
        self, place: tuple[Source, str], view: View, limit: int, doubts: _Doubts, deadline: float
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
        return self._ranked(matched, [blamed], limit, doubts)

    def _ranked(
        self, matched: list[Matched], blames: list[Blamed], limit: int, doubts: _Doubts
    ) -> answers.Experts:
        cast = self.cast(blames)
        found = credits(matched, cast)
        total = sum(credit.score for credit in found.values())
        ranked = sorted(found.keys() - {UNKNOWN}, key=lambda who: (-found[who].score, who))
        people = [
            answers.Expert(
                **cast.facts(who, sum(each.lines for each in evidence), found[who].score / total),
                files=[answers.Place(*each[1:]) for each in evidence[:_MOST_EVIDENCE]],
            )
            for rank, who in enumerate(ranked[:limit])
            if rank < 3 or found[who].score >= total * _LEAST_SHARE
            for evidence in [sorted(found[who].evidence, reverse=True)]
        ]
        return answers.Experts(people, **doubts.fields())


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
