"""The add-ons for agents, as the daemon and the command see them."""

import logging
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from pensieve.agents.hosts import Machine
from pensieve.core.errors import InvalidRequestError, SettingsError
from pensieve.core.paths import DEFAULT_PORT, DataFolder
from pensieve.core.settings import Settings
from pensieve.core.settings_file import read_settings
from pensieve.integrate.catalog import Catalog
from pensieve.integrate.command import Command, command_for
from pensieve.integrate.disk import Disk
from pensieve.integrate.installer import Installer, Report
from pensieve.integrate.listing import Listing, listing
from pensieve.integrate.receipts import Receipts

log = logging.getLogger(__name__)


class Addons:
    def __init__(self, data: DataFolder, machine: Machine | None = None) -> None:
        self._data = data
        self._machine = machine or Machine(os.environ, sys.platform)

    def listing(self, port: int) -> Listing:
        command = command_for(self._data, port, self._machine.home)
        disk = Disk(Receipts.of(self._data), is_dry=True)
        return listing(self._catalog(command), command, disk)

    def change(
        self, names: Sequence[str], port: int, *, remove: bool = False, dry_run: bool = False
    ) -> Report:
        # Imported here, since it brings in the threads, which a listing does not need.
        from pensieve.app.demo.sample import Sample

        if not dry_run and Sample.of(self._data):
            raise InvalidRequestError("The demo changes no agent's files.")
        return self._installer(port).change(names, remove=remove, dry_run=dry_run)

    def usual_port(self, running_on: int) -> int:
        """A daemon that is on another port for once must not make every add-on look outdated."""
        recorded = Receipts.of(self._data).port
        return running_on if recorded is None else recorded

    def on_start(self) -> None:
        """The schedule's thread calls this once."""
        try:
            if not Receipts.of(self._data).files:
                return
            for result in self._installer(self.usual_port(DEFAULT_PORT)).yield_to_plugin():
                for file in result.files:
                    log.info("Claude Code has the plugin, so %s left %s.", result.name, file)
                for line in (*result.notes, *result.problems):
                    log.warning("%s", line)
        except Exception:
            log.exception("The agents' add-ons could not be checked.")

    def _installer(self, port: int) -> Installer:
        command = command_for(self._data, port, self._machine.home)
        return Installer(self._data, port, self._catalog(command))

    def _catalog(self, command: Command) -> Catalog:
        try:
            has_memory = Settings.model_validate(read_settings(Path(self._data.settings))).memory
        except SettingsError:
            has_memory = False
        return Catalog(self._machine, command, has_memory=has_memory)
