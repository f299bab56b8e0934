"""The `cli` engine: a command that is run once for each job, with the prompt on stdin."""

import os
import tempfile
import time
from collections.abc import Callable, Mapping
from pathlib import Path

from pensieve.app.work.engines.engine import (
    NOT_ON_PATH,
    POLL_SECONDS,
    Deadline,
    Engine,
    JobError,
    UnavailableError,
    last_words,
)
from pensieve.app.work.engines.templates import TEMPLATES, Template
from pensieve.app.work.engines.variables import plain, without_secrets
from pensieve.core.errors import InvalidRequestError
from pensieve.core.programs import find_program
from pensieve.core.quoting import split_words
from pensieve.core.supervised import Supervised
from pensieve.core.text import UNSTORABLE
from pensieve.sources.transcripts.turns import OWN_RUN_FOLDER

_MOST_BYTES = 5_000_000
_OF_A_SHELL = frozenset("| || && ; < > >> 2>&1".split())


class CommandEngine(Engine):
    def __init__(
        self, command: str, model: str, variables: Callable[[], Mapping[str, str]]
    ) -> None:
        self._variables = variables
        program, *arguments = _words(command)
        self._program = os.path.expanduser(program)
        if not arguments and program in TEMPLATES:
            self._template = template = TEMPLATES[program]
            model = model or template.model
        elif model:
            raise InvalidRequestError("With a command of your own, name the model in the command.")
        else:
            self._template = template = Template(os.path.basename(program), tuple(arguments), "")
        if model.startswith("-") or not model.isprintable():
            raise InvalidRequestError(f"{model!r} is not a model's name.")
        self._model = [*template.model_flag, model] if model else []
        self.title = f"{template.label} ({model})" if model else template.label

    def check(self) -> None:
        self._path()

    def answer(self, prompt: str, deadline: Deadline) -> str:
        template, variables = self._template, self._variables()
        environment = {**plain(os.environ), **variables, **template.environment}
        command = [self._path(), *template.arguments, *template.more(environment), *self._model]
        folder = tempfile.mkdtemp(prefix=OWN_RUN_FOLDER)
        for name, content in template.files.items():
            Path(folder, name).parent.mkdir(exist_ok=True)
            Path(folder, name).write_text(content, encoding="utf-8")
        environment |= {"PWD": folder, "NO_COLOR": "1"}
        # Agents replace `@path` in a prompt by that file, even inside a quotation.
        run = Supervised(command, environment, folder, prompt.replace("@", "＠"))
        try:
            while (code := run.exit_code) is None:
                deadline.check()
                if run.bytes_written > _MOST_BYTES:
                    raise JobError(f"{template.label} wrote over {_MOST_BYTES // 10**6} MB.")
                time.sleep(POLL_SECONDS)
        finally:
            output, errors = (without_secrets(each, variables) for each in run.end())
        if code:
            said = last_words(f"{errors}\n{output}")
            raise JobError(f"{template.label} exited with {code}: {said}.")
        return output

    def _path(self) -> str:
        if path := find_program(self._program):
            return os.path.abspath(path)
        how = f" To install it: {self._template.install}" * bool(self._template.install)
        raise UnavailableError(f"{self._program} is not a program {NOT_ON_PATH}{how}")


def _words(command: str) -> list[str]:
    if os.path.isabs(whole := os.path.expanduser(command)) and os.path.isfile(whole):
        return [whole]
    try:
        words = split_words(command)
    except ValueError as error:
        raise InvalidRequestError(f"The engine's command cannot be read: {error}.") from None
    if not words or UNSTORABLE.search(command):
        raise InvalidRequestError(f"Name one of {', '.join(TEMPLATES)}, or give a command.")
    if operators := _OF_A_SHELL.intersection(words):
        raise InvalidRequestError(
            f"The command is run without a shell, so {min(operators)} would do nothing. "
            "Put it in a script, or in sh -c '…'."
        )
    return words
