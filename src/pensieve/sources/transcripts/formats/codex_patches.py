"""Edits from Codex's patches: its own report where there is one, and else the model's patch."""

import re
from collections.abc import Iterator

from pensieve.sources.transcripts.events import Edit
from pensieve.sources.transcripts.formats.base import Record

_FILE = re.compile(r"^\*\*\* (Add|Update|Delete) File: (.+)\n?", re.MULTILINE)
_MOVE = re.compile(r"\*\*\* Move to: (.+)\n?")
_THROUGH_SHELL = re.compile(
    r"""\s*+(?:cd\s++("[^"]*+"|'[^']*+'|\S++)\s*+&&\s*+)?apply_?patch\s[^*]*+\*\*\* Begin Patch"""
)


def reported_edits(call: str, changes: Record) -> Iterator[Edit]:
    for path, change in sorted(changes.items()):
        match change["type"]:
            case "add":
                yield Edit(call, path, "write", change["content"])
            case "delete":
                yield Edit(call, path, "delete")
            case _:
                yield _update(call, path, change["unified_diff"], change.get("move_path") or "")


def patch_edits(call: str, patch: str, folder: str) -> Iterator[Edit]:
    """`folder` is where the patch was applied, if that was not the session's own."""
    pieces = _FILE.split(patch.partition("\n*** End Patch")[0] + "\n")[1:]
    for action, name, body in zip(pieces[::3], pieces[1::3], pieces[2::3], strict=True):
        path = within(folder, name.strip())
        if action == "Add":
            yield Edit(call, path, "write", _marked("+", body))
        elif action == "Delete":
            yield Edit(call, path, "delete")
        elif move := _MOVE.match(body):
            yield _update(call, path, body[move.end() :], within(folder, move[1].strip()))
        else:
            yield _update(call, path, body, "")


def patched_folder(command: str) -> str | None:
    """For a command that is a patch, which Codex applies itself, return where it first goes."""
    found = _THROUGH_SHELL.match(command)
    return (found[1] or "").strip("'\"") if found else None


def within(folder: str, path: str) -> str:
    if not folder or not path or re.match(r"[/\\]|[A-Za-z]:", path):
        return path or folder
    separator = "\\" if "\\" in folder else "/"
    return folder.rstrip(separator) + separator + path


def _update(call: str, path: str, diff: str, moved_to: str) -> Edit:
    return Edit(call, path, "patch", _marked("+", diff), _marked("-", diff), diff, moved_to)


def _marked(mark: str, diff: str) -> str:
    return "".join(f"{line[1:]}\n" for line in diff.split("\n") if line.startswith(mark))
