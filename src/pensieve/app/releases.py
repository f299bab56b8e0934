"""Looks for a newer release, when the user asks or has switched that on."""

import json
import os
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from importlib import metadata
from urllib.parse import urlsplit
from urllib.request import url2pathname

from packaging.version import InvalidVersion, Version

from pensieve.app.sessions.session import iso
from pensieve.core.build import VERSION
from pensieve.core.errors import GitError
from pensieve.core.settings_file import SettingsFile
from pensieve.sources.git.checkout import is_root
from pensieve.sources.git.remote import origin_of, tags_at, without_credentials

_EVERY_SECONDS = 86_400
_UNKNOWN = "Pensieve cannot tell which repo it came from. Set `release_repo` to that repo's URL."


@dataclass(frozen=True, slots=True)
class Release:
    checked: str | None = None
    latest: str | None = None
    newer: str | None = None
    """The latest, if it is newer than this one."""
    problem: str | None = None


def newest(tags: Iterable[str]) -> Version | None:
    versions = []
    for tag in tags:
        with suppress(InvalidVersion):
            versions.append(Version(tag))
    return max((each for each in versions if not each.is_prerelease), default=None)


def _ask(url: str, now: str) -> Release:
    if not url:
        return Release(now, problem=_UNKNOWN)
    try:
        latest = newest(tags_at(url))
    except GitError as error:
        said = str(error).split("fatal: ")[1:2] or ["it did not answer"]
        problem = f"Could not ask {url}: {said[0].strip(' .')}."
        return Release(now, problem=problem.replace(url, without_credentials(url)))
    name = None if latest is None else str(latest)
    return Release(now, name, name if latest and latest > Version(VERSION) else None)


class Releases:
    def __init__(self, settings: SettingsFile) -> None:
        self._settings, self._asked_at = settings, 0.0
        self._answer = ("", Release())

    @property
    def last(self) -> Release:
        url, release = self._answer
        return release if release.checked and url == self._url else Release()

    @property
    def repo(self) -> str:
        """Fit to be shown."""
        return without_credentials(self._url)

    def check(self) -> Release:
        self._asked_at = now = time.time()
        url = self._url
        self._answer = (url, release := _ask(url, iso(now)))
        return release

    def check_if_due(self) -> None:
        is_due = abs(time.time() - self._asked_at) > _EVERY_SECONDS
        if is_due and self._settings.current().check_for_updates:
            self._asked_at = time.time()
            threading.Thread(target=self.check, name="releases", daemon=True).start()

    @property
    def _url(self) -> str:
        chosen = self._settings.current().release_repo.strip()
        return os.path.expanduser(chosen) if chosen else self._installed_from

    @cached_property
    def _installed_from(self) -> str:
        """The installer's own record: a git URL, or a folder that may be a clone."""
        with suppress(metadata.PackageNotFoundError, ValueError, KeyError, GitError):
            record = metadata.distribution("pensieve-context").read_text("direct_url.json")
            source = json.loads(record or "")
            if "vcs_info" in source:
                return str(source["url"])
            if is_root(folder := url2pathname(urlsplit(source["url"]).path)):
                return origin_of(folder)
        return ""
