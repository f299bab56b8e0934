"""The steps of `setup` that write a project's own files. Each tells whether it had work to do."""

import json
import re
from pathlib import Path

from pensieve.agents.editing import files, jsonc
from pensieve.agents.editing.paragraphs import newline_of
from pensieve.client.workspace.generating.python import PACKAGE
from pensieve.client.workspace.project import Project, read_rc
from pensieve.core.errors import SettingsError


def write_rc(rc: Path, values: dict[str, object]) -> bool:
    """Only `server` is ever changed. Comments and other keys stay."""
    if rc.exists() and read_rc(rc) == values:
        return False
    file = _open(rc)
    if jsonc.is_blank(text := file.text()):
        text = json.dumps(values, indent=2) + "\n"
    elif "server" in (document := jsonc.Document(text)).value:
        text = document.replace(["server"], values["server"])
    else:
        text = document.append([], "server", values["server"])
    _save(file, text)
    return True


def ignore_store(project: Project, folder: Path) -> bool:
    """Git reads no `.gitignore` that is a link. The store has one of its own in any case."""
    if project.is_store_outside or (folder / ".gitignore").is_symlink():
        return False
    name = re.sub(r"[\\*?\[]|^[!#]", r"\\\g<0>", project.store.relative_to(folder).as_posix())
    file = _open(folder / ".gitignore")
    text = file.text()
    if re.search(rf"^(/|\./|\*\*/)?{re.escape(name)}(/\*{{0,2}})?[ \r]*$", text, re.MULTILINE):
        return False
    lines = [""] * bool(text and not text.endswith("\n")) + [f"{name}/", f"/{PACKAGE}", ""]
    _save(file, text + newline_of(text).join(lines))
    return True


def _open(path: Path) -> files.TextFile:
    if path.is_symlink():
        raise SettingsError(f"{path} is a link, which Pensieve does not write through.")
    try:
        (file := files.read(path)).text()
    except (OSError, ValueError) as error:
        raise SettingsError(f"{path} cannot be read: {error}.") from None
    return file


def _save(file: files.TextFile, text: str) -> None:
    if file.content is None:
        file.path.write_bytes(text.encode())
        return
    try:
        files.write(file, file.encode(text))
    except files.ChangedError:
        raise SettingsError(f"{file.path} changed meanwhile. Run the command again.") from None
