"""The edits that a command line made."""

import ntpath
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import pairwise

from msgspec.structs import replace

from pensieve.sources.transcripts.formats.codex_patches import patch_edits
from pensieve.threads.edits import UNKNOWN, Edit
from pensieve.threads.shell.printing import printed_by
from pensieve.threads.shell.scripts import node_edits, python_edits
from pensieve.threads.shell.sed import in_place_edits
from pensieve.threads.shell.words import LONGEST, Step, steps_of

_MOST_DEPTH, _MOST_CHARS, _CHARS_AN_EDIT = 3, 4 * LONGEST, 400
_LONGEST_PATH = 4096
_MAY_WRITE = re.compile(r"<<|\b(?:echo|printf|tee|g?sed|perl|patch|apply|python[\d.]*|node)\b")
_HAS_EFFECT = re.compile(r"(?<![2&])>(?! ?/dev/|&)|<<|-\w*i|tee|patch|apply|write|\.(?:py|m?js)\b")
_PYTHON = re.compile(r"python[\d.]*|py")
_SURE_TO_PASS = frozenset("cd mkdir touch chmod set cat echo printf tee sed".split())
_PATCHED_FILE = re.compile(r"^--- ([^\t\n]++).*\n\+\+\+ ([^\t\n]++).*\n(?=@@)", re.MULTILINE)
_COMPLAINTS = {
    "sed": r"^g?sed: ",
    "patch": r"^patch: |FAILED|saving rejects|hunks? ignored",
    "git": r"^error: .*(?:patch|apply)",
    "apply_patch": r"apply_patch: |Invalid patch|Failed to ",
    "python": r'File "<(?:stdin|string)>"|python[\d.]*: ',
    "node": r"\[(?:eval|stdin)\]|node: ",
}
_CANNOT_OPEN = "No such file|Permission denied|Is a directory|Read-only|not permitted|cannot create"


def edits_by(
    command: str, folder: str, status: int | None, output: str, files: Mapping[str, str]
) -> Iterator[Edit]:
    """`files` are those whose text is known, by path. Text that a shell computes is `UNKNOWN`."""
    if len(command) <= LONGEST and _MAY_WRITE.search(command) and _HAS_EFFECT.search(command):
        with suppress(_SpentError):
            yield from _Shell(folder, output, files).run(command, has_failed=bool(status))


class _SpentError(Exception):
    """A short command can stand for any amount of text, as when a script runs itself."""


class _Shell:
    def __init__(self, folder: str, output: str, files: Mapping[str, str]) -> None:
        self._folder, self._output, self._files = folder, output, files
        self._depth = self._chars = 0

    def _spend(self, chars: int) -> None:
        self._chars += chars
        if self._chars > _MOST_CHARS:
            raise _SpentError

    def run(self, command: str, *, has_failed: bool) -> Iterator[Edit]:
        steps, printed = steps_of(command), list[str | None]()
        folders, is_in_doubt, has_subshell = [], False, "(cd " in command
        last = max((at for at, step in enumerate(steps) if step.joint != "|"), default=0)
        for at, step in enumerate(steps):
            folders.append(self._folder)
            program = ntpath.basename(step.words[0]) if step.words else ""
            stdin = printed[-1] if step.joint == "|" and printed else None
            stdin = self._file(step.source) if step.source else step.stdin or stdin
            if step.group:
                printed.append("".join(printed[n] or f"{UNKNOWN}\n" for n in _heard(steps, at)))
            else:
                printed.append(printed_by(program, step.words[1:], stdin, self._file))
            self._spend(len(printed[-1] or ""))
            # A failure is the last step's, or that of one which kept the rest from running.
            is_in_doubt = is_in_doubt and step.joint in ("&&", "|", "")
            if not (step.joint == "||" or (has_failed and (is_in_doubt or at >= last))):
                for edit in self._edits(program, step, stdin, printed[-1], has_failed=has_failed):
                    self._spend(_CHARS_AN_EDIT + len(edit.new) + len(edit.old))
                    if (path := self._path(edit.path)) and not self._has_failed(program, edit):
                        yield replace(edit, path=path, by_shell=True)
                        continue
                    is_in_doubt = True
                    break
                else:
                    is_in_doubt |= self._may_have_failed(program, step)
            if program in ("cd", "pushd"):
                self._folder = self._path(step.words[-1]) if step.words[1:] else ""
            elif step.group and has_subshell:
                self._folder = folders[at - step.group]

    def _may_have_failed(self, program: str, step: Step) -> bool:
        if program == "cd":
            return "cd: " in self._output
        return bool(program) and program not in _SURE_TO_PASS and step.stdin is None

    def _has_failed(self, program: str, edit: Edit) -> bool:
        complaint = _COMPLAINTS.get("python" if _PYTHON.fullmatch(program) else program)
        if complaint and re.search(complaint, self._output, re.MULTILINE):
            return True
        named = f"{edit.path}: "
        return named in self._output and any(
            named in line and re.search(_CANNOT_OPEN, line) for line in self._output.split("\n")
        )

    def _path(self, name: str) -> str:
        name = os.path.expanduser(name) if name[:2] == "~/" else name
        path = os.path.normpath(os.path.join(self._folder, name))
        is_file = os.path.isabs(path) and len(path) <= _LONGEST_PATH and path[:5] != "/dev/"
        return path if is_file and path.isprintable() else ""

    def _file(self, name: str) -> str | None:
        return self._files.get(self._path(name))

    def _edits(
        self, program: str, step: Step, stdin: str | None, printed: str | None, *, has_failed: bool
    ) -> Iterator[Edit]:
        arguments = step.words[1:]
        names = [each for each in arguments if not each.startswith("-")]
        if step.target and printed and self._path(step.target):
            yield Edit(step.target, "append" if step.appends else "write", printed)
        if program == "tee" and stdin:
            appends = not {"-a", "--append"}.isdisjoint(arguments)
            yield from (Edit(name, "append" if appends else "write", stdin) for name in names)
        elif program in ("sed", "gsed", "perl", "xargs", "find"):
            yield from in_place_edits([program, *arguments])
        elif program == "patch" or (program == "git" and names[:1] == ["apply"]):
            if {"--check", "--stat", "--dry-run", "-R", "--reverse"}.isdisjoint(arguments):
                yield from _patched(stdin or "".join(filter(None, map(self._file, names))))
        elif program in ("apply_patch", "applypatch"):
            for each in patch_edits("", stdin or "".join(names), ""):
                moved_to = each.moved_to and self._path(each.moved_to)
                yield Edit(each.path, each.kind, each.new, each.old, each.diff, moved_to)
        elif script := self._script(arguments, stdin):
            if program in ("bash", "sh", "zsh") and self._depth < _MOST_DEPTH:
                yield from self._inner(script, has_failed=has_failed)
            elif program == "node":
                self._spend(len(script))
                yield from node_edits(script)
            elif any(_PYTHON.fullmatch(ntpath.basename(word)) for word in step.words[:3]):
                self._spend(len(script))
                yield from python_edits(script)

    def _inner(self, script: str, *, has_failed: bool) -> list[Edit]:
        self._spend(len(script))
        folder, self._depth = self._folder, self._depth + 1
        edits = list(self.run(script, has_failed=has_failed))
        self._folder, self._depth = folder, self._depth - 1
        return edits

    def _script(self, arguments: list[str], stdin: str | None) -> str | None:
        for flag, script in pairwise(arguments):
            if flag in ("-c", "-lc", "-e", "--eval"):
                return script
        return next(filter(None, map(self._file, arguments[:3])), stdin)


def _heard(steps: list[Step], end: int) -> list[int]:
    """Of the group that closes at `end`, the steps whose output is the group's."""
    found, at = [], end - 1
    while at >= end - steps[end].group:
        if not steps[at].target and steps[at + 1].joint != "|":
            found.append(at)
        at -= 1 + steps[at].group
    return found[::-1]


def _patched(patch: str) -> Iterator[Edit]:
    pieces = _PATCHED_FILE.split(patch)[1:]
    for old, new, body in zip(pieces[::3], pieces[1::3], pieces[2::3], strict=True):
        diff = body.partition("\ndiff --git ")[0]
        if new == "/dev/null":
            yield Edit(old.removeprefix("a/"), "delete")
        else:
            edit = Edit(new.removeprefix("b/"), "patch", diff=diff, is_creation=old == "/dev/null")
            yield replace(edit, new="".join(f"{s}\n" for h in edit.hunks() for s in h.added))
