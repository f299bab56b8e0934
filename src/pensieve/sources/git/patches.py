"""What commits changed, hunk by hunk, in a form that no config of the user's can alter."""

import io
import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from pensieve.core.lossless import as_bytes, as_text
from pensieve.sources.git.command import BRIEF_SECONDS, git, readable
from pensieve.sources.git.diff_text import files_in

MOST_BYTES = 50_000_000

_PLAIN = (
    *("-p", "-U1", "--inter-hunk-context=0", "--diff-algorithm=myers", "--full-index"),
    *("--no-ext-diff", "--no-textconv", "--no-color", "--no-renames", "--submodule=short"),
    *("--ignore-submodules=dirty", "--src-prefix=a/", "--dst-prefix=b/"),
)
_HEADER = "%x01%H%x00%P%x00%ct%x00%at%x00%s"
_BLOBS = re.compile(r"^index (\w+)\.\.(\w+)", re.MULTILINE)
_MODE = re.compile(r"^new (?:file (?!mode 100644))?mode (\d+)", re.MULTILINE)


class Hunk(NamedTuple):
    """One unbroken run of changed lines, and its neighbours. None is the file's edge."""

    removed: tuple[str, ...]
    added: tuple[str, ...]
    before: str | None = None
    after: str | None = None


@dataclass(slots=True)
class Change:
    """What happened to one file. That which has no lines, such as its mode, is a hunk too."""

    blob: str
    hunks: list[Hunk] = field(default_factory=list)

    def added_lines(self) -> Iterator[str]:
        return (line for hunk in self.hunks for line in hunk.added if line[:1] != "\0")

    def removed_lines(self) -> Iterator[str]:
        return (line for hunk in self.hunks for line in hunk.removed if line[:1] != "\0")


Changes = dict[str, Change]


class Commit(NamedTuple):
    sha: str
    parents: tuple[str, ...]
    time: float
    author_time: float
    subject: str
    changes: Changes


def log(
    root: str,
    tips: Iterable[str],
    not_in: Iterable[str] = (),
    *,
    paths: Collection[str] | None = None,
    since: float = 0,
    with_changes: bool = True,
) -> list[Commit]:
    """Newest first. Tips are commit ids. A merge has no changes of its own here."""
    if not (asked := [*tips]):
        return []
    asked += [f"^{each}" for each in not_in]
    if paths and all(path.isprintable() for path in paths):
        asked += ["--", *(f":(literal){path}" for path in paths)]
    output = git(
        root,
        *("log", "--stdin", f"--format={_HEADER}", "--root", "--full-history", "--date-order"),
        *("--no-notes", "--encoding=UTF-8", f"--max-age={max(int(since), 0)}"),
        *(_PLAIN if with_changes else ()),
        stdin="".join(f"{each}\n" for each in asked),
        seconds=BRIEF_SECONDS,
        most_bytes=MOST_BYTES,
    )
    commits = []
    for entry in f"\n{output}".split("\n\x01")[1:]:
        header, _, patch = entry.partition("\n")
        sha, parents, time, author_time, subject = header.split("\0", 4)
        times = float(time or 0), float(author_time or 0)
        commits.append(Commit(sha, tuple(parents.split()), *times, readable(subject), parse(patch)))
    return commits


def between(root: str, base: str, tip: str) -> Changes:
    asked = ("diff-tree", "-r", *_PLAIN, base, tip, "--")
    return parse(git(root, *asked, seconds=BRIEF_SECONDS, most_bytes=MOST_BYTES))


def uncommitted(root: str) -> Changes:
    """Of tracked files. `git diff` would write the index, even with optional locks off."""
    asked = ("diff-index", *_PLAIN, "HEAD", "--")
    return parse(git(root, *asked, reads_files=True, seconds=BRIEF_SECONDS, most_bytes=MOST_BYTES))


def files_at(root: str, commit: str, paths: Iterable[str]) -> list[tuple[str, str]]:
    """Return the text of each file that a commit has."""
    asked = [path for path in paths if path.isprintable()]
    lines = "".join(f"{commit}:{path}\n" for path in asked)
    answer = git(
        root, "cat-file", "--batch", stdin=lines, seconds=BRIEF_SECONDS, most_bytes=MOST_BYTES
    )
    stream, found = io.BytesIO(as_bytes(answer)), []
    for path in asked:
        if (size := stream.readline().split()[-1]).isdigit():
            found.append((path, as_text(stream.read(int(size) + 1))))
    return found


def parse(patch: str) -> Changes:
    changes: Changes = {}
    for file in files_in(patch):
        blobs = _BLOBS.search(file.head)
        # A file that becomes a link is listed twice.
        change = changes.setdefault(readable(file.path.removeprefix("b/")), Change(""))
        change.blob = blobs[2] if blobs else ""
        for hunk in file.hunks():
            change.hunks += _runs(hunk.rows)
        if blobs and not file.body:
            change.hunks.append(Hunk((f"\0{blobs[1]}",), (f"\0{blobs[2]}",)))
        if mode := _MODE.search(file.head):
            change.hunks.append(Hunk((), (f"\0{mode[1]}",)))
    return changes


def _runs(rows: Iterable[str]) -> Iterator[Hunk]:
    before: str | None = None
    removed: list[str] = []
    added: list[str] = []
    for line in rows:
        match line[:1]:
            case "-":
                removed.append(line[1:])
            case "+":
                added.append(line[1:])
            case " ":
                if removed or added:
                    yield Hunk(tuple(removed), tuple(added), before, line[1:])
                before, removed, added = line[1:], [], []
    if removed or added:
        yield Hunk(tuple(removed), tuple(added), before, None)
