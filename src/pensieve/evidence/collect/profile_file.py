"""Reads a capture profile from TOML, and refuses one that cannot be kept.

It is checked by hand, since a hook has no time to import a library that would.
"""

import json
import os
import re
import tomllib
from collections.abc import Iterator
from typing import Any

from pensieve.core.errors import SettingsError
from pensieve.core.redaction.patterns import compiled
from pensieve.evidence.collect.profile import Destination, Profile, Rule
from pensieve.evidence.unreadable import why_unreadable

CLASSES = tuple(
    """session commit-evidence transcript tool-call model-exchange patch image log network approval
    attestation sbom derivation""".split()
)
_DESTINATION = dict.fromkeys(Destination._fields, str)
_SHAPE: dict[str, Any] = {
    "identity": str,
    "required": list,
    "retention": {"record_days": int, "payload_days": int},
    "primary": _DESTINATION,
    "emergency": _DESTINATION,
    "redact": dict,
    "prohibited": {"classes": list, "patterns": dict},
    "privacy": {"most_days": int, "regions": list},
    "spool": {"megabytes": int},
}
_MOST_BYTES, _LARGEST = 100_000, 36_500
_EXPECTED = {
    str: "some text",
    int: f"a whole number from 1 to {_LARGEST:,}",
    list: "a list of texts",
    dict: "a table of texts",
}


def read_profile(path: str) -> Profile:
    try:
        with open(path, "rb") as file:
            content = file.read(_MOST_BYTES + 1)
        if len(content) > _MOST_BYTES:
            raise ValueError("It is larger than 100 KB")
        table = tomllib.loads(content.decode(json.detect_encoding(content)))
        _check(table, _SHAPE)
        profile = _profile(table, os.path.dirname(path))
        if conflict := next(_conflicts(profile), None):
            raise ValueError(conflict)
    except (OSError, ValueError, RecursionError) as error:
        reason = why_unreadable(error)
        raise SettingsError(f"The capture profile {path} cannot be used. {reason}.") from None
    return profile


def _check(value: Any, shape: Any, name: str = "") -> None:
    if isinstance(shape, dict):
        if not isinstance(value, dict):
            raise ValueError(f"`{name}` must be a table")
        for key, each in value.items():
            inner = f"{name}.{key}".lstrip(".")
            if key not in shape:
                raise ValueError(f"`{inner}` is not known. There are {', '.join(shape)}")
            _check(each, shape[key], inner)
    elif type(value) is not shape or not _is_sound(value):
        raise ValueError(f"`{name}` must be {_EXPECTED[shape]}")


def _is_sound(value: Any) -> bool:
    if isinstance(value, int):
        return 1 <= value <= _LARGEST
    if isinstance(value, str):
        return bool(value.strip()) and value.isprintable()
    texts = value.values() if isinstance(value, dict) else value
    return all(isinstance(each, str) and each for each in texts)


def _profile(table: dict[str, Any], folder: str) -> Profile:
    retention, prohibited, privacy, spool = (
        table.get(name, {}) for name in ("retention", "prohibited", "privacy", "spool")
    )
    usual = Profile()
    record_days = retention.get("record_days", usual.record_days)
    return Profile(
        identity=table.get("identity"),
        required=_classes(table["required"]) if "required" in table else None,
        record_days=record_days,
        payload_days=retention.get("payload_days", record_days),
        primary=_destination(table.get("primary", {}), folder),
        emergency=_destination(table.get("emergency", {}), folder),
        rules=_rules(table.get("redact", {})),
        prohibited_classes=_classes(prohibited.get("classes", [])),
        prohibited_rules=_rules(prohibited.get("patterns", {})),
        most_days=privacy.get("most_days"),
        regions=tuple(sorted(privacy["regions"])) if "regions" in privacy else None,
        spool_megabytes=spool.get("megabytes", usual.spool_megabytes),
    )


def _classes(names: list[str]) -> tuple[str, ...]:
    for name in names:
        if name not in CLASSES:
            raise ValueError(f"`{name}` is not a class. There are {', '.join(CLASSES)}")
    return tuple(sorted(set(names)))


def _destination(table: dict[str, str], folder: str) -> Destination:
    if "url" in table and "folder" in table:
        raise ValueError("A sink has a `url` or a `folder`, not both")
    if "url" in table and not re.fullmatch(r"https?://[^/@?#\s]+/?", table["url"]):
        raise ValueError("A sink's `url` is a scheme and a host, with no password and no path")
    paths = {
        key: os.path.normpath(os.path.join(folder, os.path.expanduser(table[key])))
        for key in table.keys() & {"folder", "token_file"}
    }
    return Destination(**table | paths)


def _rules(table: dict[str, str]) -> tuple[Rule, ...]:
    for name, pattern in table.items():
        if not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,39}", name):
            raise ValueError(f"`{name}` must be up to 40 small letters, digits, - and _")
        try:
            matches_nothing = compiled(pattern).search(b"")
        except Exception:
            raise ValueError(f"The pattern of `{name}` is not one that RE2 accepts") from None
        if matches_nothing:
            raise ValueError(f"The pattern of `{name}` matches empty text")
    return tuple(Rule(*each) for each in sorted(table.items()))


def _conflicts(profile: Profile) -> Iterator[str]:
    if profile.identity and not re.fullmatch(
        r"(?!person:|sink:)[a-z]+:\S{1,200}", profile.identity
    ):
        yield "`identity` is a workload's and never a person's, such as agent:builder"
    if profile.payload_days > profile.record_days:
        yield "Payloads may not be kept longer than the records that name them"
    if profile.most_days and profile.payload_days > profile.most_days:
        yield (
            f"Retention locks payloads for {profile.payload_days:,} days, but `privacy.most_days` "
            f"allows {profile.most_days:,}"
        )
    for name, sink in (("primary", profile.primary), ("emergency", profile.emergency)):
        if profile.regions is not None and sink.region not in profile.regions:
            yield f"The {name} sink must have a `region` that `privacy.regions` allows"
    for kind in {"session", "commit-evidence", *(profile.required or ())}:
        if kind in profile.prohibited_classes:
            yield f"`{kind}` is required, so it cannot be prohibited"
    for key in ("url", "folder", "token_file"):
        first, second = (getattr(sink, key) for sink in (profile.primary, profile.emergency))
        if first and second and first.rstrip("/").lower() == second.rstrip("/").lower():
            yield f"The emergency sink must be independent, but has the primary's `{key}`"
    if profile.emergency.url and not profile.emergency.token_file:
        yield "An emergency server needs a `token_file` of its own"
