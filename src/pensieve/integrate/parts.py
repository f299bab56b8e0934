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
from pensieve.integrate.receipts import Receipt
from pensieve.integrate.slots import State

FAILURES = (OSError, ValueError, RecursionError)
"""What these functions raise, having left the part as it was."""

_TRIES = 3


@dataclass(frozen=True, slots=True)
class Outcome:
    diff: str = ""
    """Empty if nothing changed."""
    notes: list[str] = field(default_factory=list)
    is_kept: bool = False
    """Whether something of the user's stood in the way."""


def problem(part: Edit | Link, error: Exception) -> str:
    reason = error.strerror if isinstance(error, OSError) and error.strerror else error
    return f"{part.path} was left as it is: {str(reason).rstrip('.')}."


def states(part: Edit | Link, disk: Disk) -> list[State]:
    if isinstance(part, Link):
        return [_link_state(part)]
    file = disk.read(part.path)
    text, receipt = file.text(), disk.receipts.files.get(str(file.path), Receipt())
    return [slot.state(text, receipt) for slot in part.slots if not isinstance(slot, NeededKey)]


def change(part: Edit | Link, addon: str, disk: Disk, *, remove: bool) -> Outcome:
    if isinstance(part, Link):
        return _change_link(part, disk, remove)
    # Nothing of ours can be behind a link that leads nowhere.
    if remove and not os.path.exists(part.path):
        disk.receipts.files.pop(real := os.path.realpath(part.path), None)
        disk.prune_folders(Path(real))
        return Outcome()
    for _ in range(_TRIES):
        try:
            return _change_file(part, addon, disk, remove)
        except files.ChangedError:
            continue
    raise OSError("another program keeps changing it")


def _change_file(part: Edit, addon: str, disk: Disk, remove: bool) -> Outcome:
    file = disk.read(part.path)
    known = disk.receipts.files.get(str(file.path), Receipt())
    receipt = Receipt(is_new=True) if file.content is None else copy.deepcopy(known)
    before = text = file.text()
    notes, is_kept = [], False
    ours = [*(slot.wanted for slot in part.slots), *(each.value for each in known.slots.values())]
    for name, each in list(receipt.slots.items()):
        if each.addon == addon and each.hook_list and all(s.name != name for s in part.slots):
            text = Hook(each.hook_list, each.value).remove(text, receipt)
    for slot in reversed(part.slots) if remove else part.slots:
        earlier, state, written = text, slot.state(text, receipt), receipt.slots.get(slot.name)
        text = slot.remove(text, receipt) if remove else slot.install(text, receipt, addon)
        if state == "edited" or (state == "outdated" and text == earlier):
            why = "was changed by hand" if written else "was not added by this Pensieve"
            remedy = "Delete it there if it should go" if remove else "To get ours, delete it first"
            notes.append(f"In {part.path}, {slot.name} {why}, so it was kept. {remedy}.")
            is_kept = True
        elif state == "outdated" and not written:
            notes.append(f"In {part.path}, {slot.name} is replaced. Removal puts the old one back.")
        elif remove and written and written.earlier and text != earlier:
            notes.append(f"In {part.path}, {slot.name} is again what it was before.")
    diff = ""
    if text != before:
        after = None if receipt.is_new and not text else text
        content = None if after is None else file.encode(after)
        disk.write(file, content, part.path if part.is_locked else None)
        diff = diffs.diff(str(part.path), None if file.content is None else before, after, ours)
    disk.receipts.files[str(file.path)] = receipt
    if not receipt.slots:
        del disk.receipts.files[str(file.path)]
    return Outcome(diff, notes, is_kept)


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


def _change_link(link: Link, disk: Disk, remove: bool) -> Outcome:
    if _is_same_folder(link) or (remove and not link.path.is_symlink()):
        return Outcome()
    state, line = _link_state(link), f"link to {link.target}\n"
    # The same folders are then recorded whichever way the home folder is reached.
    path = Path(os.path.realpath(link.path.parent), link.path.name)
    if state == "edited":
        return Outcome(notes=[f"{link.path} is not Pensieve's link, so it was kept."], is_kept=True)
    if remove and os.readlink(path) == str(link.target):
        disk.unlink(path)
        return Outcome(f"--- {link.path}\n+++ /dev/null\n@@ -1 +0,0 @@\n-{line}")
    if not remove and state == "absent":
        disk.link(path, link.target)
        return Outcome(f"--- /dev/null\n+++ {link.path}\n@@ -0,0 +1 @@\n+{line}")
    return Outcome()
