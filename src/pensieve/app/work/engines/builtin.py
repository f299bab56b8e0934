"""The `builtin` engine: a model server of our own, which runs only while there is work."""

import os
import secrets
import socket
import sys
import tempfile
import time
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

from pensieve.app.work.engines.chat_models import weights_of
from pensieve.app.work.engines.engine import (
    NOT_ON_PATH,
    POLL_SECONDS,
    Deadline,
    Engine,
    JobError,
    Report,
    UnavailableError,
    last_words,
)
from pensieve.app.work.engines.server import ServerEngine, chat_url
from pensieve.core.extras import extra_command
from pensieve.core.paths import HOST
from pensieve.core.programs import find_program
from pensieve.core.supervised import Supervised
from pensieve.search.models import store
from pensieve.search.models.model import Model
from pensieve.sources.transcripts.turns import OWN_RUN_FOLDER

_LLAMA = "llama-server"
_LLAMA_FLAGS = "--ctx-size 12288 --parallel 1 --cache-ram 0 --jinja --no-webui --no-slots --offline"
_INSTALL_LLAMA = (
    "winget install llama.cpp"
    if sys.platform == "win32"
    else "brew install llama.cpp, or conda install -c conda-forge llama.cpp"
)
_OPTIONS = {
    "max_tokens": 350,
    "temperature": 0,
    "repeat_penalty": 1.1,
    "chat_template_kwargs": {"enable_thinking": False},
}


class BuiltinEngine(Engine):
    may_cost_money = False

    def __init__(self, model: Model, models: Path) -> None:
        self._model, self._models, self.title = model, models, model.title
        self._running: tuple[Supervised, ServerEngine] | None = None

    def check(self) -> None:
        if self._model.runtime == "llama.cpp":
            if not find_program(_LLAMA):
                raise UnavailableError(
                    f"{self.title} needs {_LLAMA} {NOT_ON_PATH} To install it: {_INSTALL_LLAMA}"
                )
        elif not (find_spec("torch") and find_spec("transformers")):
            command = extra_command("gemma")
            raise UnavailableError(
                f"{self.title} needs PyTorch. In Pensieve's clone, run: {command}"
            )

    def prepare(self, report: Report, is_interrupted: Callable[[], bool]) -> None:
        if self._running and self._running[0].exit_code is None:
            return
        self.rest()
        if self._model.repo and not store.is_fetched(self._model, self._models):
            listed = store.with_files(self._model, self._models, is_interrupted)
            if listed:
                store.fetch(listed, self._models, report, is_interrupted)
        (deadline := Deadline(is_interrupted)).check()
        self._start(deadline)

    def answer(self, prompt: str, deadline: Deadline) -> str:
        assert self._running
        try:
            return self._running[1].answer(prompt, deadline)
        except Exception:
            # It may still be at work on the prompt.
            self.rest()
            raise

    def rest(self) -> None:
        if self._running:
            self._running[0].end()
            self._running = None

    def _start(self, deadline: Deadline) -> None:
        key, port = secrets.token_urlsafe(32), _free_port()
        # The key goes by the environment, since every user can read a command line.
        environment = {k: v for k, v in os.environ.items() if not k.startswith("LLAMA_ARG_")}
        environment |= {"LLAMA_API_KEY": key, "HF_HUB_OFFLINE": "1"}
        folder = tempfile.mkdtemp(prefix=OWN_RUN_FOLDER)
        server = Supervised(self._command(port), environment, folder)
        try:
            while server.exit_code is None and not _is_healthy(port):
                deadline.check()
                time.sleep(4 * POLL_SECONDS)
        except BaseException as error:
            server.end()
            if isinstance(error, JobError):
                raise UnavailableError(f"{self.title} did not load in time.") from None
            raise
        if server.exit_code is not None:
            raise UnavailableError(f"{self.title} did not load: {last_words(server.end()[1])}.")
        url = chat_url(f"http://{HOST}:{port}")
        self._running = server, ServerEngine(url, self.title, lambda: key, _OPTIONS)

    def _command(self, port: int) -> list[str]:
        weights = str(weights_of(self._model, self._models))
        if self._model.runtime == "transformers":
            return [sys.executable, "-P", "-m", f"{__package__}.torch_server", weights, str(port)]
        program = os.path.abspath(find_program(_LLAMA) or _LLAMA)
        place = ("--host", HOST, "--port", str(port))
        return [program, "--model", weights, *place, *_LLAMA_FLAGS.split()]


def _free_port() -> int:
    with socket.create_server((HOST, 0)) as probe:
        return int(probe.getsockname()[1])


def _is_healthy(port: int) -> bool:
    import httpx2

    try:
        # Loading the certificates would cost more than the request, which uses none.
        url = f"http://{HOST}:{port}/health"
        return httpx2.get(url, timeout=1, trust_env=False, verify=False).is_success
    except httpx2.HTTPError:
        return False
