"""`pensieve service`: start the daemon at login."""

from argparse import Namespace
from dataclasses import asdict

from pensieve.app.service.control import Service, Status, manager_for
from pensieve.cli.terminal import harmless, home_path, print_json, styled
from pensieve.client import launcher
from pensieve.core.errors import InvalidRequestError
from pensieve.core.paths import DataFolder


def install(arguments: Namespace) -> None:
    if arguments.repos:
        raise InvalidRequestError(
            "A service does not take --repos, which lasts for one run. "
            "Add a repo for good with `pensieve repo index`."
        )
    service = _service(arguments)
    has_changed = service.install(arguments.port)
    if arguments.json:
        print_json({"changed": has_changed, **asdict(service.status())})
    else:
        print(f"Pensieve {'now' if has_changed else 'already'} starts when you log in.")
        _show(service.status())


def remove(arguments: Namespace) -> None:
    was_installed = _service(arguments).remove()
    if arguments.json:
        print_json({"removed": was_installed})
    elif was_installed:
        print("Pensieve no longer starts when you log in. Your data is kept.")
    else:
        print("No service is installed for this data folder.")


def status(arguments: Namespace) -> None:
    now = _service(arguments).status()
    if arguments.json:
        print_json(asdict(now))
    else:
        _show(now)


def _service(arguments: Namespace) -> Service:
    data = DataFolder(arguments.data)
    return Service(data, manager_for(data), launcher.find, launcher.stop)


def _show(now: Status) -> None:
    remedy = "`pensieve service install`"
    installed = f"yes, in {home_path(now.file)}" if now.installed else f"no; run {remedy}"
    enabled = "yes" if now.enabled else f"no; {remedy} switches it on" if now.installed else "no"
    running = f"yes, on port {now.port} (pid {now.pid})" if now.running else "no"
    if now.installed and now.running and not now.managed:
        running += f", but outside the service; {remedy} hands it over"
    for label, text in (("Installed", installed), ("Enabled", enabled), ("Running", running)):
        print(harmless(f"{label:<11}{text}"))
    for problem in now.problems:
        print(styled(problem, "warn"))
