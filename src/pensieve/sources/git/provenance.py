"""Which commit added some lines, and what it removed as it did so."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from pensieve.core.errors import GitError
from pensieve.core.programs import TooMuchOutputError
from pensieve.sources.git.command import BRIEF_SECONDS, git, readable, records, unquoted
from pensieve.sources.git.diff_text import AS_TEXT, by_commit, files_in
from pensieve.sources.git.history import full_ids
from pensieve.sources.git.patches import MOST_BYTES

_BYTES_OF_ALL_FILES = 1_000_000
"""In a larger commit, lines are followed only within their own file."""
_MOST_RANGES = 200
_BLAME = (
    *("blame", "--incremental", "--root", "-w", "--no-textconv", "--no-ignore-revs-file"),
    *("--no-progress", "--encoding=UTF-8"),
)
_DIFF = ("-p", "-U0", "--inter-hunk-context=0", "-w", "-M", "-l200", *AS_TEXT)
_NOT_IN_GIT = re.compile(r"no such (?:path|ref)")
_ENTRY = re.compile(
    r"^([0-9a-f]{40,}) (\d+) (\d+) (\d+)\n((?:.*\n)*?)filename (.*)\n", re.MULTILINE
)
_REVERTS = re.compile(r"^This reverts commit ([0-9a-f]{7,})", re.MULTILINE)


class Blamed(NamedTuple):
    sha: str
    author: str
    email: str
    subject: str
    author_time: float
    time: float


class Source(NamedTuple):
    commit: Blamed | None
    """None for a line that is in no commit."""
    path: str
    line: int
    previous_path: str = ""


class Swap(NamedTuple):
    """One run of changed lines, with the number of the first on each side."""

    old_path: str
    old_line: int
    removed: list[str]
    path: str
    line: int
    added: list[str]


def blame_lines(root: str, revision: str, path: str, lines: Iterable[int]) -> dict[int, Source]:
    """An empty revision is the working tree. Lines count from 1."""
    asked = sorted(lines)
    try:
        output = git(
            *(root, *_BLAME, *_ranges(asked), *filter(None, [revision]), "--", path),
            reads_files=not revision,
            seconds=BRIEF_SECONDS,
        )
    except GitError as error:
        if revision or not _NOT_IN_GIT.search(str(error)):
            raise
        output = ""
    found: dict[int, Source] = {}
    commits: dict[str, Blamed | None] = {}
    for sha, first, final, count, details, name in _ENTRY.findall(output):
        fields = dict(line.partition(" ")[::2] for line in details.split("\n"))
        if sha not in commits:
            commits[sha] = _commit(sha, fields) if sha.strip("0") else None
        previous = unquoted(fields.get("previous", "").partition(" ")[2])
        for at in range(int(count)):
            found[int(final) + at] = Source(commits[sha], unquoted(name), int(first) + at, previous)
    return {line: found.get(line) or Source(None, path, line) for line in asked}


def _commit(sha: str, fields: Mapping[str, str]) -> Blamed:
    said = (readable(fields.get(name, "")) for name in ("author", "author-mail", "summary"))
    author, email, subject = said
    written, committed = (float(fields.get(f"{who}-time") or 0) for who in ("author", "committer"))
    return Blamed(sha, author, email.strip("<>"), subject, written, committed)


def _ranges(lines: Sequence[int]) -> list[str]:
    present = set(lines)
    firsts = [line for line in lines if line - 1 not in present]
    lasts = [line for line in lines if line + 1 not in present]
    if len(firsts) > _MOST_RANGES:
        firsts, lasts = firsts[:1], lasts[-1:]
    return [f"-L{first},{last}" for first, last in zip(firsts, lasts, strict=True)]


def swaps_in(
    root: str, commits: Sequence[str], own_paths: Collection[str]
) -> dict[str, list[Swap]]:
    """Return what each commit changed. A merge and a first commit have nothing here."""

    def read(some: Sequence[str], paths: Sequence[str], most: int) -> dict[str, list[Swap]]:
        asked = ("diff-tree", "--stdin", "-r", *_DIFF, "--", *paths)
        lines = "".join(f"{sha}\n" for sha in some)
        output = git(root, *asked, stdin=lines, seconds=BRIEF_SECONDS, most_bytes=most)
        return {sha: list(_swaps(patch)) for sha, patch in by_commit(output).items()}

    own = [f":(literal){path}" for path in own_paths if path]
    try:
        return read(commits, (), _BYTES_OF_ALL_FILES) if commits else {}
    except TooMuchOutputError:
        if len(commits) == 1:
            return read(commits, own, MOST_BYTES)
    return swaps_in(root, commits[::2], own_paths) | swaps_in(root, commits[1::2], own_paths)


def reverted_by(root: str, commit: Blamed) -> str:
    """Return the commit that one says it undoes, if it does."""
    if not commit.subject.startswith(("Revert ", "Reapply ")):
        return ""
    named = _REVERTS.search(git(root, "cat-file", "commit", commit.sha, seconds=BRIEF_SECONDS))
    return "".join(full_ids(root, [named[1]], BRIEF_SECONDS).values()) if named else ""


def last_before(root: str, sha: str, moment: float) -> str:
    """Return the last commit on the way to another that had been made by some time."""
    asked = ("rev-list", "-1", "--first-parent", f"--min-age={max(int(moment) - 1, 0)}", sha, "--")
    return git(root, *asked, seconds=BRIEF_SECONDS).strip()


def has_commits_since(root: str, moment: float) -> bool:
    asked = ("rev-list", "-1", "--all", f"--max-age={int(moment)}", "--")
    return bool(git(root, *asked, seconds=BRIEF_SECONDS))


def merge_of(root: str, sha: str) -> str:
    """Return the subject of the merge of a pull request that first brought a commit to HEAD."""
    asked = ("log", "--ancestry-path", "--topo-order", "--format=%H %P%x00%s", f"{sha}..HEAD", "--")
    try:
        later = git(root, *asked, seconds=BRIEF_SECONDS, most_bytes=_BYTES_OF_ALL_FILES)
    except TooMuchOutputError:
        return ""
    holders = {sha}
    for ids, _, subject in (line.partition("\0") for line in reversed(later.split("\n")) if line):
        commit, first_parent, *_ = ids.split()
        if first_parent not in holders and subject.startswith("Merge pull request #"):
            return readable(subject)
        holders.add(commit)
    return ""


def files_with(root: str, text: str) -> list[str]:
    """Of tracked files."""
    asked = ("grep", "-z", "-l", "-I", "-F", "--no-color", "--no-textconv", "-f", "-")
    return list(map(readable, records(git(root, *asked, stdin=text, seconds=BRIEF_SECONDS))))


def uncommitted_swaps(root: str, own_path: str) -> list[Swap]:
    """Of tracked files."""

    def read(paths: Sequence[str], most: int) -> list[Swap]:
        asked = ("diff-index", *_DIFF, "HEAD", "--", *paths)
        patch = git(root, *asked, reads_files=True, seconds=BRIEF_SECONDS, most_bytes=most)
        return list(_swaps(patch))

    try:
        return read((), _BYTES_OF_ALL_FILES)
    except TooMuchOutputError:
        return read([f":(literal){own_path}"], MOST_BYTES)
    except GitError as error:
        if "bad revision" not in str(error):
            raise
        return []


def exact_swaps(root: str, path: str) -> list[Swap]:
    """How one tracked file differs from HEAD, in its whitespace too."""
    options = (each for each in _DIFF if each not in ("-w", "-M"))
    asked = ("diff-index", *options, "HEAD", "--", f":(literal){path}")
    patch = git(root, *asked, reads_files=True, seconds=BRIEF_SECONDS, most_bytes=MOST_BYTES)
    return list(_swaps(patch))


def _swaps(patch: str) -> Iterator[Swap]:
    for file in files_in(patch):
        old_path = "/dev/null" if file.is_new else file.old_path
        path = "/dev/null" if file.is_deleted else file.path
        for hunk in file.hunks():
            yield Swap(old_path, hunk.old_line, hunk.side("-"), path, hunk.line, hunk.side("+"))
