"""The models on offer, and the choosing of one."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from pensieve.app.meaning import folders
from pensieve.app.meaning.choice import MEDIA_MODEL, keep_key, lacking, model_of
from pensieve.app.meaning.embedding import Embedding
from pensieve.app.meaning.figures import FIGURES, Figures
from pensieve.app.meaning.report import MeaningStatus
from pensieve.core.errors import InvalidRequestError, NotFoundError, PensieveError
from pensieve.core.paths import DataFolder
from pensieve.core.settings_file import SettingsFile
from pensieve.search.models import store
from pensieve.search.models.catalog import BUILT_IN, missing_extra, resolve
from pensieve.search.models.model import Model


@dataclass(frozen=True, slots=True)
class Offer:
    name: str
    title: str
    runtime: str
    languages: str
    download_bytes: int
    downloaded: bool
    chosen: bool
    install: str | None
    """The command that installs the packages that it lacks."""
    measured: Figures | None


@dataclass(frozen=True, slots=True)
class Offers:
    models: list[Offer]
    status: MeaningStatus
    media: list[str]
    """The kinds that are switched on."""
    media_model: str
    media_install: str | None


class Models:
    def __init__(self, data: DataFolder, settings: SettingsFile, embedding: Embedding) -> None:
        self._data, self._settings, self._embedding = data, settings, embedding

    def offers(self) -> Offers:
        settings = self._settings.current()
        try:
            chosen = [resolve(settings.search_model, settings.search_model_name)]
        except PensieveError:
            chosen = []
        return Offers(
            [
                self._offer(each, each in chosen)
                for each in dict.fromkeys([*BUILT_IN.values(), *chosen])
            ],
            self._embedding.status(),
            list(settings.media),
            MEDIA_MODEL.name,
            missing_extra(MEDIA_MODEL, media=True),
        )

    def use(self, name: str, remote_name: str = "", key: str | None = None) -> Offers:
        """Switch search by meaning on with a model. A key that is left out stays as it was."""
        model = model_of(name, remote_name, self._data)
        if problem := lacking(model):
            raise InvalidRequestError(problem)
        if (key or remote_name) and not model.url:
            raise InvalidRequestError("Only a server's URL takes a model name or a key.")
        if key is not None and model.url:
            keep_key(self._data, resolve(name, remote_name, key), key.strip())
        changes = {"search_model": name.strip() if model.url else model.name}
        changes |= {} if self._embedding.choice.is_on else {"search_by_meaning": "on"}
        self._settings.update(lambda _: {**changes, "search_model_name": remote_name or None})
        self._embedding.retry()
        return self.offers()

    def remove(self, name: str, remote_name: str = "") -> Offers:
        """Delete a model's files and its vectors."""
        model = resolve(name, remote_name)
        with self._embedding.interrupted():
            if self._embedding.is_using(model):
                raise InvalidRequestError(
                    f"{model.title} is in use. Choose another, and let it catch up."
                )
            vectors = folders.vectors_folder(Path(self._data.index), model)
            if model.url and not vectors.exists():
                raise NotFoundError("There are no vectors from that URL and model name.")
            store.remove(model, self._embedding.models)
            shutil.rmtree(vectors, ignore_errors=True)
        return self.offers()

    def _offer(self, model: Model, is_chosen: bool) -> Offer:
        return Offer(
            *(model.name, model.title, model.runtime, model.languages, model.download_bytes),
            downloaded=store.is_present(model, self._embedding.models),
            chosen=is_chosen,
            install=missing_extra(model),
            measured=FIGURES.get(model.name),
        )
