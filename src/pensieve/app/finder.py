"""Search, from a caller's request to hits that have been checked against the disk."""

import os
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime
from typing import TYPE_CHECKING, TypeVar

from pensieve.app.dates import CommitDates
from pensieve.app.feeds.lookup import SharedLookup
from pensieve.app.freshness import Freshness, Progress, as_edited, needed
from pensieve.app.indexing.indexer import Indexer
from pensieve.app.library import Library, absolute
from pensieve.app.meaning.asking import Asking
from pensieve.app.meaning.embedding import Embedding
from pensieve.app.results import MOST_HITS, Results, check_limit, filters_for
from pensieve.app.sessions.recall import Recall, Recalled
from pensieve.app.source import item_id
from pensieve.app.views import Caller, View
from pensieve.core.access import Principal, Right
from pensieve.core.errors import InvalidRequestError, OutOfScopeError, PensieveError
from pensieve.core.paths import relative
from pensieve.core.settings_file import SettingsFile
from pensieve.search.completion import completed
from pensieve.search.conversations.blend import blend
from pensieve.search.conversations.engine import KINDS as CONVERSATION_KINDS
from pensieve.search.engine import Answer, Engine
from pensieve.search.index import Snapshot, catching_panics
from pensieve.search.items import COLLECTED_KINDS, Hit, item_key
from pensieve.search.meaning.sense import Sense
from pensieve.search.query import (
    MEDIA_KINDS,
    RETRIED_AS_TEXT,
    Filter,
    Query,
    parse,
    people_named,
    without_kinds,
)
from pensieve.search.ranking import Ranking
from pensieve.search.scope import Authors
from pensieve.search.wording import read_wording

if TYPE_CHECKING:
    from pensieve.app.people.lookup import Lookup

__all__ = ["MOST_HITS", "Finder", "Results", "check_limit", "filters_for"]

_RARE_WORD_HITS = 3
_ONLY_IN_SCOPE = (
    "Only this scope's sessions were searched. `pensieve search --scope all` has the rest."
)
_ONLY_OF_THREADS = (
    "This scope has only its threads' items. `pensieve search --scope all` has the rest."
)
_NO_SESSIONS = "No agent's sessions are being read. `pensieve setup threads` starts that."

T = TypeVar("T")


class Finder:
    def __init__(
        self,
        library: Library,
        freshness: Freshness,
        indexer: Indexer,
        settings: SettingsFile,
        recall: Recall,
        embedding: Embedding,
        shared: SharedLookup,
    ) -> None:
        self.shared = shared
        self._recall, self._embedding = recall, embedding
        self._library, self._freshness = library, freshness
        self._indexer, self._settings = indexer, settings
        self.ranking = Ranking()
        self.people: Lookup | None = None
        """Set afterwards, since finding people takes a search."""

    def search(
        self,
        query: str,
        caller: Caller,
        *,
        kind: str | None = None,
        within: str | None = None,
        limit: int = 10,
        wait: float | None = None,
        is_typing: bool = False,
    ) -> Results:
        if caller.principal and not (caller.may(Right.FIND) or caller.path):
            asker = self.sharer(caller, "Memory")
            return self.shared.search(query, asker, kind=kind, within=within, limit=limit)
        caller.require(Right.FIND)
        filters = filters_for(kind, within)
        if not (query.strip() or filters):
            raise InvalidRequestError("The query is empty.")
        check_limit(limit)
        if caller.path and not caller.may(Right.ADMIN):
            owner = self._library.current().owner(absolute(caller.path))
            # Naming a folder makes it a source, and only its owner may have more of a machine read.
            if not (owner and owner.is_searchable):
                caller.require(Right.ADMIN)
        elif caller.path:
            source = self._library.name(caller.path)
            if self.people:
                self.people.read_ahead(source)
        meant = self._meant(query)
        if is_typing:
            query = self._completed(query, caller, wait)
        asking = Asking(self._embedding, meant)
        results = self._search(query, caller, filters, limit, wait, asking)
        if asking.was_loading and not (results.hits or is_typing):
            # With nothing to show meanwhile, the model is worth the wait.
            asking = Asking(self._embedding, meant, is_patient=True)
            results = self._search(query, caller, filters, limit, wait, asking)
        return replace(
            results,
            notes=[*results.notes, *asking.notes()],
            mode="hybrid" if asking.was_used else "words",
            warming=asking.was_loading,
        )

    def sharer(self, caller: Caller, wanted: str) -> Principal:
        """Return who asks for memory or the workspace, or raise if the scope leaves those out."""
        if not (caller.principal and self._has_shared(caller)):
            raise OutOfScopeError(f"{wanted} is outside this scope. `auto` and `all` have it.")
        return caller.principal

    def _has_shared(self, caller: Caller) -> bool:
        name = self._settings.current().default_scope if caller.scope is None else caller.scope
        return name in ("", "all", "auto") and not caller.path

    def asking(self, query: str) -> Asking:
        return Asking(self._embedding, self._meant(query))

    def _meant(self, query: str) -> str:
        meant = parse(query, datetime.now()).text if self._embedding.choice.is_on else ""
        return meant if read_wording(meant).has_meaning else ""

    def _search(
        self,
        query: str,
        caller: Caller,
        filters: list[Filter],
        limit: int,
        wait: float | None,
        asking: Asking,
    ) -> Results:
        parsed = parse(query, datetime.now())
        asked = replace(parsed, filters=(*parsed.filters, *filters))
        kinds, projects = set(asked.wanted("kind")), asked.wanted("project")
        if self.people and "person" in kinds:
            return self._with_people(self.people, query, caller, filters, limit, wait, asking)
        asks_for_sessions = bool(projects) or not kinds.isdisjoint(CONVERSATION_KINDS)
        # A path asks for what is in that folder, and a session's file is elsewhere.
        wants_sessions = asks_for_sessions or not (kinds or caller.path)
        wants_files = not (projects or (kinds and kinds.issubset(CONVERSATION_KINDS)))

        def attempt(
            view: View, progress: Progress | None, snapshot: Snapshot
        ) -> tuple[View, Progress | None, Answer, bool]:
            media = asking.media(is_asked_for=bool(kinds) and kinds.issubset(MEDIA_KINDS))
            has_by = any(each.name == "by" for each in asked.filters)
            bylines = self.people.bylines(view, caller, wait) if self.people and has_by else None
            engine = self.engine(snapshot, view, asking.text("files"), media, bylines)
            with self._embedding.traffic.searching(needed(view) if view.bounds is not None else ()):
                answer = engine.search(query, limit, filters)
            if bylines:
                progress = progress or bylines.progress
                answer = replace(answer, notes=[*answer.notes, *bylines.notes])
            hits = self.checked(answer.hits)
            return view, progress, replace(answer, hits=hits), hits != answer.hits

        view, progress, files, warnings = self._freshness.as_it_is(caller), None, Answer([], []), []
        has_sessions = wants_sessions and self._recall.is_on
        asker = caller.principal if wants_files and self._has_shared(caller) else None
        shared = self.shared.begin(query, asker, filters, limit, asking, wait) if asker else None
        if wants_files and (view.sources or not has_sessions):
            view, progress, files, was_stale = self.with_index(caller, attempt, wait)
            if was_stale and not progress:
                view, progress, files, _ = self.with_index(caller, attempt, wait)
        if wants_files:
            warnings = self._warnings(view, caller)
        if shared:
            files = shared(files)
        hits, notes = files.hits, files.notes
        if has_sessions:
            sense = asking.text("sessions")
            with self._embedding.traffic.searching():
                recalled = self._recall.search(query, filters, view, limit, wait, sense)
            hits, notes = _merged(query, files, recalled, limit)
            progress = progress or recalled.indexing
            if not hits and view.bounds is not None and (asks_for_sessions or asked.wanted("in")):
                notes = [*notes, _ONLY_IN_SCOPE]
        elif asks_for_sessions:
            notes = [*notes, _NO_SESSIONS]
        has_items = any(each.connection and each.is_searchable for each in self._library.sources)
        wants_items = not kinds.isdisjoint(COLLECTED_KINDS) if kinds else has_items
        if not hits and view.name == "auto" and wants_items:
            notes = [*notes, _ONLY_OF_THREADS]
        if self.people and asked == Query(asked.text) and _may_be_a_name(asked.text, files):
            named = self.people.named(asked.text, view, caller)
            hits = [*(replace(e, score=hits[0].score if hits else 0.0) for e in named), *hits][
                :limit
            ]
        unindexed = view.unindexed if wants_files else None
        return Results(hits, [*notes, *warnings], view.name, view.home, unindexed, progress)

    def _with_people(
        self,
        people: "Lookup",
        query: str,
        caller: Caller,
        filters: list[Filter],
        limit: int,
        wait: float | None,
        asking: Asking,
    ) -> Results:
        """People come first, and then the hits of any other kind that was asked for."""
        view, progress = self._freshness.view(caller, wait)
        topic, kinds = without_kinds(query)
        text = parse(topic, datetime.now()).text
        if names := people_named(query):
            hits, notes, blaming = people.called(text, names, view, caller, limit)
        else:
            hits, notes, blaming = people.about(text, topic, view, caller, limit, wait)
        found = Results(hits, notes, view.name, view.home, view.unindexed, progress or blaming)
        others = [each for each in (*kinds, *filters) if each != Filter("kind", "person")]
        if not any(each.name == "kind" and not each.negated for each in others):
            return found
        rest = self._search(topic, caller, others, limit, wait, asking)
        return replace(rest, hits=[*hits, *rest.hits][:limit], notes=[*notes, *rest.notes])

    def authors(self, view: View, caller: Caller) -> Authors | None:
        """Return what an engine needs for `by:`. It costs nothing unless that is in the query."""
        return self.people.bylines(view, caller, None) if self.people else None

    def engine(
        self,
        snapshot: Snapshot,
        view: View,
        text: Sense | None,
        media: Sense | None,
        authors: Authors | None = None,
    ) -> Engine:
        dates = CommitDates(self._library.sources)
        return Engine(snapshot, view.scope, dates, self.ranking, text, media, authors)

    def checked(self, hits: list[Hit]) -> list[Hit]:
        return [checked for hit in hits if (checked := self._checked(hit))]

    def with_index(
        self,
        caller: Caller,
        use: Callable[[View, Progress | None, Snapshot], T],
        wait: float | None = None,
    ) -> T:
        """Run something that reads the index, once it is current. If it is damaged, rebuild it."""
        storage = self._indexer.storage
        try:
            with catching_panics():
                view, progress = self._freshness.view(caller, wait)
                return use(view, progress, self._indexer.storage.words.snapshot)
        except PensieveError:
            raise
        except Exception:
            if not storage.is_damaged():
                raise
        self._indexer.rebuild(storage)
        view, progress = self._freshness.view(caller, wait)
        return use(view, progress, self._indexer.storage.words.snapshot)

    def _completed(self, query: str, caller: Caller, wait: float | None) -> str:
        def attempt(view: View, _: Progress | None, snapshot: Snapshot) -> str:
            sessions = [self._recall.words(view, wait)] if self._recall.is_on else []
            asker = caller.principal if self._has_shared(caller) else None
            shared = self.shared.words(asker) if asker else []
            return completed(query, (snapshot, view.scope), *sessions, *shared)

        return self.with_index(caller, attempt, wait)

    def _checked(self, hit: Hit) -> Hit | None:
        if hit.kind in ("folder", "repo"):
            return hit if os.path.isdir(hit.path) else None
        if hit.kind == "other" and not hit.unread and self._embedding.media:
            key = item_key(item_id(hit.source, hit.title))
            hit = replace(hit, unread=self._embedding.why_unread(key))
        return as_edited(hit) if self._freshness.is_stale(hit.path) else hit

    def _warnings(self, view: View, caller: Caller) -> list[str]:
        warnings = []
        if self._settings.problem:
            warnings.append(f"{self._settings.problem} The last good settings are in use.")
        for source in view.sources:
            tracker = self._indexer.tracker(source.id)
            if problem := source.problem or (tracker and tracker.problem):
                is_named = caller.path and source == self._library.sources.owner(view.name)
                if is_named and not self._indexer.storage.ledger.counts(source.id):
                    raise PensieveError(problem)
                warnings.append(f"{source.root} may be out of date. {problem}")
            elif source.state == "skipped" and view.bounds is not None:
                has_index = source.id in self._indexer.storage.ledger.sources()
                effect = "changes to it are not indexed" if has_index else "it is not in the index"
                warnings.append(
                    f"{source.root} is skipped, so {effect}. `pensieve repo index` resumes it."
                )
        for folder in view.bounds or ():
            is_covered = any(
                relative(folder, s.root) is not None or relative(s.root, folder)
                for s in view.sources
            )
            if not is_covered and folder != view.unindexed:
                warnings.append(f"{folder} is in this scope, but is not indexed.")
        if view.left_out and view.bounds is not None:
            roots = ", ".join(source.root for source in view.left_out[:3])
            warnings.append(f"Over max_repo_files, and not searched: {roots}.")
        return warnings


def _may_be_a_name(text: str, files: Answer) -> bool:
    """One word may be both a first name and a word of the code, as `mark` and `Page` are."""
    if not text.isalpha():
        return True
    return not files.is_definition and (text.istitle() or len(files.hits) <= _RARE_WORD_HITS)


def _merged(
    query: str, files: Answer, sessions: Recalled, limit: int
) -> tuple[list[Hit], list[str]]:
    """Where one side took the syntax at its word and found something, the other's retry is moot."""
    retried = [RETRIED_AS_TEXT in side.notes for side in (files, sessions)]
    if files.hits and retried == [False, True]:
        return files.hits, files.notes
    if sessions.hits and (not files.hits or retried == [True, False]):
        return [each.hit for each in sessions.hits], sessions.notes
    notes = list(dict.fromkeys([*files.notes, *sessions.notes]))
    return blend(query, files, sessions.hits, limit), notes
