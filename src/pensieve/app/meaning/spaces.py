"""Keeps open the spaces that a choice needs, and knows which of them answers."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from pensieve.app.meaning import folders
from pensieve.app.meaning.choice import MEDIA_MODEL, Choice
from pensieve.core.errors import PensieveError
from pensieve.search.models import store
from pensieve.search.models.catalog import missing_extra, resolve
from pensieve.search.models.model import Model

if TYPE_CHECKING:
    from pensieve.app.meaning.space import Space


class Spaces:
    """Only the embedding thread arranges them."""

    def __init__(self, index: Path, models: Path) -> None:
        self._index, self._models = index, models
        self._open: dict[Model, Space] = {}
        self.wanted: Space | None = None
        self.serving: Space | None = None
        self.media: Space | None = None

    def all(self) -> list["Space"]:
        return list(self._open.values())

    def arrange(self, choice: Choice) -> None:
        models = [self._earlier_model(choice), choice.model, MEDIA_MODEL if choice.media else None]
        unwanted = [
            self._open.pop(space.model)
            for space in self.all()
            if space.model not in models
            or space.is_ended
            or space.idle_seconds != choice.idle_seconds
        ]
        for model in dict.fromkeys(each for each in models if each and each not in self._open):
            # This brings in NumPy, which a daemon that searches by words alone does without.
            from pensieve.app.meaning.space import Space

            folder = folders.vectors_folder(self._index, model)
            self._open[model] = Space(model, folder, self._models, choice.idle_seconds)
        earlier, self.wanted, self.media = (self._open[each] if each else None for each in models)
        self.serving = earlier or self.wanted
        for space in unwanted:
            space.close()

    def leave_servers(self, choice: Choice) -> None:
        """Whoever turns away from a server expects nothing more to be sent there. Any thread."""
        for space in self.all():
            if space.model.url and space.model != choice.model:
                self.serving = None if self.serving is space else self.serving
                space.end_processes()

    def _earlier_model(self, choice: Choice) -> Model | None:
        """Return the model that answers until the chosen one has caught up."""
        with suppress(PensieveError):
            model = resolve(folders.last_serving(self._index))
            is_usable = store.is_present(model, self._models) and not missing_extra(model)
            if choice.is_on and model != choice.model and not model.url and is_usable:
                return model if folders.vectors_folder(self._index, model).exists() else None
        return None
