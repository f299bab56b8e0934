"""`pensieve demo`: the app on a sample home, in a process that cannot find the real one."""

import json
import os
import signal
import site
import subprocess
import sys
import tempfile
import threading
import time
from argparse import Namespace
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress

from pensieve.app.demo.maker import data_folder_of, make_sample
from pensieve.cli.browser import show
from pensieve.cli.endings import ENDINGS
from pensieve.cli.terminal import print_json, tell
from pensieve.client.launcher import stop
from pensieve.core.errors import DaemonError, InvalidRequestError
from pensieve.core.paths import DataFolder, chosen_port, real, relative

_KEPT = frozenset(
    """PATH LANG LANGUAGE LC_ALL LC_CTYPE TZ TMPDIR TEMP TMP PYTHONHOME PYTHONPATH PYTHONUTF8
    PYTHONDONTWRITEBYTECODE LD_LIBRARY_PATH SYSTEMROOT SYSTEMDRIVE WINDIR COMSPEC PATHEXT""".split()
)
_POLL_SECONDS, _STOP_SECONDS = 0.2, 15


def demo(arguments: Namespace) -> None:
    if arguments.data or arguments.repos:
        raise InvalidRequestError(
            "The demo has its own data and repos, so it takes neither --data nor --repos. "
            "To choose where it is kept, use --folder."
        )
    port = chosen_port(arguments.port or 0)
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        with _ending_put_off():
            folder = _chosen(arguments.folder) if arguments.folder else _temporary(stack)
            make_sample(folder)
        child = stack.enter_context(_daemon(folder, port))
        _announce(_ready(child), folder, arguments)
        # A signal that comes just before a wait with no timeout would never be handled.
        while child.poll() is None:
            time.sleep(_POLL_SECONDS)
        if child.returncode:
            raise DaemonError("The demo stopped unexpectedly. Run `pensieve demo` again.")


def sample_environment(folder: str, environ: Mapping[str, str]) -> dict[str, str]:
    """Only what is listed gets through, so no agent's variable can lead out of the sample."""
    kept = {name: value for name, value in environ.items() if name.upper() in _KEPT}
    if site.ENABLE_USER_SITE:
        # After `pip install --user`, Pensieve itself would be looked for in the sample.
        kept["PYTHONUSERBASE"] = site.getuserbase()
    return kept | {"HOME": folder, "USERPROFILE": folder, "GIT_CONFIG_NOSYSTEM": "1"}


def _chosen(typed: str) -> str:
    folder = real(typed)
    if folder == real("~") or relative(folder, DataFolder().path) is not None:
        raise InvalidRequestError(
            f"{folder} is for your own data, and the sample is kept apart. Name a new folder."
        )
    return folder


def _temporary(stack: ExitStack) -> str:
    return real(stack.enter_context(tempfile.TemporaryDirectory(prefix="pensieve-demo-")))


def on_ending(handler: "signal._HANDLER") -> None:
    for each in ENDINGS:
        signal.signal(each, handler)


@contextmanager
def _ending_put_off() -> Iterator[None]:
    """A git that was left in mid-step would go on writing to the folder while it is deleted."""
    heard: list[int] = []
    on_ending(lambda number, _: heard.append(number))
    try:
        yield
    finally:
        on_ending(signal.SIG_IGN if heard else signal.default_int_handler)
        if heard:
            raise KeyboardInterrupt from None


@contextmanager
def _daemon(folder: str, port: int) -> Iterator[subprocess.Popen[bytes]]:
    data = data_folder_of(folder)
    command = [sys.executable, "-P", "-m", "pensieve", "--no-open", "--json"]
    with subprocess.Popen(
        [*command, "--data", data.path, "--port", str(port)],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        cwd=folder,
        env=sample_environment(folder, os.environ),
    ) as child:
        try:
            yield child
        finally:
            # A second Ctrl-C would leave the daemon running, or the folder behind.
            on_ending(signal.SIG_IGN)
            with suppress(DaemonError):
                stop(data)
            child.terminate()
            try:
                child.wait(_STOP_SECONDS)
            except subprocess.TimeoutExpired:
                child.kill()


def _ready(child: subprocess.Popen[bytes]) -> dict[str, object]:
    try:
        ready = json.loads(child.stdout.readline() if child.stdout else b"")
        return {name: ready[name] for name in ("url", "link", "pid")}
    except (ValueError, LookupError, TypeError):
        raise DaemonError("The demo could not start. The reason is above.") from None


def _announce(ready: Mapping[str, object], folder: str, arguments: Namespace) -> None:
    if arguments.json:
        print_json({**ready, "folder": folder})
        sys.stdout.flush()
        return
    fate = "stays there" if arguments.folder else "is deleted when you stop"
    tell(
        "\nThis is a demo. Its repos, sessions, tickets and pull requests are made up, and none "
        f"of yours are read.\nThe sample is in {folder}, and {fate}.\n"
    )
    opening = {"link": ready["link"], "opens": not arguments.no_open}
    threading.Thread(target=show, kwargs=opening, name="browser", daemon=True).start()
