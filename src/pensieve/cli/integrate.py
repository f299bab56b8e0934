"""`pensieve integrate`. It edits the files itself, so it needs no daemon."""

import os
from argparse import Namespace
from dataclasses import asdict

from pensieve.app.addons import Addons
from pensieve.cli.terminal import harmless, home_path, print_json, print_table, styled, tell
from pensieve.core.paths import DataFolder, chosen_port
from pensieve.integrate.installer import Report
from pensieve.integrate.listing import Listing

_STYLES = {
    **dict.fromkeys(("installed", "plugin", "added", "updated", "removed"), "good"),
    **dict.fromkeys(("outdated", "edited", "kept"), "warn"),
    **dict.fromkeys(("unreadable", "failed"), "bad"),
}
_DIFF_STYLES = {"+": "good", "-": "bad", "@": "dim"}


def integrate(arguments: Namespace) -> int:
    addons, port = Addons(DataFolder(arguments.data)), chosen_port(arguments.port)
    if not arguments.names and not arguments.remove:
        found = addons.listing(port)
        print_json(asdict(found)) if arguments.json else _list(found)
        return 0
    report = addons.change(
        arguments.names, port, remove=arguments.remove, dry_run=arguments.dry_run
    )
    return show(report, arguments.json, arguments.remove)


def show(report: Report, as_json: bool, is_removal: bool) -> int:
    if as_json:
        print_json(asdict(report))
    else:
        _show_diffs(report) if report.dry_run else _show_results(report, is_removal)
    problems = dict.fromkeys(line for each in report.results for line in each.problems)
    for problem in problems:
        tell(f"pensieve: {problem}")
    return int(bool(problems))


def _paths(files: list[str]) -> str:
    """Many files of one folder are shown as that folder."""
    folders = set(map(os.path.dirname, files))
    return ", ".join(map(home_path, folders if len(folders) == 1 and len(files) > 3 else files))


def _list(found: Listing) -> None:
    shown = [each for each in found.addons if each.state != "unavailable"]
    rows = [(each.name + "*" * each.recommended, each.state, _paths(each.files)) for each in shown]
    print_table(("Add-on", "State", "Where"), rows, styles=_STYLES)
    for each in shown:
        if each.note:
            print(styled(f"{each.name}: {each.note}", "warn"))
    if missing := [each.label for each in found.agents if not each.found]:
        print(styled(f"Not found: {', '.join(missing)}.", "dim"))
    if shown:
        print(harmless(f"`{found.command} recommended` adds or updates those with a *."))
    else:
        print(harmless(f"Any other MCP client can run: {found.server_command}"))


def _notes(report: Report) -> list[str]:
    return list(dict.fromkeys(note for each in report.results for note in each.notes))


def _show_diffs(report: Report) -> None:
    """Only the diff goes to stdout."""
    lines = "".join(each.diff for each in report.results).split("\n")[:-1]
    for line in lines:
        style = _DIFF_STYLES.get(line[:1])
        print(styled(line, style) if style else harmless(line))
    for note in _notes(report):
        tell(note)
    tell("This was a dry run. Your own values are shown as …" if lines else "Nothing would change.")


def _show_results(report: Report, is_removal: bool) -> None:
    shown = [each for each in report.results if each.action != "unchanged" or not is_removal]
    rows = [(each.name, each.action, _paths(each.files)) for each in shown]
    print_table(("Add-on", "Result", "Where"), rows, styles=_STYLES)
    for note in _notes(report):
        print(styled(note, "warn"))
    has_changed = any(each.files for each in report.results)
    print(
        "Agents that are open see this once restarted." if has_changed else "Nothing was changed."
    )
