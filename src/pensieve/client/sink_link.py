"""The calls about evidence, made to a sink on another machine."""

from collections.abc import Callable

from pensieve.client.calls.evidence import Evidence
from pensieve.client.connection import Connection
from pensieve.core.paths import DataFolder
from pensieve.evidence.remote.line import Line, failure_of

_ANSWER_SECONDS = 3600
"""A rebuild or a disposal answers only when it is done."""


class _ToSink(Connection):
    def __init__(self, data: DataFolder, origin: str, token: Callable[[], str | None]) -> None:
        self.data, self._origin, self._token = data, origin, token
        self._lines = Line(), Line(_ANSWER_SECONDS)

    def send(
        self, method: str, target: str, body: bytes, headers: dict[str, str] | None = None
    ) -> tuple[int, bytes]:
        headers = {"Content-Type": "application/json"} | (headers or {})
        if token := self._token():
            headers["Authorization"] = f"Bearer {token}"
        answer = self._lines[method != "GET"].send(method, self._origin + target, body, headers)
        if answer.status >= 400:
            raise failure_of(answer, self._origin)
        return answer.status, answer.content


class SinkLink(Evidence):
    def __init__(self, data: DataFolder, origin: str, token: Callable[[], str | None]) -> None:
        self._connection = _ToSink(data, origin, token)
