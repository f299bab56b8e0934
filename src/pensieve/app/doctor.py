"""Finds what is wrong with an installation, and says how to mend it. It needs no daemon."""

import os
import re
import shlex
import shutil
import stat
import sys
import time
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any, Literal

from pensieve.app.addons import Addons
from pensieve.core import hook_misses
from pensieve.core.errors import GitError, PensieveError, SettingsError
from pensieve.core.paths import DEFAULT_PORT, DataFolder, real
from pensieve.core.settings import BUILT_IN_SCOPES, Settings
from pensieve.core.settings_file import read_settings
from pensieve.sources.git.command import git

_OLDEST_GIT = (2, 31)
_LEAST_FREE_BYTES = 500_000_000
_DAY = 86_400
_MISSES = {
    "down": ("the daemon was not running", "`pensieve service install` starts it at login."),
    "late": ("the daemon was too slow", "If that is common, raise PENSIEVE_HOOK_MS."),
    "no_input": ("the agent's input did not end in time", "Check the hook's command."),
    "too_large": ("the agent sent more than 1 MB", ""),
    "refused": ("the arguments or the input were not understood", "Run `pensieve integrate`."),
    "failed": ("the request failed", "See pensieve.log in the data folder."),
}


@dataclass(frozen=True, slots=True)
class Finding:
    check: str
    level: Literal["ok", "warning", "error"]
    detail: str
    remedy: str = ""


def check_installation(data: DataFolder) -> Iterator[Finding]:
    yield _check_git()
    yield from _check_data_folder(data)
    yield from _check_settings(data)
    yield from check_addons(Addons(data))
    yield from _check_hooks(data)


def check_daemon(status: Mapping[str, Any], *, is_index_damaged: bool) -> Iterator[Finding]:
    """Judge what a running daemon reports of itself."""
    yield Finding(
        "daemon", "ok", f"{status['version']}, pid {status['pid']}, port {status['port']}"
    )
    if is_index_damaged:
        yield Finding(
            "index", "error", "The index is damaged.", "Run `pensieve sync` to rebuild it."
        )
    else:
        yield Finding("index", "ok", "Every file matches its checksum.")
    if problem := status["meaning"]["problem"]:
        remedy = "Mend that and run `pensieve sync --vectors`, or see `pensieve models list`."
        yield Finding("model", "warning", problem, remedy)
    if problem := status["work"]["problem"]:
        yield Finding("summaries", "warning", problem, "Mend that, then run `pensieve work run`.")
    for problem in status["problems"]:
        if problem.startswith("The connection "):
            remedy = "See `pensieve connections list`. `pensieve connections collect` tries again."
            yield Finding("collect", "warning", problem, remedy)
    for source in status["sources"]:
        yield from _check_source(source)
    for agent in status["agents"]:
        yield from _check_agent(agent)
    if not (status["sources"] or status["setup"]):
        remedy = "Run `pensieve setup`, or `pensieve repo index` in a repo."
        yield Finding("sources", "warning", "Nothing is indexed.", remedy)


def _check_git() -> Finding:
    try:
        version = git(os.path.abspath(os.sep), "version").strip()
    except GitError as error:
        return Finding("git", "error", str(error), "Install git, then run `pensieve stop`.")
    if tuple(map(int, re.findall(r"\d+", version)[:2])) < _OLDEST_GIT:
        return Finding("git", "error", f"{version} is too old.", "Install git 2.31 or later.")
    return Finding("git", "ok", version)


def _check_data_folder(data: DataFolder) -> Iterator[Finding]:
    if not os.path.isdir(data.path):
        return
    for path, mode in ((data.path, "700"), (data.token, "600")):
        if (
            sys.platform != "win32"
            and os.path.exists(path)
            and stat.S_IMODE(os.stat(path).st_mode) & 0o077
        ):
            remedy = f"Run `chmod {mode} {shlex.quote(path)}`."
            yield Finding("data", "error", f"Other users can read {path}.", remedy)
    free = shutil.disk_usage(data.path).free
    if free < _LEAST_FREE_BYTES:
        yield Finding(
            "data", "warning", f"Only {free // 10**6} MB is free.", "Make room on that disk."
        )
    else:
        yield Finding("data", "ok", f"{data.path}, {free // 10**9} GB free")


def _check_settings(data: DataFolder) -> Iterator[Finding]:
    try:
        values = read_settings(Path(data.settings))
    except SettingsError as error:
        remedy = "Correct or delete the file. Until then the last good settings are used."
        yield Finding("settings", "error", str(error), remedy)
        return
    for key in values.keys() - Settings.model_fields.keys():
        similar = get_close_matches(key.lower(), Settings.model_fields, 1)
        remedy = f"Did you mean {similar[0]}?" if similar else "Remove it."
        yield Finding("settings", "warning", f"{key!r} is not a setting of this version.", remedy)
    settings = Settings.model_validate(values)
    for root in settings.sweep_roots:
        if not os.path.isdir(real(root)):
            detail = f"{root} is in sweep_roots, but is not there."
            yield Finding("settings", "warning", detail, "Correct the setting.")
    if settings.default_scope not in ("", *BUILT_IN_SCOPES, *settings.scopes):
        detail = f"default_scope is {settings.default_scope!r}, which is not a scope."
        yield Finding("settings", "error", detail, "Run `pensieve settings unset default_scope`.")
    else:
        yield Finding("settings", "ok", data.settings if values else "the defaults")


def check_addons(addons: Addons) -> Iterator[Finding]:
    try:
        listing = addons.listing(addons.usual_port(DEFAULT_PORT))
    except PensieveError as error:
        yield Finding("agents", "warning", str(error))
        return
    for each in listing.addons:
        if each.state == "outdated":
            detail = f"{each.name} is from another version or install of Pensieve."
            yield Finding("agents", "warning", detail, f"Run `{listing.command} {each.name}`.")
        elif each.state == "installed" and each.note:
            remedy = f"Run `{listing.command} {each.name} --remove`."
            yield Finding("agents", "warning", f"{each.name}: {each.note}", remedy)


def _check_hooks(data: DataFolder) -> Iterator[Finding]:
    for miss, count in Counter(hook_misses.since(data, time.time() - _DAY)).most_common():
        if miss in _MISSES:
            calls = "A hook call" if count == 1 else f"{count:,} hook calls"
            reason, remedy = _MISSES[miss]
            detail = f"{calls} in the last day went unanswered, because {reason}."
            yield Finding("hooks", "warning", detail, remedy)


def _check_agent(agent: Mapping[str, Any]) -> Iterator[Finding]:
    name = agent["name"]
    if agent["state"] == "not_set_up":
        detail = f"{name}'s sessions are not being kept."
        yield Finding("sessions", "warning", detail, "Run `pensieve setup threads`.")
    for path, problem in agent["unreadable_files"].items():
        yield Finding("sessions", "warning", f"{path} {problem}.", "It is tried when it changes.")
    if unknown := sum(agent["unknown_records"].values()):
        detail = f"{unknown} of {name}'s records are of types that this version does not know."
        yield Finding("sessions", "warning", detail, "They are archived; an upgrade may read them.")


def _check_source(source: Mapping[str, Any]) -> Iterator[Finding]:
    path, quoted = source["path"], shlex.quote(source["path"])
    if source["problem"]:
        yield Finding("sources", "error", source["problem"], "Mend that, then run `pensieve sync`.")
    elif source["state"] == "missing":
        remedy = f"Mount it, or run `pensieve repo remove {quoted}`."
        yield Finding("sources", "warning", f"{path} is not there.", remedy)
    elif source["state"] == "too_large":
        remedy = f"Run `pensieve repo index {quoted}` to index it."
        yield Finding("sources", "warning", f"{path} has more files than max_repo_files.", remedy)
    elif source["state"] == "on" and not source["watched"]:
        remedy = "Raise max_watches and fs.inotify.max_user_watches, or add folders to exclude."
        yield Finding("sources", "warning", f"{path} is polled, since no watches are left.", remedy)
    if unread := sum(source["skipped"].get(reason, 0) for reason in ("unreadable", "failed")):
        remedy = f"`pensieve repo status {quoted}` lists them."
        yield Finding(
            "sources", "warning", f"{unread} of the files in {path} cannot be read.", remedy
        )
