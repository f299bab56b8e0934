"""Where things are in a repo, from the index alone."""

import os
from collections import Counter
from dataclasses import dataclass, field

from pensieve.app.finder import Finder
from pensieve.app.freshness import Progress
from pensieve.app.library import absolute
from pensieve.app.source import Source
from pensieve.app.views import Caller, View
from pensieve.core.errors import InvalidRequestError, OutOfScopeError
from pensieve.people.answers import Holder
from pensieve.search.folders import entries_below
from pensieve.search.index import Snapshot
from pensieve.search.roles import Role
from pensieve.sources.files.manifests import MANIFESTS, dependencies

_README_CHARS = 600
_MOST_FOLDERS = 30


@dataclass(frozen=True, slots=True)
class TopicInBrief:
    label: str
    files: int
    examples: list[str]
    authors: list[Holder]
    """Of its most typical files."""


@dataclass(frozen=True, slots=True)
class Overview:
    name: str
    root: str
    repo: str | None
    branch: str | None
    files: int
    lines: int
    languages: dict[str, int]
    """Lines in each, most first."""
    folders: dict[str, int]
    """Files in the biggest folders, two levels deep."""
    readme: str
    dependencies: list[str]
    largest: dict[str, int]
    """Lines in the longest source files."""
    topics: list[TopicInBrief] = field(default_factory=list)
    is_finding_topics: bool = False


def overview(finder: Finder, caller: Caller, repo: str | None) -> Overview:
    def describe(view: View, _: Progress | None, snapshot: Snapshot) -> Overview:
        return _describe(choose_repo(view, repo), view, snapshot)

    return finder.with_index(caller, describe)


def choose_repo(view: View, wanted: str | None) -> Source:
    if not wanted:
        matching = [source for source in view.sources if source.root == view.home]
        matching = matching or [
            source for source in view.sources if not (source.base or source.connection)
        ]
    elif os.path.isabs(os.path.expanduser(wanted)):
        matching = [source for source in view.sources if source.root == absolute(wanted)]
    else:
        named = [
            s
            for s in view.sources
            if wanted.casefold() in (s.name.casefold(), s.id.casefold(), s.repo)
        ]
        matching = [source for source in named if not source.base] or named
    if not matching:
        what = repr(wanted) if wanted else "at all"
        raise OutOfScopeError(f"This scope ({view.name}) has no indexed repo {what}.")
    if len(matching) > 1:
        roots = ", ".join(source.root for source in matching[:20])
        raise InvalidRequestError(f"Say which repo, by its path: {roots}.")
    return matching[0]


def _describe(source: Source, view: View, snapshot: Snapshot) -> Overview:
    entries = dict(entries_below(snapshot, view.scope, source.root))
    languages: Counter[str] = Counter()
    folders: Counter[str] = Counter()
    for path, entry in entries.items():
        languages[entry.item.language or "other"] += entry.lines
        parents = path.split("/")[:-1]
        folders.update(
            "/".join(parents[:depth]) + "/" for depth in range(1, min(len(parents), 2) + 1)
        )
    readmes = sorted(
        path for path in entries if "/" not in path and path.lower().startswith("readme")
    )
    required = [
        each
        for name in MANIFESTS
        if name in entries
        for each in dependencies(name, snapshot.text(entries[name].item.id))
    ]
    code = Counter(
        {path: entry.lines for path, entry in entries.items() if entry.role == Role.SOURCE}
    )
    return Overview(
        name=source.name,
        root=source.root,
        repo=source.repo,
        branch=source.checkout.branch if source.checkout else None,
        files=len(entries),
        lines=languages.total(),
        languages=dict((+languages).most_common(8)),
        folders=dict(sorted(folders.most_common(_MOST_FOLDERS))),
        readme=snapshot.text(entries[readmes[0]].item.id)[:_README_CHARS].strip()
        if readmes
        else "",
        dependencies=list(dict.fromkeys(required))[:40],
        largest=dict(code.most_common(8)),
    )
