"""`pensieve evidence install` and `uninstall`. They edit the files themselves, with no daemon."""

from argparse import Namespace

from pensieve.cli.integrate import show
from pensieve.core.paths import DataFolder
from pensieve.integrate.evidence.installer import Choices, change


def install(arguments: Namespace) -> int:
    choices = Choices(arguments.scope, arguments.root, arguments.profile, arguments.managed_only)
    return _change(arguments, choices, remove=False)


def uninstall(arguments: Namespace) -> int:
    return _change(arguments, Choices(arguments.scope, arguments.root), remove=True)


def _change(arguments: Namespace, choices: Choices, *, remove: bool) -> int:
    data = DataFolder(arguments.data)
    report = change(data, arguments.agents, choices, remove=remove, dry_run=arguments.dry_run)
    return show(report, arguments.json, remove)
