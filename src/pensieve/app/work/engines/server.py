"""The `server` engine: an OpenAI-compatible server that somebody else runs."""

import asyncio
import re
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any
from urllib.parse import SplitResult

from pensieve.app.work.engines.engine import (
    POLL_SECONDS,
    Deadline,
    Engine,
    JobError,
    UnavailableError,
)
from pensieve.core.web import is_loopback
from pensieve.search.models import servers

if TYPE_CHECKING:
    import httpx2

_CHAT = "/chat/completions"
_MOST_BYTES = 5_000_000
_BLAMES_THE_PROMPT = (400, 413, 422, 500)
# The list of models says nothing of what each is for.
_NOT_FOR_CHAT = re.compile(
    r"embed|rerank|whisper|tts|dall-e|moderation|transcribe|realtime|audio|image|sora|davinci"
    r"|babbage|minilm|\bbge\b|\be5\b|\bgte\b|\bclip\b",
    re.IGNORECASE,
)


def chat_url(address: str, key: str = "") -> SplitResult:
    return servers.endpoint(address.strip(), _CHAT, key, "model server")


class ServerEngine(Engine):
    def __init__(
        self,
        url: SplitResult,
        model: str,
        key: Callable[[], str],
        options: Mapping[str, object] | None = None,
    ) -> None:
        """Hosted APIs disagree on `options` such as `max_tokens`, so only ours gets any."""
        self._url, self._model, self._key, self._options = url, model, key, options or {}
        self.title = f"{model or 'the first chat model'} at {url.netloc}"

    def answer(self, prompt: str, deadline: Deadline) -> str:
        model = self._model or self._first_chat_model(deadline)
        self.title = f"{model} at {self._url.netloc}"
        body = {"model": model, "messages": [{"role": "user", "content": prompt}], **self._options}
        match self._ask(self._url, body, deadline):
            case {"choices": [{"message": {"content": str(text)}}, *_]}:
                return text
        raise JobError(self._sentence("did not answer with text"))

    def _first_chat_model(self, deadline: Deadline) -> str:
        url = self._url._replace(path=self._url.path.removesuffix(_CHAT) + "/models")
        match self._ask(url, None, deadline):
            case {"data": list(models)}:
                for each in models:
                    name = each.get("id") if isinstance(each, dict) else None
                    if isinstance(name, str) and not _NOT_FOR_CHAT.search(name):
                        return name
        raise UnavailableError(self._sentence("lists no chat model. Name one"))

    def _ask(self, url: SplitResult, body: object, deadline: Deadline) -> Any:
        import httpx2

        key = self._key()
        try:
            response = asyncio.run(_until(deadline, url.geturl(), key, body))
        except (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.InvalidURL):
            raise UnavailableError(self._sentence("cannot be reached")) from None
        except httpx2.HTTPError:
            raise JobError(self._sentence("broke off its answer")) from None
        if not response.is_success:
            problem = self._sentence(servers.refusal(response, url.geturl(), key))
            if body and response.status_code in _BLAMES_THE_PROMPT:
                raise JobError(problem)
            raise UnavailableError(problem, servers.retry_after(response, 0))
        try:
            return response.json()
        except (ValueError, RecursionError):
            problem = self._sentence("did not answer in JSON. Check its URL")
            raise UnavailableError(problem) from None

    def _sentence(self, what: str) -> str:
        return f"The model server at {self._url.netloc} {what}."


async def _until(deadline: Deadline, url: str, key: str, body: object) -> "httpx2.Response":
    """A client's own timeouts are for each read, and a blocking call cannot be called off."""
    asking = asyncio.create_task(_send(url, key, body))
    while not asking.done():
        deadline.check()
        await asyncio.wait([asking], timeout=POLL_SECONDS)
    return asking.result()


async def _send(url: str, key: str, body: object) -> "httpx2.Response":
    import httpx2

    async with (
        httpx2.AsyncClient(
            headers={"Authorization": f"Bearer {key}"} if key else {},
            timeout=httpx2.Timeout(None, connect=5),
            trust_env=not is_loopback(url),
        ) as client,
        client.stream("POST" if body else "GET", url, json=body) as response,
    ):
        content = bytearray()
        async for chunk in response.aiter_bytes():
            content += chunk
            if len(content) > _MOST_BYTES:
                raise JobError(f"The model server sent over {_MOST_BYTES // 10**6} MB.")
        wait = {"Retry-After": response.headers.get("Retry-After", "")}
        return httpx2.Response(response.status_code, headers=wait, content=bytes(content))
