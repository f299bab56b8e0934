"""Adds and removes add-ons. One that fails is named, and the others are still done."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from pensieve.agents.hosts import HOSTS
from pensieve.core.errors import InvalidRequestError, SettingsError
from pensieve.core.lock import Lock
from pensieve.core.paths import DataFolder
from pensieve.integrate import parts, plugin
from pensieve.integrate.catalog import Addon, Catalog, Edit
from pensieve.integrate.disk import Disk
from pensieve.integrate.receipts import Receipts

Action = Literal["added", "updated", "removed", "unchanged", "kept", "skipped", "failed"]

_LOCK_SECONDS = 30


@dataclass(slots=True)
class Result:
    name: str
    action: Action = "unchanged"
    files: list[str] = field(default_factory=list)
    """Those that changed."""
    diff: str = ""
    notes: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Report:
    dry_run: bool
    results: list[Result]


@contextmanager
def held_disk(data: DataFolder, is_dry: bool) -> Iterator[Disk]:
    lock = Lock(os.path.join(data.path, "integrations.lock"))
    if not is_dry:
        data.create()
        if not lock.acquire(_LOCK_SECONDS):
            raise SettingsError("Another `pensieve integrate` is still at work. Try again.")
    try:
        yield Disk(Receipts.of(data), is_dry=is_dry)
    finally:
        lock.release()


class Installer:
    def __init__(self, data: DataFolder, port: int, catalog: Catalog) -> None:
        self._data, self._port, self._catalog = data, port, catalog

    def change(self, names: Sequence[str], *, remove: bool, dry_run: bool) -> Report:
        if not names:
            raise InvalidRequestError("Name what to add or remove, such as `recommended` or `all`.")
        if not (addons := self._catalog.chosen(names, to_remove=remove)):
            labels = ", ".join(host.label for host in HOSTS.values())
            raise InvalidRequestError(
                f"No agent that takes this was found. Pensieve looks for {labels}."
            )
        results = []
        with held_disk(self._data, dry_run) as disk:
            for addon in addons:
                results.append(self._remove(addon, disk) if remove else self._add(addon, disk))
                if not dry_run:
                    disk.receipts.save(self._data)
        return Report(dry_run, results)

    def yield_to_plugin(self) -> list[Result]:
        """Take out what this data folder gave a Claude Code that now has the plugin."""
        if not any(self._doubled(Receipts.of(self._data))):
            return []
        results = []
        with held_disk(self._data, is_dry=False) as disk:
            for addon in list(self._doubled(disk.receipts)):
                # Nobody asked for this removal, so nothing of the user's may go with it.
                if parts.holds_settings(part := addon.parts[0], disk):
                    note = f"In {part.path}, the server has settings of yours, so it was kept."
                    results.append(Result(addon.name, "kept", notes=[note]))
                else:
                    results.append(self._remove(addon, disk))
                    disk.receipts.save(self._data)
        return results

    def _doubled(self, receipts: Receipts) -> Iterator[Addon]:
        """The receipts name the files, since the daemon may lack the shell's CLAUDE_CONFIG_DIR."""
        if receipts.data != self._data.path:
            return
        addons = {each.name: each for each in self._catalog.chosen(["claude"], to_remove=True)}
        uses = dict.fromkeys(
            use
            for path, receipt in receipts.files.items()
            for written in receipt.slots.values()
            for use in parts.live_uses(path, written.uses)
            if use.agent == "claude" and use.addon in addons
        )
        for use in uses:
            if plugin.is_enabled(Path(use.folder, "settings.json")):
                part = replace(addons[use.addon].parts[0], path=Path(use.path), folder=use.folder)
                yield replace(addons[use.addon], parts=(part,))

    def _add(self, addon: Addon, disk: Disk) -> Result:
        if not self._catalog.is_available(addon):
            who = HOSTS[addon.agent].label if addon.agent else "An agent that reads skills"
            advice = "If it is installed, start it once so that it makes its folder."
            return Result(addon.name, "failed", problems=[f"{who} was not found. {advice}"])
        wanted = tuple(part for part in addon.parts if part.is_wanted)
        if not wanted or (addon.agent and addon.agent not in self._catalog.served):
            return Result(addon.name, "skipped", notes=["Claude Code has this from the plugin."])
        was_there = self._is_there(addon, disk)
        result = self._each(replace(addon, parts=wanted), disk, remove=False)
        if result.files:
            disk.receipts.data, disk.receipts.port = self._data.path, self._port
            result.notes += filter(None, [addon.advice])
        if result.files and not result.problems:
            result.action = "updated" if was_there else "added"
        return result

    def _is_there(self, addon: Addon, disk: Disk) -> bool:
        try:
            return bool({"installed", "outdated"} & set(parts.states(addon.parts[0], disk)))
        except parts.FAILURES:
            return False

    def _remove(self, addon: Addon, disk: Disk) -> Result:
        result = self._each(addon, disk, remove=True)
        if result.files and not result.problems:
            result.action = "removed"
        return result

    def _each(self, addon: Addon, disk: Disk, *, remove: bool) -> Result:
        result = Result(addon.name)
        for part in addon.parts:
            is_shared_skill = isinstance(part, Edit) and part.agent is None
            try:
                outcome = parts.change(part, addon.name, disk, remove=remove)
            except parts.FAILURES as error:
                result.action = "failed"
                result.problems.append(parts.problem(part, error))
            else:
                result.files += [str(part.path)] * bool(outcome.diff)
                result.diff += outcome.diff
                result.notes += outcome.notes
                if outcome.is_kept and not result.problems:
                    result.action = "kept"
            # The links to a skill that is broken, or is the user's own, stay as they are.
            if is_shared_skill and result.action in ("failed", "kept"):
                break
        return result
