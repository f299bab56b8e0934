"""From commits and blame to authors and their lines."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby

from pensieve.people.authorship import ACTIVE_DAYS, Author, Span
from pensieve.people.borrowed import is_bot
from pensieve.sources.git.blame import Run
from pensieve.sources.git.commits import Logged
from pensieve.sources.git.edits import Replaced

DAY = 86_400
UNKNOWN = ""
"""In a tally, the lines of which git cannot say who wrote them."""
UNCOMMITTED = ""
"""In place of a commit."""

Tally = dict[str, int]
"""Lines by email."""


def key_of(commit: Logged) -> str:
    """An author with no email goes by their name."""
    return commit.email or commit.name.lower() or "unknown"


def with_bots_apart(log: Sequence[Logged]) -> list[Logged]:
    """A release job often commits under a person's address. It then goes by its name."""
    signatures = {(each.name, each.email) for each in log}
    bots = {each for each in signatures if is_bot(*each)}
    personal = {email for _, email in signatures - bots}
    borrowed = {(name, email) for name, email in bots if email in personal}
    return [e._replace(email="", own_email="") if (e.name, e.email) in borrowed else e for e in log]


def authors_of(log: Iterable[Logged], now: float) -> dict[str, Author]:
    """Those with most commits come first."""
    commits: dict[str, list[Logged]] = defaultdict(list)
    for commit in log:
        commits[key_of(commit)].append(commit)
    # One wrong clock must not make everybody else look long gone.
    latest = {
        email: max(theirs, key=lambda each: each.time if each.time <= now + DAY else 0.0)
        for email, theirs in commits.items()
    }
    bots = {email for email, commit in latest.items() if is_bot(commit.name, email)}
    times = (commit.time for email, commit in latest.items() if email not in bots)
    newest = max((time for time in times if time <= now + DAY), default=now)
    return {
        email: Author(
            email,
            latest[email].name or email,
            email in bots,
            len(theirs),
            min(now, *(each.time for each in theirs)),
            min(now, latest[email].time),
            is_active=newest - latest[email].time <= ACTIVE_DAYS * DAY,
            aliases=tuple(sorted({each.own_email for each in theirs} - {email, ""})),
            other_names=tuple(sorted({each.own_name for each in theirs} - {latest[email].name})),
        )
        for email, theirs in sorted(commits.items(), key=lambda pair: (-len(pair[1]), pair[0]))
    }


def with_edits(runs: Sequence[Run], hunks: Sequence[Replaced]) -> Sequence[Run]:
    """Return a committed file's blame as it is for the file on disk."""
    if not hunks:
        return runs
    old = [run.commit for run in runs for _ in range(run.lines)]
    new: list[str] = []
    at = 0
    for hunk in hunks:
        new += old[at : hunk.after] + [UNCOMMITTED] * hunk.added
        at = hunk.after + hunk.removed
    return [Run(len(list(same)), commit) for commit, same in groupby(new + old[at:])]


def spans_of(
    runs: Iterable[Run], written: Callable[[str], tuple[str | None, float] | None], me: str
) -> Iterator[Span]:
    """`written` gives a commit's author and time, unless the commit only stands for older ones."""
    first = 1
    for lines, commit in runs:
        if commit == UNCOMMITTED:
            yield Span(first, lines, me or None, None, None)
        elif found := written(commit):
            yield Span(first, lines, found[0], commit, found[1])
        else:
            yield Span(first, lines, None, None, None)
        first += lines


def tally_of(spans: Iterable[Span]) -> Tally:
    tally: Counter[str] = Counter()
    for span in spans:
        if span.author or not span.commit:
            tally[span.author or UNKNOWN] += span.lines
    return dict(tally)
