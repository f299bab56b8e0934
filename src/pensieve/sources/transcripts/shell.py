"""What a command and its output show: above all, the commits that it made."""

import re
from collections.abc import Iterator
from itertools import islice

from pensieve.sources.transcripts.events import Command, Commit, Event

# Every separator starts a try, so each part of one has a limit.
_WORD = r"(?:\"[^\"]{0,500}+\"|'[^']{0,500}+'|[^\s;&|]){0,500}+"
_GIT = r"(?:^|[;&|({\n]|\b(?:then|do|env|sudo|command|exec)\s)[^\S\n]*+"
_GIT += rf"(?:\w++={_WORD}[^\S\n]++){{0,20}}+"
_GIT += rf"(?:[\w./-]*/)?git\s++(?:(?:-[Cc]\s++|--[\w-]){_WORD}\s++){{0,20}}+"
_MOST_VERBS = 200
_COMMITTING = re.compile(_GIT + r"(commit|cherry-pick|revert|rebase|merge)(?![\w-])")
_REPORT = re.compile(
    r"^(?:Output: )?\[(detached HEAD|[^\s\]]++)(?: \([^)\n]*+\))? ([0-9a-f]{7,64})\] (.*)$",
    re.MULTILINE,
)
_QUIET_WITH_MESSAGE = re.compile(
    r"(?=[^;&|\n]*?\s(?:--quiet|-[a-z]*q))[^;&|\n]*?\s(?:-[a-z]*m|--message)[ =]*+"
    r"(?:\"\$\(cat\s*+<<-?\s*+\S++\n\s*+([^\n]++)|\"([^\"\n$`]++)[\"\n]|'([^'\n]++)|([\w.-]++))"
)
_UNCERTAIN = re.compile(r"\|\||--dry-run|nothing (?:added )?to commit|no changes added|fatal: ")


def ran(call: str, command: str, exit_status: int | None, output: str) -> Iterator[Event]:
    yield Command(call, command, exit_status)
    if "git" in command:
        yield from _commits(command, exit_status, output)


def _commits(command: str, exit_status: int | None, output: str) -> Iterator[Commit]:
    """Trust git's report only from a command that commits: `cat` can print one too."""
    verbs = list(islice(_COMMITTING.finditer(command), _MOST_VERBS))
    reports = _REPORT.findall(output) if verbs else []
    for branch, sha, subject in reports:
        yield Commit(sha, subject.strip(), "" if branch == "detached HEAD" else branch)
    if verbs and not reports and exit_status == 0 and not _UNCERTAIN.search(f"{command}\n{output}"):
        for verb in verbs:
            if verb[1] == "commit" and (quiet := _QUIET_WITH_MESSAGE.match(command, verb.end())):
                subject = next(filter(None, quiet.groups())).strip()
                # Agents often follow a quiet commit with `git log --oneline`.
                shown = re.search(
                    rf"^([0-9a-f]{{7,64}}) (?:\(.*\) )?{re.escape(subject)}$", output, re.MULTILINE
                )
                yield Commit(shown[1] if shown else "", subject)
