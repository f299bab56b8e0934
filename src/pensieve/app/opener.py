"""Opens an indexed item for the user, in their editor, without ever running it."""

import os
import sys

from pensieve.app.reader import Reader, Target
from pensieve.app.screen import start_detached
from pensieve.app.views import Caller
from pensieve.core.errors import NotFoundError
from pensieve.core.programs import find_program
from pensieve.core.settings_file import SettingsFile
from pensieve.sources.files.filetypes import is_extracted

_EDITORS = {"vscode": ("code", "--goto"), "cursor": ("cursor", "--goto"), "zed": ("zed",)}
_SYSTEM_OPENER = {"darwin": ("open",), "win32": ("explorer",)}
_TEXT_OPENER = {"darwin": ("open", "-t"), "win32": ("notepad",)}
_EDITED_DOCUMENTS = (".ipynb", ".srt", ".vtt")
_PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".webp")


def open_command(target: Target, editor: str, platform: str = sys.platform) -> list[str]:
    system = _SYSTEM_OPENER.get(platform, ("xdg-open",))
    if target.kind == "folder" and platform == "darwin":
        return ["open", "-R", target.path]  # A folder may be an application.
    if target.kind == "folder" or target.path.lower().endswith(_PICTURES):
        return [*system, target.path]
    if is_extracted(target.path, target.kind):
        is_for_editor = editor in _EDITORS and target.path.lower().endswith(_EDITED_DOCUMENTS)
        return [_EDITORS[editor][0], target.path] if is_for_editor else [*system, target.path]
    if target.lines and editor in _EDITORS:
        return [*_EDITORS[editor], f"{target.path}:{target.line or 1}"]
    if target.lines and platform in _TEXT_OPENER:
        return [*_TEXT_OPENER[platform], target.path]
    # The system would run a program or a launcher, so for those we show the folder.
    could_run = os.access(target.path, os.X_OK) or target.path.lower().endswith(".desktop")
    if target.kind != "doc" and (could_run or not target.lines):
        return [*system, os.path.dirname(target.path)]
    return [*system, target.path]


class Opener:
    def __init__(self, reader: Reader, settings: SettingsFile) -> None:
        self._reader, self._settings = reader, settings

    def open(self, id: str, caller: Caller) -> list[str]:
        """Start the editor, and return the command."""
        command = open_command(self._reader.find(id, caller), self._settings.current().editor)
        if not (program := find_program(command[0])):
            raise NotFoundError(
                f"`{command[0]}` is not on the daemon's PATH. "
                "Install it, or change the `editor` setting."
            )
        if program.lower().endswith((".cmd", ".bat")) and set(command[-1]) & set('&|<>^%"!'):
            raise NotFoundError("This name cannot be passed safely to the editor's batch file.")
        start_detached([program, *command[1:]])
        return command
