"""Linux: a unit of the user's own systemd."""

import json
import os
import re
from contextlib import suppress
from pathlib import Path

from pensieve.app.service.definition import (
    MOST_STARTS,
    RESTART_SECONDS,
    STARTS_WITHIN_SECONDS,
    STOP_SECONDS,
    Definition,
)
from pensieve.app.service.manager import ServiceError, ask, demand
from pensieve.core.paths import write_private

SYSTEMCTL = ("systemctl", "--user")

_HEADING = "# Written by `pensieve service install`."
# systemd refuses a program whose path has a quote or a backslash, but takes any argument.
_EXEC = "ExecStart=/bin/sh -c 'exec \"$$@\"' sh "
_WORD = re.compile(r'"(?:[^"\\]|\\.)*"')
_UNIT = """\
{heading}
# Add your own settings with `systemctl --user edit`, since this file gets replaced.

[Unit]
Description=Pensieve
StartLimitIntervalSec={within}
StartLimitBurst={starts}

[Service]
{start}
{environment}
WorkingDirectory=/
SyslogIdentifier=pensieve
Restart=on-failure
RestartSec={pause}
# The shell's statuses for an interpreter that has gone.
RestartPreventExitStatus=126 127
TimeoutStopSec={patience}
# Editors and terminals that Pensieve opened are in this unit too, and lead their own lives.
KillMode=process
OOMPolicy=continue

[Install]
WantedBy=default.target
"""


class Systemd:
    kind = "systemd"

    def __init__(self, name: str) -> None:
        config = os.environ.get("XDG_CONFIG_HOME", "")
        folder = Path(config) if os.path.isabs(config) else Path.home() / ".config"
        self.name = f"{name}.service"
        self._path = folder / "systemd/user" / self.name
        self._link = self._path.parent / "default.target.wants" / self.name
        self.file = str(self._path)

    def check(self, definition: Definition) -> None:
        try:
            demand(*SYSTEMCTL, "show-environment")
        except ServiceError as error:
            raise ServiceError(
                f"No systemd runs for this user, so nothing was installed: {error} "
                "After su or sudo, log in as the user instead. On WSL, put systemd=true under "
                "[boot] in /etc/wsl.conf and restart it. In a container, or with another init, "
                "have `pensieve sync` run at start-up, which leaves the daemon running."
            ) from None
        if os.path.lexists(self._path) and not self.is_installed():
            raise ServiceError(f"Pensieve did not write {self.file}. Move it away and try again.")

    def is_installed(self) -> bool:
        return _HEADING in self._lines()

    def is_enabled(self) -> bool:
        answer = ask(*SYSTEMCTL, "is-enabled", self.name)
        return answer.strip() == "enabled" if answer else self._link.is_symlink()

    def recorded(self) -> Definition | None:
        command: list[str] = []
        variables: list[str] = []
        try:
            for line in self._lines():
                if line.startswith(_EXEC):
                    command = _words(line.removeprefix(_EXEC).replace("$$", "$"))
                elif line.startswith("Environment="):
                    variables += _words(line)
            return Definition.from_command(command, dict(v.split("=", 1) for v in variables))
        except ValueError:
            return None

    def install(self, definition: Definition) -> None:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        write_private(self.file, unit_text(definition))
        # By its path, as the manager may not share this shell's XDG_CONFIG_HOME. This reloads too.
        demand(*SYSTEMCTL, "enable", self.file)
        ask(*SYSTEMCTL, "reset-failed", self.name)
        demand(*SYSTEMCTL, "restart", self.name)

    def remove(self) -> None:
        for action in ("stop", "reset-failed", "disable"):
            ask(*SYSTEMCTL, action, self.name)
        self._link.unlink(missing_ok=True)
        self._path.unlink(missing_ok=True)
        ask(*SYSTEMCTL, "daemon-reload")

    def _lines(self) -> list[str]:
        with suppress(FileNotFoundError, NotADirectoryError):
            return self._path.read_text("utf-8", "replace").split("\n")
        return []


def unit_text(definition: Definition) -> str:
    variables = (f"{name}={value}" for name, value in definition.environment.items())
    return _UNIT.format(
        heading=_HEADING,
        # Only a command expands variables.
        start=_EXEC + " ".join(map(_quoted, definition.command)).replace("$", "$$"),
        environment="\n".join(f"Environment={_quoted(each)}" for each in variables),
        within=STARTS_WITHIN_SECONDS,
        starts=MOST_STARTS,
        pause=RESTART_SECONDS,
        patience=STOP_SECONDS,
    )


def _quoted(word: str) -> str:
    # Every escape that JSON writes means the same to systemd.
    return json.dumps(word, ensure_ascii=False).replace("%", "%%")


def _words(line: str) -> list[str]:
    return [json.loads(word.replace("%%", "%")) for word in _WORD.findall(line)]
