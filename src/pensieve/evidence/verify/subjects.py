"""What a person asks to have verified, or exported."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Literal, NamedTuple

from pensieve.core.errors import InvalidRequestError, TooLargeError
from pensieve.evidence.verify.commits import of_coverage
from pensieve.evidence.verify.examiner import Examiner
from pensieve.evidence.verify.exports import offline
from pensieve.evidence.verify.exports.lines import FORMAT, MOST_COMMITS, Manifest
from pensieve.evidence.verify.releases import of_release
from pensieve.evidence.verify.reports import Findings, Report, of_run
from pensieve.sources.git.checkout import normalise_remote

if TYPE_CHECKING:
    from pensieve.evidence.forge.auditor import Auditor

_FORMS = "run/ID, commit/REV, range/A..B or release/TAG"
_LONGEST = 300

_Kind = Literal["run", "commit", "range", "release", "file"]
_NAMED: tuple[_Kind, ...] = ("run", "commit", "release")


class Subject(NamedTuple):
    kind: _Kind
    name: str
    """A range's is its head."""
    base: str | None = None

    def __str__(self) -> str:
        return f"{self.kind}/{self.base or ''}{'..' * (self.kind == 'range')}{self.name}"


def subject_of(text: str, *, takes_files: bool = True) -> Subject:
    """A file in a folder named `run` is spelt `./run/…`."""
    kind, slash, name = text.partition("/")
    for known in _NAMED:
        if slash and kind == known:
            return Subject(known, _checked(name, kind))
    if slash and kind == "range":
        base, dots, head = name.partition("..")
        if not dots or head.startswith("."):
            raise InvalidRequestError("A range is range/A..B, or range/..B from the epoch on.")
        return Subject(
            "range", _checked(head or "HEAD", kind), _checked(base, kind) if base else None
        )
    if takes_files and os.path.isfile(text):
        return Subject("file", text)
    raise InvalidRequestError(f"{text[:_LONGEST]} is not {'a file, ' * takes_files}{_FORMS}.")


def examine(
    examiner: Examiner, subject: Subject, auditor: Auditor | None, repository: str | None = None
) -> Findings:
    """A commit and a range need the `auditor` of a clone. A release needs that or a name."""
    if subject.kind == "run":
        return of_run(examiner, subject.name)
    if subject.kind == "release" or not auditor:
        head = auditor.repository.published.get(f"refs/tags/{subject.name}") if auditor else None
        return of_release(examiner, _name(auditor, repository), subject.name, head=head)[0]
    rewrites = auditor.history_problems()
    if subject.kind == "commit":
        coverage = auditor.commit(subject.name)
    else:
        coverage = auditor.range(subject.base, subject.name)
    if not coverage.commits:
        raise InvalidRequestError(f"{subject} has no commits, so there is nothing to verify.")
    return of_coverage(str(subject), coverage.plus(rewrites))


def export(
    examiner: Examiner,
    subject: Subject,
    path: str,
    auditor: Auditor | None = None,
    repository: str | None = None,
) -> Report:
    if subject.kind == "run":
        return offline.export(examiner, path, Manifest(format=FORMAT, run=subject.name))
    name = _name(auditor, repository)
    if subject.kind == "release" or not auditor:
        manifest = Manifest(format=FORMAT, repository=name, release=subject.name)
        return offline.export(examiner, path, manifest)
    found = examine(examiner, subject, auditor)
    if len(found.commits) > MOST_COMMITS:
        raise TooLargeError(f"An export may have {MOST_COMMITS:,} commits. Export less.")
    manifest = Manifest(
        format=FORMAT,
        repository=name,
        head=auditor.repository.resolve(subject.name),
        runs=tuple(sorted({cited.run for each in found.commits for cited in each.evidence})),
    )
    objects = auditor.repository.bench.objects(each.sha for each in found.commits)
    return offline.export(examiner, path, manifest, (raw for *_, raw in objects), found.problems)


def _name(auditor: Auditor | None, given: str | None) -> str | None:
    if auditor:
        return auditor.repository.name
    return given and (normalise_remote(given) or given.lower())


def _checked(name: str, kind: str) -> str:
    is_text = all(not (c < " " or "\x7f" <= c <= "\x9f" or "\ud800" <= c <= "\udfff") for c in name)
    if not (0 < len(name) <= _LONGEST and is_text):
        raise InvalidRequestError(
            f"After {kind}/ comes a name of 1 to {_LONGEST} plain characters."
        )
    return name
