"""What the generated clients stand on."""

from collections.abc import Callable, Iterable, Mapping
from datetime import date
from typing import Any

Invoke = Callable[[str, str, object], Any]


class _Absent:
    def __repr__(self) -> str:
        return "ABSENT"


ABSENT: Any = _Absent()
"""An argument that was not given. None is sent, as null."""


class BaseClient:
    def __init__(self, invoke: Invoke, tool_id: str) -> None:
        self._invoke, self._tool_id = invoke, tool_id

    def _call(self, method: str, params: object) -> Any:
        return self._invoke(self._tool_id, method, {} if params is ABSENT else _plain(params))


def _plain(value: object) -> object:
    if isinstance(value, Mapping):
        return {key: _plain(each) for key, each in value.items() if each is not ABSENT}
    if isinstance(value, Iterable) and not isinstance(value, str | bytes):
        return list(map(_plain, value))
    return value.isoformat() if isinstance(value, date) else value
