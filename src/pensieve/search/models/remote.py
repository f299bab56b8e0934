"""Asks an OpenAI-compatible server for vectors: OpenAI, Ollama, llama.cpp and their like."""

import re
import time
from collections.abc import Sequence

import httpx2
import msgspec

from pensieve.core.errors import ModelError
from pensieve.core.web import is_loopback
from pensieve.search.models.embedder import Vectors
from pensieve.search.models.guest import unit_length
from pensieve.search.models.model import Model
from pensieve.search.models.servers import refusal, retry_after

# OpenAI takes 2,048 texts and 300,000 tokens at once. Servers on a laptop are slower or stricter.
_BATCH = 32
_CHARACTERS_A_TOKEN = 4
# A local server may have to load its model first.
_TIMEOUT, _QUERY_TIMEOUT = 180, 20
_LONGEST_WAIT = 60
_SHORTEST_CUT = 64
# llama.cpp and Ollama say this with status 500, so the status alone does not tell.
_TOO_BIG = re.compile(
    r"too (large|long|big)|context (length|size)|batch size|maximum.* tokens", re.I
)


class _Row(msgspec.Struct):
    embedding: list[float]
    index: int | None = None


class _Answer(msgspec.Struct):
    data: list[_Row]


class Remote:
    def __init__(self, model: Model, *, patient: bool) -> None:
        """A search that is waiting is better off with words alone than with `patient` retries."""
        self._model, self._attempts = model, 5 if patient else 1
        self._width = 0
        self._client = httpx2.Client(
            headers={"Authorization": f"Bearer {model.key}"} if model.key else {},
            timeout=httpx2.Timeout(_TIMEOUT if patient else _QUERY_TIMEOUT, connect=5),
            trust_env=not is_loopback(model.url),
        )

    def embed(self, texts: Sequence[str], *, tokens: int, as_query: bool) -> Vectors:
        # OpenAI refuses an empty text, and the whole batch with it.
        cut = [text[: tokens * _CHARACTERS_A_TOKEN].strip() or "." for text in texts]
        batches = (cut[start : start + _BATCH] for start in range(0, len(cut), _BATCH))
        return unit_length([row for batch in batches for row in self._embed(batch)])

    def _embed(self, texts: list[str]) -> list[list[float]]:
        response = self._post(texts)
        if response.is_success:
            return self._read(response, len(texts))
        if _is_too_big(response):
            if half := len(texts) // 2:
                return self._embed(texts[:half]) + self._embed(texts[half:])
            if len(texts[0]) > _SHORTEST_CUT:
                return self._embed([texts[0][: len(texts[0]) // 2]])
        raise self._failure(refusal(response, self._model.url, self._model.key))

    def _post(self, texts: list[str]) -> httpx2.Response:
        body: dict[str, object] = {"input": texts}
        if self._model.remote_name:
            body["model"] = self._model.remote_name
        attempt = 0
        while True:
            attempt += 1
            is_last, wait = attempt >= self._attempts, 2.0 ** (attempt - 1)
            try:
                response = self._client.post(self._model.url, json=body)
            except httpx2.TimeoutException:
                raise self._failure("did not answer in time") from None
            except httpx2.ConnectError as error:
                raise self._failure(f"cannot be reached: {error}") from None
            except httpx2.HTTPError:
                if is_last:
                    raise self._failure("broke off its answer") from None
            else:
                wait = retry_after(response, wait)
                if is_last or wait > _LONGEST_WAIT or not _may_pass(response):
                    return response
            time.sleep(wait)

    def _read(self, response: httpx2.Response, count: int) -> list[list[float]]:
        try:
            rows = msgspec.json.decode(response.content, type=_Answer).data
        except msgspec.DecodeError:
            raise self._failure("did not answer with embeddings. Check its URL") from None
        placed = {at if row.index is None else row.index: row for at, row in enumerate(rows)}
        if len(rows) != count or sorted(placed) != list(range(count)):
            raise self._failure("did not return one vector for each text")
        self._width = self._width or len(rows[0].embedding)
        if not self._width or any(len(row.embedding) != self._width for row in rows):
            raise self._failure("returned vectors that are empty or differ in width")
        return [placed[at].embedding for at in range(count)]

    def _failure(self, what: str) -> ModelError:
        return ModelError(f"The embeddings server at {self._model.name} {what}.")


def _is_too_big(response: httpx2.Response) -> bool:
    status = response.status_code
    return status == 413 or (status in (400, 422, 500) and bool(_TOO_BIG.search(response.text)))


def _may_pass(response: httpx2.Response) -> bool:
    if response.status_code == 429:
        return "insufficient_quota" not in response.text
    return response.status_code in (408, 500, 502, 503, 504) and not _is_too_big(response)
