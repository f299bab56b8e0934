"""Puts what a circle knows of a person into the records that callers get."""

import os
import re
import time
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from heapq import nlargest

from pensieve.app.people.circle import Circle
from pensieve.app.people.reading import Repo
from pensieve.app.sessions.session import iso
from pensieve.core.paths import join
from pensieve.people.authorship import ACTIVE_DAYS, YOU, Commit
from pensieve.people.identity import GITHUB, SLACK, Identity
from pensieve.people.names import folded
from pensieve.people.ownership import DAY
from pensieve.people.profiles import (
    Account,
    Colleague,
    Edit,
    Profile,
    Pull,
    Reason,
    RecentCommit,
    RepoWork,
)
from pensieve.people.roles import inferred_role, role_for
from pensieve.people.tally import focused, main_folders

_TELLING_COMMITS, _SHOWN = 200, 12
_SQUASHED = re.compile(r"(.+) \(#(\d{1,9})\)")


class Portraits:
    def __init__(self, circle: Circle, picture: Callable[[Sequence[Identity]], str]) -> None:
        self.circle, self._directory, self._picture = circle, circle.directory, picture
        self._role_for = cache(role_for)
        self._role, self._words = cache(self._infer_role), cache(self._gather_words)

    def colleague(self, id: str) -> Colleague:
        person, last = self._directory.people[id], self.circle.last_active.get(id)
        ties = self.circle.ties.get(id, ())
        theirs = sorted(self._directory.members[id], key=lambda each: -each.uses)
        handle = next((_handle(each) for each in theirs if each.email != YOU), "")
        return Colleague(
            *(id, person.name, handle, person.is_you, self._picture(theirs)),
            *self._role(id),
            closeness=round(self.circle.closeness(id), 3),
            reasons=[Reason(t.kind, t.text, t.number, iso(t.last), t.examples) for t in ties],
            repos=self._repo_names(id),
            last_active=iso(last) if last else None,
            is_active=person.is_you or self._is_active(person.emails, last or 0),
        )

    def fits(self, id: str, words: Sequence[str]) -> bool:
        return all(word in self._words(id) for word in words)

    def profile(self, id: str) -> Profile:
        work, theirs = self._work(id), self._directory.members[id]
        commits = ((repo, commit) for repo, commits in work for commit in commits[:_SHOWN])
        latest = nlargest(_SHOWN, commits, key=lambda pair: pair[1].time)
        # A later word on a pull request replaces an earlier.
        pulls = {each.url.lower() or each.title: each for each in self._pulls(id, work)}
        accounts = [
            Account(e.id, e.service, _handle(e), e.name, e.aliases)
            for e in theirs
            if e.email != YOU
        ]
        return Profile(
            self.colleague(id),
            [self._repo_work(id, repo, commits) for repo, commits in work],
            nlargest(_SHOWN, pulls.values(), key=lambda pull: pull.time),
            [RecentCommit(r.source.name, c.id, c.subject, iso(c.time)) for r, c in latest],
            sorted(accounts, key=lambda each: (each.service, each.handle)),
            list(self._edits(id)),
        )

    def _is_active(self, emails: Sequence[str], last: float) -> bool:
        authors = (repo.authors.get(email) for repo in self.circle.repos for email in emails)
        is_recent = time.time() - last <= ACTIVE_DAYS * DAY
        return is_recent or any(each and each.is_active for each in authors)

    def _gather_words(self, id: str) -> str:
        theirs = self._directory.members[id]
        names = (text for each in theirs for text in (each.name, each.email, *each.logins))
        return folded(" ".join([*names, self._role(id)[0], *self._repo_names(id)]))

    def _repo_names(self, id: str) -> list[str]:
        return [repo.source.name for repo, _ in self._work(id)]

    def _infer_role(self, id: str) -> tuple[str, bool]:
        titled = [each for each in self._directory.members[id] if each.title]
        if titled:
            return max(titled, key=lambda each: each.service == SLACK).title, False
        commits = (each for _, commits in self._work(id) for each in commits[:_TELLING_COMMITS])
        latest = nlargest(_TELLING_COMMITS, commits, key=lambda each: each.time)
        role = inferred_role(map(focused, latest), self._role_for)
        return role, bool(role)

    def _work(self, id: str) -> list[tuple[Repo, list[Commit]]]:
        """The repos in which they have most commits come first, and the newest commits."""
        emails, found = self._directory.people[id].emails, []
        for repo in self.circle.repos:
            if known := [email for email in emails if email in repo.authors]:
                by_author = repo.tally.by_author if repo.tally else {}
                commits = [commit for email in known for commit in by_author.get(email, ())]
                found.append((repo, sorted(commits, key=lambda each: -each.time)))
        return sorted(found, key=lambda pair: (-len(pair[1]), pair[0].source.name))

    def _repo_work(self, id: str, repo: Repo, commits: list[Commit]) -> RepoWork:
        authors = [repo.authors[e] for e in self._directory.people[id].emails if e in repo.authors]
        return RepoWork(
            *(repo.source.name, repo.source.root, sum(each.commits for each in authors)),
            *(iso(min(each.first for each in authors)), iso(max(each.last for each in authors))),
            is_active=any(each.is_active for each in authors),
            areas=main_folders(
                commits[:_TELLING_COMMITS], lambda f: os.path.isdir(join(repo.source.root, f))
            ),
        )

    def _pulls(self, id: str, work: list[tuple[Repo, list[Commit]]]) -> Iterator[Pull]:
        for repo, commits in work:
            place = repo.source.repo or ""
            for commit in commits[:_TELLING_COMMITS] if place.startswith("github.com/") else ():
                if match := _SQUASHED.fullmatch(commit.subject):
                    url = f"https://{place}/pull/{match[2]}"
                    yield Pull(match[1], url, "merged", repo.source.name, iso(commit.time))
        for item, roles in self.circle.parts:
            if item.is_pull_request and "author" in roles.get(id, ()):
                name = item.place.rpartition("/")[2]
                yield Pull(item.title, item.url, item.status.lower(), name, iso(item.updated))
        for thread in self.circle.threads if id == self._directory.you else ():
            for name, pull in thread.pulls:
                moment = iso(pull.closed or pull.created or thread.updated)
                yield Pull(pull.title, pull.url, pull.state, name, moment)

    def _edits(self, id: str) -> Iterator[Edit]:
        """Newest first. One that rests on what the caller cannot see is left out."""
        seen, owner = self._directory.identities, self._directory.owner
        for each in reversed(self._directory.decisions):
            kept, moved = ([i for i in ids if i in seen] for ids in (each.kept, each.moved))
            if kept and moved and id in map(owner.get, kept + moved):
                named = kept[:1] + moved if each.kind == "merge" else moved
                handles = list(dict.fromkeys(_handle(seen[i]) for i in named))
                yield Edit(each.id, each.kind, iso(each.at), handles)


def _handle(identity: Identity) -> str:
    if identity.service == GITHUB and identity.account:
        return f"@{identity.account}"
    return identity.email or identity.account or identity.name
