"""`pensieve backup` and `pensieve restore`."""

import os
from argparse import Namespace
from dataclasses import asdict

from pensieve.app.backup import restoring, saving
from pensieve.app.backup.contents import Places
from pensieve.cli.courier import stop_couriers
from pensieve.cli.endings import unwind_on_ending
from pensieve.cli.progress import reporting
from pensieve.cli.team import database_url
from pensieve.cli.terminal import home_path, minute, report, sized, tell
from pensieve.core.paths import DataFolder
from pensieve.core.text import counted

_MOST_NAMED = 20


def backup(arguments: Namespace) -> int:
    unwind_on_ending()
    with reporting("Backing up", "MB") as note:
        saved = saving.back_up(_places(arguments), arguments.file, lambda n: note(n // 10**6, 0))
    said = f"Saved {home_path(saved.file)} ({sized(saved.bytes)}). It holds keys: keep it private."
    lines = [said, *(f"Not in it: {each}" for each in saved.left_out)]
    report(arguments, asdict(saved), "\n".join(lines))
    advice = "If the files are kept elsewhere, name that place with --store."
    return _warn_of(saved.damaged, advice)


def restore(arguments: Namespace) -> int:
    unwind_on_ending()
    places = _places(arguments)
    if arguments.replace:
        stop_couriers(places.data)
    with reporting("Restoring", "MB") as note:
        done = restoring.restore(
            places,
            os.path.expanduser(arguments.file),
            lambda done, total: note(done // 10**6, total // 10**6),
            replace=arguments.replace,
        )
    said = f"Restored {home_path(done.data)} as it was at {minute(done.made)}."
    if done.moved_aside:
        said += f"\nWhat it held is in {home_path(done.moved_aside)}, which you may delete."
    report(arguments, asdict(done), said)
    return _warn_of(done.damaged, "That was so when the backup was made.")


def _warn_of(damaged: list[str], remark: str) -> int:
    if not damaged:
        return 0
    tell(f"pensieve: {counted(len(damaged), 'version')} of files, lost or changed. {remark}")
    tell("\n".join(f"  {each}" for each in damaged[:_MOST_NAMED]))
    return 1


def _places(arguments: Namespace) -> Places:
    # The server's variables are not read: left set in a shell, they would redirect a personal one.
    database, store = ((each or "").strip() for each in (arguments.database, arguments.store))
    return Places(DataFolder(arguments.data), database_url(database), store or None)
