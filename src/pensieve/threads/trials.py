"""A session's runs of tests among its edits, and which edits no passing run came after."""

import ntpath
import os
from collections.abc import Callable, Iterable
from operator import attrgetter
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from pensieve.threads.edits import Edit
from pensieve.threads.shell.tests import Outcome, outcome_of, runs_and_edits

_PROSE = (".md", ".markdown", ".rst", ".txt", ".adoc", "license", ".gitignore")
_FILES_NAMED = 3

Place = Callable[[str], tuple[str, str] | None]
"""Gives a folder's checkout and its path in there, or None outside any repo."""


class Trial(Struct, array_like=True, frozen=True, gc=False):
    time: float
    turn: int
    what: Outcome | Literal["edit", "undo"]
    path: str
    """The file, or for a run the session's folder."""


class Untested(Struct, frozen=True):
    """What was edited after the last run that passed."""

    files: tuple[str, ...]
    count: int
    has_failed: bool
    """The tests have been run on the last edit, and failed."""
    checkout: str
    time: float


class Testing(Struct, frozen=True):
    outcome: Outcome
    checkout: str
    time: float
    """These three are the last run's."""
    untested: Untested | None = None


def note_edit(trials: list[Trial], edit: Edit, time: float, turn: int) -> None:
    trial = Trial(time, turn, "undo" if edit.kind == "undo" else "edit", edit.target)
    if trials and replace(trials[-1], time=time) == trial:
        trials.pop()
    trials.append(trial)


def note_run(trials: list[Trial], command: str, status: int | None, output: str, at: Trial) -> None:
    """`at` has its time, turn and folder. The edits of the same command are already noted."""
    if outcome := outcome_of(command, status, output):
        place = len(trials)
        has_edited = trials and (trials[-1].time, trials[-1].what) == (at.time, "edit")
        if has_edited and [*runs_and_edits(command)][-1:] == ["edit"]:
            place -= 1
        trials.insert(place, replace(at, what=outcome))


def testing_of(trials: Iterable[Trial], place: Place) -> Testing | None:
    """A run whose end is unknown may have passed, so nothing before it is called untested."""
    edited: dict[str, float] = {}
    last, has_passed = None, False
    for trial in sorted(trials, key=attrgetter("time")):
        if trial.what == "edit":
            if has_passed:
                edited[trial.path] = trial.time
        elif trial.what == "undo":
            if edited.pop(trial.path, None) is None:
                within = trial.path + os.sep
                edited = {path: at for path, at in edited.items() if not path.startswith(within)}
        else:
            last = (trial.what, trial)
            if trial.what != "failed":
                edited, has_passed = {}, has_passed or trial.what == "passed"
    if last is None:
        return None
    outcome, run = last
    files = {}
    for path, time in edited.items():
        folder, name = ntpath.split(path)
        if not name.lower().endswith(_PROSE) and (found := place(folder)):
            files[f"{found[1]}/{name}".removeprefix("/")] = (time, found[0])
    untested = None
    if files:
        time, checkout = max(files.values())
        has_failed = outcome == "failed" and run.time >= time
        untested = Untested(tuple(files)[:_FILES_NAMED], len(files), has_failed, checkout, time)
    return Testing(outcome, (place(run.path) or ("", ""))[0], run.time, untested)
