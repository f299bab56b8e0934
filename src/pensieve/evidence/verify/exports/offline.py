"""Makes an exported file, and verifies one. Both run the same examination."""

from collections.abc import Iterable, Sequence
from datetime import datetime

from msgspec.structs import replace

from pensieve.core.errors import InvalidRequestError, NotFoundError
from pensieve.evidence.ports import Source
from pensieve.evidence.verify.commits import of_records
from pensieve.evidence.verify.examiner import Examiner
from pensieve.evidence.verify.exports import lines
from pensieve.evidence.verify.exports.commits import Commit, history, parse_commit
from pensieve.evidence.verify.exports.reading import DamagedFileError, open_exported
from pensieve.evidence.verify.exports.writing import recording
from pensieve.evidence.verify.head import Head
from pensieve.evidence.verify.problems import Problem, short, tampered
from pensieve.evidence.verify.releases import of_release
from pensieve.evidence.verify.reports import UNKNOWN, Findings, Report, failure, of_run, report_of
from pensieve.evidence.verify.trust import Trust

_LIMITS = (
    "A file cannot show today's locks, holds or delete markers, nor that the log has nothing more "
    "on this subject."
)
_MOST_NAMED = 5


def export(
    live: Examiner,
    path: str,
    manifest: lines.Manifest,
    commits: Iterable[bytes] = (),
    known: Sequence[Problem] = (),
) -> Report:
    """Return what verifying the file will say, and the problems that are `known` or `live` besides.

    `commits` are git's objects, oldest first.
    """
    with recording(live.source, path) as recorder:
        recorder.write(manifest)
        parsed = {}
        for content in commits:
            recorder.write(lines.CommitLine(content=content))
            if commit := parse_commit(content):
                parsed[commit.sha] = commit
        examiner, found = _examine(recorder, live.trust, manifest, parsed, live.now)
        report = report_of(
            examiner, replace(found, problems=[*live.problems, *known, *found.problems])
        )
        if any(each.code in UNKNOWN for each in report.problems):
            raise NotFoundError(report.problems[0].message)
        return report


def verify_file(path: str, trust: Trust, now: datetime | None = None) -> Report:
    try:
        with open_exported(path) as file:
            _check_age(file, trust)
            report = report_of(*_examine(file, trust, file.manifest, file.commits, now))
            has_more = file.has_unread() or len(file.commits) > len(report.commits)
            if report.intact and has_more:
                raise DamagedFileError("It has lines that are no part of this evidence.")
            return report
    except DamagedFileError as error:
        said = f"{path} is not a sound export of evidence. {error}"
        return failure(path, tampered("damaged-file", said))


def _examine(
    source: Source,
    trust: Trust,
    manifest: lines.Manifest,
    commits: dict[str, Commit],
    now: datetime | None,
) -> tuple[Examiner, Findings]:
    # This machine's receipts are newer than the file, or have no proof in it.
    examiner = Examiner(source, trust._replace(witnesses=None), now, is_live=False)
    if manifest.run:
        found = of_run(examiner, manifest.run)
    elif manifest.release:
        found, _ = of_release(examiner, manifest.repository, manifest.release)
    elif manifest.head in commits:
        found = _of_history(examiner, manifest, *history(manifest.head, commits))
    else:
        raise DamagedFileError("Its manifest names nothing that it holds.")
    return examiner, replace(found, notes=[*found.notes, _LIMITS])


def _of_history(
    examiner: Examiner, manifest: lines.Manifest, commits: Sequence[Commit], edge: Sequence[str]
) -> Findings:
    """The subject comes from the commits themselves, so the file cannot claim more than it has."""
    covered, problems = of_records(examiner, manifest.repository, commits, manifest.runs)
    bases = ",".join(map(short, edge[:_MOST_NAMED])) + ",…" * (len(edge) > _MOST_NAMED)
    is_one = len(commits) == 1
    subject = f"commit/{manifest.head}" if is_one else f"range/{bases}..{manifest.head}"
    note = (
        f"It is of {manifest.repository or 'a repo with no remote'}. Without the repo, its policy "
        "and its branches were not checked, and derivations are as its landings give them."
    )
    return Findings(subject=subject, problems=problems, notes=[note], commits=covered)


def _check_age(source: Source, trust: Trust) -> None:
    """Against a later checkpoint, a sound file would look like a log that was cut."""
    own = Head.read(source.checkpoint() or b"")
    for witness in trust.checkpoints:
        other = Head.read(witness.sealed)
        if own and other and other.checkpoint.size > own.checkpoint.size:
            raise InvalidRequestError(
                f"{witness.origin} has more entries than the file's checkpoint: the file is older, "
                "or its log was cut. Have it exported again, with the same --checkpoint."
            )
