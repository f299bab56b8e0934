"""The capture profile: what must be captured, what may not be, where it goes and for how long."""

import json
import os
from collections.abc import Collection
from hashlib import sha256
from typing import Any, NamedTuple


class Destination(NamedTuple):
    """With neither a URL nor a folder, it is the data folder's own."""

    url: str | None = None
    folder: str | None = None
    token_file: str | None = None
    region: str | None = None


class Rule(NamedTuple):
    name: str
    pattern: str


class Profile(NamedTuple):
    identity: str | None = None
    required: tuple[str, ...] | None = None
    """None asks for whatever the collector in use observes."""
    record_days: int = 365
    payload_days: int = 365
    primary: Destination = Destination()
    emergency: Destination = Destination()
    rules: tuple[Rule, ...] = ()
    prohibited_classes: tuple[str, ...] = ()
    prohibited_rules: tuple[Rule, ...] = ()
    most_days: int | None = None
    regions: tuple[str, ...] | None = None
    spool_megabytes: int = 1000

    def prohibits(self, kind: str, fired: Collection[str] = ()) -> bool:
        is_matched = any(rule.name in fired for rule in self.prohibited_rules)
        return is_matched or kind in self.prohibited_classes

    def described(self) -> dict[str, Any]:
        """What goes on record. A pattern may spell what it hides, so it is hashed."""
        return self._asdict() | {
            "primary": _described(self.primary),
            "emergency": _described(self.emergency),
            "rules": {name: _digest(pattern) for name, pattern in self.rules},
            "prohibited_rules": {name: _digest(pattern) for name, pattern in self.prohibited_rules},
        }

    @property
    def digest(self) -> str:
        """These are RFC 8785's bytes, since every key is ASCII and every number small."""
        text = json.dumps(
            self.described(), sort_keys=True, separators=(",", ":"), ensure_ascii=False
        )
        return _digest(text)


def load_profile(path: str | None) -> Profile:
    """None is the built-in one. Raises `SettingsError` for a file that will not do."""
    if path is None:
        return Profile()
    from pensieve.evidence.collect.profile_file import read_profile

    return read_profile(os.path.abspath(path))


def _described(destination: Destination) -> dict[str, str | None]:
    return {"url": destination.url, "folder": destination.folder, "region": destination.region}


def _digest(text: str) -> str:
    return f"sha256:{sha256(text.encode()).hexdigest()}"
