"""Adds and removes collectors. An agent whose files cannot all be changed is left as it was."""

import copy
import json
import os
import sys
import tomllib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from pensieve.agents.editing import files
from pensieve.agents.hosts import Machine
from pensieve.agents.registry import agent_named
from pensieve.core.errors import InvalidRequestError
from pensieve.core.paths import DEFAULT_PORT, DataFolder
from pensieve.evidence.collect.profile import load_profile
from pensieve.evidence.harness import scopes
from pensieve.evidence.harness.harnesses import HARNESSES, Harness
from pensieve.evidence.harness.marks import root_of
from pensieve.integrate import diffs, hindrances, parts
from pensieve.integrate.catalog import Edit
from pensieve.integrate.command import command_for
from pensieve.integrate.disk import Disk
from pensieve.integrate.evidence.pieces import Rewrite, local_pieces, managed_pieces, profile_piece
from pensieve.integrate.installer import Report, Result, held_disk
from pensieve.integrate.receipts import Receipts

_OWN_FOLDERS = ("pensieve", "pensieve-evidence", "pi-evidence", "managed-settings.d")


@dataclass(frozen=True, slots=True)
class Choices:
    scope: str = "user"
    root: str | None = None
    """For `managed`, what stands for `/`. For `project`, the project."""
    profile: str | None = None
    managed_only: bool = False


def change(
    data: DataFolder, names: Sequence[str], choices: Choices, *, remove: bool, dry_run: bool
) -> Report:
    harnesses = list({each.name: each for each in map(_harness_named, names)}.values())
    plan = _Plan(data, choices)
    results = []
    with plan.disk(dry_run) as disk:
        for harness in harnesses:
            results.append(plan.apply(harness, disk, remove=remove))
            if not dry_run and choices.scope != "managed":
                disk.receipts.save(data)
    return Report(dry_run, results)


def _harness_named(name: str) -> Harness:
    if not (agent := agent_named(name)) or agent.id not in HARNESSES:
        raise InvalidRequestError(
            f"There is no collector for {name!r}, only for {', '.join(HARNESSES)}. "
            "`pensieve wrap` records any other command."
        )
    return HARNESSES[agent.id]


class _Plan:
    def __init__(self, data: DataFolder, choices: Choices) -> None:
        self._data, self._choices, self._is_managed = data, choices, choices.scope == "managed"
        if choices.managed_only and not self._is_managed:
            raise InvalidRequestError("--managed-only goes with --scope managed.")
        if choices.root and choices.scope == "user":
            raise InvalidRequestError("--root goes with --scope managed or --scope project.")
        if self._is_managed and sys.platform == "win32":
            raise InvalidRequestError("A managed install needs Linux or macOS.")
        usual = "/" if self._is_managed else root_of(os.getcwd()) or os.getcwd()
        self._root = os.path.realpath(choices.root or usual)
        if not os.path.isdir(self._root):
            raise InvalidRequestError(f"{self._root} is not a folder.")
        self._profile = choices.profile and os.path.abspath(choices.profile)
        self._required = load_profile(self._profile).required or ()
        self._copy = _portable(self._profile) if self._profile and self._is_managed else None

    @contextmanager
    def disk(self, is_dry: bool) -> Iterator[Disk]:
        """Root's data folder is no place for what a machine's image must carry."""
        if not self._is_managed:
            with held_disk(self._data, is_dry) as disk:
                yield disk
            return
        # Every user's agent must be able to read the new folders.
        usual = os.umask(0o022)
        try:
            yield Disk(Receipts(""), is_dry=is_dry)
        finally:
            os.umask(usual)

    def apply(self, harness: Harness, disk: Disk, *, remove: bool) -> Result:
        pieces = self._pieces(harness, disk, remove)
        trial = Disk(copy.deepcopy(disk.receipts), is_dry=True)
        result = _apply(harness, pieces, trial, remove)
        if not result.problems:
            result = _apply(harness, pieces, disk, remove)
        if not remove and not result.problems:
            result.notes += self._advice(harness, pieces[-1].path)
        return result

    def _pieces(self, harness: Harness, disk: Disk, remove: bool) -> list[Edit | Rewrite]:
        words = scopes.hook_words(harness, self._choices.scope)
        if self._is_managed:
            # With these a session's PYTHONPATH, or its folder, cannot put other code in our place.
            words = [sys.executable, "-E", "-P", "-m", "pensieve", *words]
            words += ["--profile", scopes.PROFILE]
            pieces = managed_pieces(harness, self._root, words, self._choices.managed_only)
            profile = profile_piece(self._root, self._copy)
            if not remove:
                return [profile, *pieces]
            return [*reversed(pieces), *([] if self._has_another(harness, disk) else [profile])]
        command = command_for(self._data, DEFAULT_PORT, Machine(os.environ, sys.platform).home)
        words = [*command.program, *words, *command.options]
        words += ["--profile", self._profile] if self._profile else []
        if self._choices.scope == "user":
            return local_pieces(harness, scopes.user_file(harness, os.environ), words)
        return local_pieces(harness, scopes.project_file(harness, self._root), words)

    def _has_another(self, harness: Harness, disk: Disk) -> bool:
        others = (file for name, file in scopes.MANAGED_FILES.items() if name != harness.name)
        try:
            found = [disk.read(Path(scopes.under(self._root, file))) for file in others]
        except OSError:
            return True
        return any(scopes.PROFILE.encode() in (each.content or b"") for each in found)

    def _advice(self, harness: Harness, file: Path) -> Iterator[str]:
        if missing := sorted({*self._required} - {*harness.observes}):
            yield (
                f"The profile requires {', '.join(missing)}, which {harness.label} cannot give. "
                "Its runs will be failed-evidence."
            )
        if hindrance := hindrances.to_hooks(file):
            yield hindrance
        if self._is_managed:
            if self._root == "/" and not scopes.is_protected(os.path.dirname(scopes.__file__)):
                yield "This Pensieve can be changed by a user who is not root, and so by an agent."
            if harness.name == "pi":
                yield f"{os.path.dirname(scopes.PI_LAUNCHER)} must come before Pi's own on PATH."
        elif harness.name == "codex":
            yield "Codex runs new hooks only once you trust them: type /hooks in Codex."


def _portable(profile: str) -> str:
    content = Path(profile).read_bytes()
    text = content.decode(json.detect_encoding(content))
    for sink in (tomllib.loads(text).get(name, {}) for name in ("primary", "emergency")):
        for key in sink.keys() & {"folder", "token_file"}:
            if not sink[key].startswith(("/", "~")):
                raise InvalidRequestError(
                    f"The profile is copied to {scopes.PROFILE}, so its `{key}` must be absolute."
                )
    return text


def _apply(harness: Harness, pieces: Sequence[Edit | Rewrite], disk: Disk, remove: bool) -> Result:
    result, was_there = Result(harness.name), False
    for piece in pieces:
        try:
            if isinstance(piece, Edit):
                was_there = bool({"installed", "outdated"} & {*parts.states(piece, disk)})
                outcome = parts.change(piece, f"{harness.name}-evidence", disk, remove=remove)
            else:
                was_there = piece.remove(text := disk.read(piece.path).text()) != text
                outcome = parts.Outcome(_rewrite(piece, disk, remove))
        except (*parts.FAILURES, files.ChangedError) as error:
            reason = error if str(error) else OSError("another program is changing it")
            return Result(
                harness.name, "failed", problems=[parts.problem(Edit(piece.path, ()), reason)]
            )
        result.files += [str(piece.path)] * bool(outcome.diff)
        result.diff += outcome.diff
        result.notes += outcome.notes
        result.action = "kept" if outcome.is_kept else result.action
    if result.files and result.action != "kept":
        result.action = "removed" if remove else "updated" if was_there else "added"
    return result


def _rewrite(piece: Rewrite, disk: Disk, remove: bool) -> str:
    file = disk.read(piece.path)
    before = file.text()
    if (after := piece.remove(before) if remove else piece.add(before)) == before:
        return ""
    disk.write(file, file.encode(after) if after else None)
    if file.content is None and file.path.exists():
        file.path.chmod(piece.mode)
    if not after and not file.path.exists():
        for folder in file.path.parents[:2]:
            with suppress(OSError):
                if folder.name in _OWN_FOLDERS:
                    folder.rmdir()
    # A profile's patterns may spell what they hide.
    ours = "" if piece.path.name == os.path.basename(scopes.PROFILE) else piece.add("")
    path = str(piece.path)
    return diffs.diff(path, before or None, after or None, diffs.shown_in_full(path, ours))
