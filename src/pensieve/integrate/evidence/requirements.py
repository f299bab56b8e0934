"""Our lines in Codex's `requirements.toml`. Each carries a tag, so removal needs no receipt."""

import json
import re
from collections.abc import Mapping
from typing import Any

from pensieve.agents.editing import paragraphs, toml
from pensieve.evidence.harness.scopes import MANAGED_ONLY

_TAG = "  # pensieve evidence"
_OUR_LINE = re.compile(rf"^.*{_TAG}[ \t]*(?:\r?\n|\Z)", re.MULTILINE)
_FEATURES = re.compile(r"""^[ \t]*\[\s*["']?features["']?\s*\].*\n""", re.MULTILINE)
_SHARED_FEATURES = re.compile(
    rf"^(\[features\]){_TAG}(?=\r?\n(?:.*{_TAG}\r?\n|[ \t]*(?:#.*)?\r?\n)*+[ \t]*[^\s\[#])",
    re.MULTILINE,
)
_ONLY = MANAGED_ONLY["codex"]


def with_hooks(text: str, handlers: Mapping[str, Mapping[str, Any]], is_only: bool) -> str:
    """Raises `ValueError`. `handlers` are by event."""
    theirs = without_hooks(text)
    expected, newline = toml.parse(theirs), paragraphs.newline_of(text)
    features, hooks = (expected.setdefault(key, {}) for key in ("features", "hooks"))
    if not (isinstance(features, dict) and isinstance(hooks, dict)):
        raise ValueError("`features` and `hooks` must be tables")
    if features.get("hooks", True) is not True:
        raise ValueError("it switches hooks off, with `hooks` under [features]")
    if is_only and expected.get(_ONLY, True) is not True:
        raise ValueError(f"it sets {_ONLY} to false")

    def tagged(*lines: str) -> str:
        return "".join(f"{line}{_TAG}{newline}" for line in lines)

    edited, ours = theirs + newline * bool(theirs and not theirs.endswith("\n")), ""
    # Unless the feature is pinned, a session can switch even managed hooks off.
    if "hooks" not in features:
        if header := _FEATURES.search(edited):
            edited = edited[: header.end()] + tagged("hooks = true") + edited[header.end() :]
        elif features:
            edited = tagged("features.hooks = true") + edited
        else:
            ours = tagged("[features]", "hooks = true")
        features["hooks"] = True
    if is_only and _ONLY not in expected:
        edited, expected[_ONLY] = tagged(f"{_ONLY} = true") + edited, True
    for event, handler in handlers.items():
        values = (
            f"{key} = {json.dumps(each, ensure_ascii=False)}" for key, each in handler.items()
        )
        ours += tagged(f"[[hooks.{event}]]", f"hooks = [{{ {', '.join(values)} }}]")
        if isinstance(groups := hooks.setdefault(event, []), list):
            groups.append({"hooks": [dict(handler)]})
    try:
        is_sound = toml.parse(edited + ours) == expected
    except ValueError:
        is_sound = False
    if not is_sound:
        raise ValueError("its `hooks` or `features` are written inline, so nothing can be added")
    return text if _is_same(toml.parse(text), expected) else edited + ours


def without_hooks(text: str) -> str:
    """Raises `ValueError`."""
    before = toml.parse(text)
    # A header of ours stays, once somebody has put a key of their own under it.
    edited = _OUR_LINE.sub("", _SHARED_FEATURES.sub(r"\1", text))
    if not _is_within(toml.parse(edited), before):
        raise ValueError("a setting has been added under one of our tables, and would move")
    return edited


def _is_within(part: object, whole: object) -> bool:
    if isinstance(part, dict) and isinstance(whole, dict):
        return all(key in whole and _is_within(each, whole[key]) for key, each in part.items())
    if isinstance(part, list) and isinstance(whole, list):
        return all(each in whole for each in part)
    return part == whole


def _is_same(one: object, other: object) -> bool:
    """Whatever the order of the hooks."""
    return _is_within(one, other) and _is_within(other, one)
