"""Chooses the engine, reports on it, and hurries it."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import cast, get_args

from pensieve.app.work.desk import Desk
from pensieve.app.work.engines import variables
from pensieve.app.work.engines.chat_models import chat_model
from pensieve.app.work.engines.choice import Choice
from pensieve.app.work.engines.server import chat_url
from pensieve.app.work.engines.templates import TEMPLATES
from pensieve.app.work.report import Failure, WorkStatus
from pensieve.app.work.runner import Runner
from pensieve.core.errors import InvalidRequestError, PensieveError
from pensieve.core.jobs import Jobs
from pensieve.core.keys import keep_key
from pensieve.core.paths import DataFolder
from pensieve.core.settings import EngineName
from pensieve.core.settings_file import SettingsFile
from pensieve.search.models import store
from pensieve.search.models.servers import shown

_EXAMPLES = 5
_TARGETS = {"cli": "engine_command", "server": "engine_url"}


class Work:
    def __init__(
        self, data: DataFolder, settings: SettingsFile, jobs: Jobs, desk: Desk, runner: Runner
    ) -> None:
        self._data, self._settings, self._jobs = data, settings, jobs
        self.desk, self.runner = desk, runner

    def status(self, *, catch_up: bool = True) -> WorkStatus:
        if catch_up:
            self.desk.catch_up()
        # Before the counts, so that those are final when it is not.
        runner, is_busy = self.runner, self.runner.is_busy()
        choice, title, problem, counts = runner.choice, None, runner.problem, self._jobs.counts()
        try:
            if engine := choice.engine(self._data):
                title = engine.title
                engine.check()
        except PensieveError as error:
            problem = str(error)
        return WorkStatus(
            engine=choice.name,
            title=title,
            busy=is_busy,
            waiting=counts["waiting"],
            failed=counts["failed"],
            answered=counts["answered"],
            at_daily_limit=bool(counts["waiting"]) and runner.is_at_limit(),
            download_bytes=self._left_to_download(choice),
            download=runner.download,
            problem=problem,
            failures=[
                Failure(job.kind, job.subject, job.failures, job.state == "failed", job.problem)
                for job in self._jobs.with_problems(_EXAMPLES)
            ],
            templates={name: each.label for name, each in TEMPLATES.items()},
        )

    def mark(self) -> object:
        """It differs when the status may."""
        return (
            self._jobs.revision,
            self.runner.is_answering,
            self.runner.download,
            self.runner.problem,
        )

    def use(
        self,
        engine: str,
        target: str = "",
        model: str = "",
        key: str | None = None,
        environment: Mapping[str, str] | None = None,
    ) -> WorkStatus:
        """A target, a key or an environment that is left out stays as it was."""
        if (name := engine.strip().lower()) not in get_args(EngineName):
            known = ", ".join(get_args(EngineName))
            raise InvalidRequestError(f"There is no engine {engine!r}. Choose from {known}.")
        if (target and name not in _TARGETS) or (model and name == "agent"):
            raise InvalidRequestError(
                f"The {name} engine takes no {'target' if target else 'model'}."
            )
        if key is not None and name != "server":
            raise InvalidRequestError("Only the server engine takes a key.")
        if environment is not None and name != "cli":
            raise InvalidRequestError("Only the cli engine takes variables.")
        changes: dict[str, object] = {"text_engine": name, "engine_model": model.strip() or None}
        before = self._settings.current()
        # Whoever chooses an engine now is told that insights go to it too.
        if name not in ("agent", before.text_engine) and before.written_insights is None:
            changes["written_insights"] = True
        if name in _TARGETS:
            target = target.strip() or getattr(before, _TARGETS[name])
            changes[_TARGETS[name]] = target
        if chosen := Choice(cast(EngineName, name), target, model.strip()).engine(self._data):
            chosen.check()
        if key is not None:
            keep_key(self._data, shown(chat_url(target, key.strip())), key.strip())
        if environment is not None:
            variables.keep(self._data, target.strip(), environment)
        self._settings.update(lambda _: changes)
        self.runner.retry(only_failures=True)
        return self.status()

    def run(self, *, again: bool = False) -> WorkStatus:
        """Have the engine start now on every job, those that failed or are not yet due included.

        `again` first deletes every answer, and needs no engine.
        """
        if again:
            with self.runner.held():
                self.desk.start_over()
        elif self.runner.choice.name == "agent":
            raise InvalidRequestError("No engine is chosen. Choose one with `pensieve work use`.")
        self.desk.catch_up()
        self.runner.retry(only_failures=False)
        return self.status()

    def _left_to_download(self, choice: Choice) -> int | None:
        with suppress(PensieveError):
            model = chat_model(choice.model) if choice.name == "builtin" else None
            if model and model.repo and not store.is_fetched(model, Path(self._data.models)):
                return model.download_bytes
        return None
