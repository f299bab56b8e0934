"""The data folder and what is in it. Every command imports this, so it avoids pathlib."""

import os
import stat
import sys
import time
from _thread import get_ident

from pensieve.core.errors import DaemonError, InvalidRequestError

DEFAULT_PORT = 8765
HOST = "127.0.0.1"
_IN_USE_SECONDS = 2
_JUNCTION = 0xA0000003


class DataFolder:
    def __init__(self, path: str | os.PathLike[str] | None = None) -> None:
        self.path = real(os.fspath(path or os.environ.get("PENSIEVE_HOME") or "~/.pensieve"))
        self.token = self._file("token")
        self.secret_key = self._file("secret.key")
        self.store = self._file("store")
        self.evidence_store = os.path.join(self.path, "evidence", "store")
        self.browsers = self._file("browsers.json")
        self.feedback = self._file("feedback.jsonl")
        self.settings = self._file("settings.json")
        self.team_settings = self._file("serve.json")
        self.on_postgresql = self._file("on-postgresql")
        self.database = self._file("pensieve.db")
        self.index = self._file("index")
        self.connections = self._file("connections")
        self.people = self._file("people")
        self.models = self._file("models")
        self.model_keys = self._file("model-keys.json")
        self.servers = self._file("servers.json")
        self.oauth = os.path.join(self.path, "connections", ".oauth")
        self.log = self._file("pensieve.log")
        self.start_log = self._file("start.log")
        self.daemon_lock = self._file("daemon.lock")
        self.engine_lock = self._file("engine.lock")
        self.start_lock = self._file("start.lock")
        self.daemon_card = self._file("daemon.json")
        self.restoring = self._file("restoring")

    def _file(self, name: str) -> str:
        return os.path.join(self.path, name)

    def create(self) -> None:
        try:
            os.makedirs(self.path, mode=0o700, exist_ok=True)
            os.chmod(self.path, 0o700)
        except OSError as error:
            raise DaemonError(
                f"Cannot use {self.path} as the data folder ({error.strerror}). "
                "Choose another with --data or PENSIEVE_HOME."
            ) from error


def chosen_port(port: int | str | None = None) -> int:
    """Return the port asked for, else the environment's, else the default. 0 means any free one."""
    text = str(
        port if port is not None else os.environ.get("PENSIEVE_PORT") or DEFAULT_PORT
    ).strip()
    if not text.isdecimal() or int(text) > 65535:
        raise InvalidRequestError(f"The port must be a number from 0 to 65535, not {text!r}.")
    return int(text)


def real(path: str) -> str:
    return os.path.realpath(os.path.expanduser(path))


def relative(path: str, folder: str) -> str | None:
    """Return a path within a folder, with forward slashes, or None if it lies outside."""
    if path == folder:
        return ""
    prefix = folder.rstrip(os.sep) + os.sep
    return path[len(prefix) :].replace(os.sep, "/") if path.startswith(prefix) else None


def join(folder: str, inner: str) -> str:
    """The reverse of `relative`."""
    return os.path.join(folder, inner.replace("/", os.sep)) if inner else folder


def ancestors(path: str) -> list[str]:
    """Return an absolute path and every folder above it, innermost first."""
    found = [path]
    while (parent := os.path.dirname(found[-1])) != found[-1]:
        found.append(parent)
    return found


def changed_ns(status: os.stat_result) -> int:
    """When a file last changed. On Windows `st_ctime` is when it was made."""
    if sys.platform == "win32":
        return max(status.st_ctime_ns, status.st_mtime_ns)
    return status.st_ctime_ns


def is_link(status: os.stat_result) -> bool:
    """Windows' junctions too, which `lstat` calls folders."""
    return stat.S_ISLNK(status.st_mode) or getattr(status, "st_reparse_tag", 0) == _JUNCTION


def write_private(path: str, content: str) -> None:
    """Replace a file in one step, readable by its owner alone, and on disk when this returns."""
    draft = f"{path}.{os.getpid()}-{get_ident()}.tmp"
    descriptor = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600)
    with open(descriptor, "w", encoding="utf-8", newline="") as file:
        file.write(content)
        file.flush()
        sync_descriptor(descriptor)
    replace_file(draft, path)


def replace_file(draft: str | os.PathLike[str], path: str | os.PathLike[str]) -> None:
    """Windows refuses while anyone has either file open, as a reader or a virus scanner may."""
    deadline = time.monotonic() + _IN_USE_SECONDS
    while True:
        try:
            return os.replace(draft, path)  # noqa: TID251
        except PermissionError:
            if sys.platform != "win32" or time.monotonic() > deadline:
                raise
            time.sleep(0.02)


def make_folder(path: str | os.PathLike[str]) -> None:
    """Make it and those above it, for their owner alone, and on disk when this returns."""
    # A root has nothing above it, even when it is a drive that is not there.
    if not os.path.isdir(path) and os.path.basename(os.path.abspath(path)):
        make_folder(parent := os.path.dirname(os.path.abspath(path)))
        os.makedirs(path, mode=0o700, exist_ok=True)
        sync_folder(parent)


def sync_descriptor(descriptor: int) -> None:
    """On macOS, `fsync` alone leaves the bytes in the drive's cache, which a power cut empties."""
    if sys.platform == "darwin":
        import fcntl

        try:
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
        except OSError:
            pass  # A network share does not have it.
        else:
            return
    os.fsync(descriptor)  # noqa: TID251


def sync_file(path: str | os.PathLike[str]) -> None:
    # Windows flushes only what is open for writing.
    with open(path, "r+b") as file:
        sync_descriptor(file.fileno())


def sync_folder(path: str | os.PathLike[str]) -> None:
    """A new name is on disk only once its folder is. Windows has no such call."""
    if os.name != "nt":
        descriptor = os.open(path, os.O_RDONLY)
        try:
            sync_descriptor(descriptor)
        finally:
            os.close(descriptor)
