"""The engine that the settings ask for."""

from pathlib import Path
from typing import NamedTuple, Self

from pensieve.app.work.engines import variables
from pensieve.app.work.engines.builtin import BuiltinEngine
from pensieve.app.work.engines.chat_models import chat_model
from pensieve.app.work.engines.command import CommandEngine
from pensieve.app.work.engines.engine import Engine
from pensieve.app.work.engines.server import ServerEngine, chat_url
from pensieve.core.keys import key_for
from pensieve.core.paths import DataFolder
from pensieve.core.settings import EngineName, Settings
from pensieve.search.models.servers import shown


class Choice(NamedTuple):
    name: EngineName = "agent"
    target: str = ""
    """The command or the URL."""
    model: str = ""

    @classmethod
    def of(cls, settings: Settings) -> Self:
        targets = {"cli": settings.engine_command, "server": settings.engine_url}
        name = settings.text_engine
        return cls(name, targets.get(name, "").strip(), settings.engine_model.strip())

    def engine(self, data: DataFolder) -> Engine | None:
        """Raises `InvalidRequestError` if the settings make no sense."""
        if self.name == "builtin":
            return BuiltinEngine(chat_model(self.model), Path(data.models))
        if self.name == "cli":
            return CommandEngine(self.target, self.model, lambda: variables.kept(data, self.target))
        if self.name == "server":
            url = chat_url(self.target)
            return ServerEngine(url, self.model, lambda: key_for(data, shown(url)))
        return None
