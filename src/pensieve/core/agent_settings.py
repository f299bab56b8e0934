"""What an agent may see and change of the settings. Text that it has read may be steering it."""

import re
from collections.abc import Mapping
from typing import Any

from pensieve.core.errors import OutOfScopeError
from pensieve.core.redaction.redactor import Redactor
from pensieve.core.settings import Guarded, Settings

HIDDEN = "(hidden)"

_USER_IN_URL = re.compile(r"(?<=://)[^/]*@")
_QUERY_OF_URL = re.compile(r"(://[^?#]*)[?#].*", re.DOTALL)


def guard_of(name: str) -> Guarded | None:
    marks = Settings.model_fields[name].metadata if name in Settings.model_fields else []
    return next((each for each in marks if isinstance(each, Guarded)), None)


def shown_to_agents(settings: Settings) -> dict[str, Any]:
    """Unknown keys are left out, since a newer release may keep a secret under one."""
    values = settings.model_dump(mode="json", include=set(Settings.model_fields))
    return {name: _shown(name, value) for name, value in values.items()}


def allowed_to_agents(now: Settings, changes: Mapping[str, object]) -> dict[str, object]:
    """Return the changes to make, or raise. Sending back a value as it was shown is no change."""
    shown = shown_to_agents(now)
    wanted = {k: v for k, v in changes.items() if k not in shown or v != shown[k]}
    for name, value in wanted.items():
        if not (guard := guard_of(name)):
            continue
        before = getattr(now, name)
        after = Settings.model_fields[name].default if value is None else value
        grows = guard.may_grow and isinstance(after, list) and all(e in after for e in before)
        if not (grows or after == before or after in guard.harmless):
            raise refusal(name)
    return wanted


def refusal(name: str) -> OutOfScopeError:
    return OutOfScopeError(
        f"Nothing was changed. Only the user can make that change to {name}, "
        f"with `pensieve settings set {name} VALUE`."
    )


def _shown(name: str, value: Any) -> Any:
    guard = guard_of(name)
    if guard and guard.is_command and isinstance(value, str) and len(value.split()) > 1:
        # Any argument may be a key.
        return HIDDEN
    if isinstance(value, list):
        return [_shown(name, each) for each in value]
    if guard and isinstance(value, str):
        return Redactor().text(_QUERY_OF_URL.sub(r"\1", _USER_IN_URL.sub("", value)))
    return value
