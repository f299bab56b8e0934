"""What a shell command may do to history, and where. It is read, and never run."""

import os
import re
from collections.abc import Mapping
from typing import NamedTuple

from pensieve.threads.commands import simple_commands

_MOST_FOLDERS = 32
_VARIABLE = re.compile(r"\$\{?(\w+)\}?")
_ASSIGNMENT = re.compile(r"""(?:^|[\s;&(])(\w+)=(?:"([^"`]*)"|'([^']*)'|([^\s;&|()`"']+))""")
_COMMITTING = frozenset("commit merge revert cherry-pick rebase pull am".split())
_IDLE_VERBS = frozenset(
    "add blame branch diff fetch grep log ls-files push remote rev-parse show status".split()
)
_IDLE = re.compile(
    r"(?:cat|cd|date|diff|echo|find|grep|head|jq|ls|printf|pwd|rg|sleep|sort|tail|tee|true|wc"
    r"|pytest|tox|jest|vitest|rspec|mypy|ruff|tsc|python[\d.]* -m (?:pytest|unittest)"
    r"|(?:go|cargo|dotnet|npm|pnpm|yarn|bun|deno) (?:run )?(?:test|build))(?: |\Z)"
)
_HIDING = re.compile(r"`|\$\(|-exec")


class Reach(NamedTuple):
    folders: list[str]
    """Where it starts, and each that a `cd` or a `git -C` names. They may not exist yet."""
    is_idle: bool
    """It is known to make no commit, so one that appears meanwhile is somebody else's."""
    commits: bool
    """It has a git command that makes commits."""
    picked: list[str]
    squashed: list[str]
    """The revisions given to `cherry-pick`, and to `merge --squash`."""


def reach_of(command: str, cwd: str, environ: Mapping[str, str]) -> Reach:
    assigned = {name: "".join(value) for name, *value in _ASSIGNMENT.findall(command[:20_000])}
    variables = {**environ, "PWD": cwd, **assigned}

    def expanded(word: str) -> str:
        for _ in ("a variable", "one within it"):
            word = _VARIABLE.sub(lambda found: variables.get(found[1], found[0]), word[:4096])
        return os.path.expanduser(word)

    def within(folder: str, word: str) -> list[str]:
        # A subshell or `cd -` undoes a `cd`, so a path may start from either place.
        starts = dict.fromkeys((folder, cwd))
        return [os.path.normpath(os.path.join(each, expanded(word))) for each in starts]

    here, folders, verbs = cwd, [cwd], set()
    picked: list[str] = []
    squashed: list[str] = []
    steps = list(simple_commands(command))
    is_idle = bool(steps) and len(command) < 2000 and not _HIDING.search(command)
    for program, *words in steps:
        program = os.path.basename(program)
        if program in ("cd", "pushd") and words:
            found = within(here, words[-1])
            here = next(filter(os.path.isdir, found), found[0])
            folders += found
        elif "git" in (program, *words[:3]):
            place = here
            words = words if program == "git" else words[words.index("git") + 1 :]
            while words and words[0].startswith("-"):
                if words[0] == "-C" and words[1:]:
                    folders += (found := within(place, words[1]))
                    place = next(filter(os.path.isdir, found), found[0])
                words = words[2 if words[0] in ("-C", "-c") else 1 :]
            verb, *rest = words or [""]
            names = [expanded(word) for word in rest if not word.startswith("-")]
            picked += names if verb == "cherry-pick" else ()
            squashed += names if verb == "merge" and "--squash" in rest else ()
            verbs.add(verb)
            continue
        is_idle = is_idle and bool(_IDLE.match(" ".join([program, *words[:2]])))
    return Reach(
        [each for each in dict.fromkeys(folders) if "\0" not in each][:_MOST_FOLDERS],
        is_idle and verbs <= _IDLE_VERBS,
        not verbs.isdisjoint(_COMMITTING),
        picked,
        squashed,
    )
