"""Looks at, adds and removes one part of an add-on: its slots in a file, or a link."""

import copy
import os
from dataclasses import dataclass, field
from pathlib import Path

from pensieve.agents.editing import files
from pensieve.integrate import diffs
from pensieve.integrate.catalog import Edit, Link
from pensieve.integrate.disk import Disk
from pensieve.integrate.json_slots import Hook, NeededKey
from pensieve.integrate.receipts import Receipt, Use
from pensieve.integrate.slots import Slot, State
from pensieve.integrate.text_slots import LinkTarget

FAILURES = (OSError, ValueError, RecursionError)
"""What these functions raise, having left the part as it was, unless with `files.DamagedError`."""

_TRIES = 3


@dataclass(slots=True)
class Outcome:
    diff: str = ""
    """Empty if nothing changed."""
    notes: list[str] = field(default_factory=list)
    is_kept: bool = False
    """Whether something of the user's stood in the way."""


def problem(part: Edit | Link, error: Exception) -> str:
    if isinstance(error, files.DamagedError):
        return str(error)
    reason = error.strerror if isinstance(error, OSError) and error.strerror else error
    return f"{part.path} was left as it is: {str(reason).rstrip('.')}."


def states(part: Edit | Link, disk: Disk) -> list[State]:
    if isinstance(part, Link):
        return [_link_state(part)]
    file = disk.read(part.path)
    text, receipt = file.text(), disk.receipts.files.get(str(disk.recorded_as(file)), Receipt())
    return [slot.state(text, receipt) for slot in part.slots if not isinstance(slot, NeededKey)]


def holds_settings(part: Edit | Link, disk: Disk) -> bool:
    """Tell whether keys of the user's would go with it."""
    if isinstance(part, Link):
        return False
    try:
        text = disk.read(part.path).text()
        return any(slot.settings_in(text) for slot in part.slots)
    except FAILURES:
        return False


def live_uses(path: str, uses: list[Use]) -> list[Use]:
    """Leave out those whose way to the file or link at `path` has since been changed."""
    return [
        use
        for use in uses
        if path in (os.path.realpath(use.path), str(_link_itself(Path(use.path))))
        or files.is_same(path, use.path)
    ]


def change(part: Edit | Link, addon: str, disk: Disk, *, remove: bool) -> Outcome:
    use = Use(addon, part.agent, part.folder, str(part.path))
    if isinstance(part, Link):
        return _change_link(part, use, disk, remove)
    # Nothing of ours can be behind a link that leads nowhere.
    if remove and not os.path.exists(part.path):
        disk.receipts.files.pop(real := os.path.realpath(part.path), None)
        disk.prune_folders(Path(real))
        return Outcome()
    for _ in range(_TRIES):
        try:
            return _change_file(part, use, disk, remove)
        except files.ChangedError:
            continue
    raise OSError("another program keeps changing it")


class _Change:
    """One add-on's change to the slots at a resolved path. The receipt is a copy until `record`."""

    def __init__(self, use: Use, path: Path, disk: Disk, *, is_absent: bool) -> None:
        self._use, self._path, self._disk = use, str(path), disk
        self.known = disk.receipts.files.get(self._path, Receipt())
        self.receipt = Receipt(is_new=True) if is_absent else copy.deepcopy(self.known)
        for written in self.receipt.slots.values():
            written.uses = live_uses(self._path, written.uses)
        self.outcome = Outcome()

    def add(self, slot: Slot, text: str) -> str:
        state, was_written = slot.state(text, self.receipt), slot.name in self.receipt.slots
        text = slot.install(text, self.receipt)
        if written := self.receipt.slots.get(slot.name):
            written.leave(self._use)
            written.uses.append(self._use)
        if state == "absent":
            self.receipt.theirs.discard(slot.name)
        elif state == "edited":
            self._keep(slot, "To get ours, delete it first")
        elif state == "outdated" and not was_written:
            self._say(slot, "is replaced. Removal puts the old one back")
        elif not was_written and not isinstance(slot, NeededKey):
            self.receipt.theirs.add(slot.name)
        return text

    def remove(self, slot: Slot, text: str) -> str:
        state, written = slot.state(text, self.receipt), self.receipt.slots.get(slot.name)
        if written and state != "edited":
            written.leave(self._use)
        if state == "absent":
            self.receipt.theirs.discard(slot.name)
        elif state == "edited" or (state == "outdated" and not written):
            self._keep(slot, "Delete it there if it should go")
        elif written and written.uses:
            others = ", ".join(sorted({each.addon for each in written.uses}))
            self._say(slot, f"also serves {others}, and goes with the last of them")
            return text
        elif not written and not isinstance(slot, NeededKey) and not self._may_guess():
            self._say(slot, "was not added by this Pensieve, so it stays")
            if self._disk.has_record:
                self.receipt.theirs.add(slot.name)
            return text
        elif written:
            if written.earlier:
                self._say(slot, "is again what it was before")
            if keys := slot.settings_in(text):
                self._say(slot, f"goes with the settings that were added to it: {', '.join(keys)}")
        return slot.remove(text, self.receipt)

    def retire(self, text: str, slots: tuple[Slot, ...]) -> str:
        """Take out the hooks that this version no longer has."""
        for name, each in list(self.receipt.slots.items()):
            is_gone = each.hook_list and all(slot.name != name for slot in slots)
            if is_gone and any(map(self._use.is_same, each.uses)):
                text = self.remove(Hook(each.hook_list, each.value), text)
        return text

    def record(self) -> None:
        known, receipt = self._disk.receipts.files, self.receipt
        known[self._path] = receipt if receipt.slots else Receipt(theirs=receipt.theirs)
        if not receipt.slots and not receipt.theirs:
            del known[self._path]

    def _may_guess(self) -> bool:
        """What lies behind a link may be a clone's, or another agent's."""
        return not self._disk.has_record and self._use.path == self._path

    def _keep(self, slot: Slot, remedy: str) -> None:
        was_written = slot.name in self.receipt.slots
        why = "was changed by hand" if was_written else "was not added by this Pensieve"
        self._say(slot, f"{why}, so it was kept. {remedy}")
        self.outcome.is_kept = True

    def _say(self, slot: Slot, what: str) -> None:
        self.outcome.notes.append(f"In {self._use.path}, {slot.name} {what}.")


def _change_file(part: Edit, use: Use, disk: Disk, remove: bool) -> Outcome:
    file = disk.read(part.path)
    change = _Change(use, disk.recorded_as(file), disk, is_absent=file.content is None)
    before = file.text()
    text = change.retire(before, part.slots)
    for slot in reversed(part.slots) if remove else part.slots:
        text = change.remove(slot, text) if remove else change.add(slot, text)
    if text != before:
        after = None if change.receipt.is_new and not text else text
        content = None if after is None else file.encode(after)
        disk.write(file, content, part.path if part.is_locked else None)
        ours = [*(s.wanted for s in part.slots), *(w.value for w in change.known.slots.values())]
        old = None if file.content is None else before
        change.outcome.diff = diffs.diff(str(part.path), old, after, ours)
    change.record()
    return change.outcome


def _link_itself(path: Path) -> Path:
    """The same path is then recorded whichever way the home folder is reached."""
    return Path(os.path.realpath(path.parent), path.name)


def _is_same_folder(link: Link) -> bool:
    """Some people link an agent's whole skills folder to the shared one."""
    return os.path.realpath(link.path.parent) == os.path.realpath(link.target.parent)


def _link_state(link: Link) -> State:
    if _is_same_folder(link):
        return "installed" if os.path.exists(link.path) else "absent"
    if not os.path.lexists(link.path):
        files.refuse_dangling(link.path)
        return "absent"
    is_ours = os.path.realpath(link.path) == os.path.realpath(link.target)
    return "installed" if is_ours else "edited"


def _change_link(link: Link, use: Use, disk: Disk, remove: bool) -> Outcome:
    if _is_same_folder(link):
        return Outcome()
    path, slot = _link_itself(link.path), LinkTarget(str(link.target))
    if remove and not link.path.is_symlink():
        disk.receipts.files.pop(str(path), None)
        return Outcome()
    if (state := _link_state(link)) == "edited":
        return Outcome(notes=[f"{link.path} is not Pensieve's link, so it was kept."], is_kept=True)
    # One that takes another way to the skill is the user's, and does the job.
    if state == "installed" and os.readlink(path) != slot.wanted:
        return Outcome()
    change = _Change(use, path, disk, is_absent=state == "absent")
    before, line = "" if state == "absent" else slot.wanted, f"link to {link.target}\n"
    after = change.remove(slot, before) if remove else change.add(slot, before)
    if before and not after:
        disk.unlink(path)
        change.outcome.diff = f"--- {link.path}\n+++ /dev/null\n@@ -1 +0,0 @@\n-{line}"
    elif after and not before:
        disk.link(path, link.target)
        change.outcome.diff = f"--- /dev/null\n+++ {link.path}\n@@ -0,0 +1 @@\n+{line}"
    change.record()
    return change.outcome
