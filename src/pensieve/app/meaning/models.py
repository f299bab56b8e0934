"""The models on offer, and the choosing of one."""

import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import msgspec

from pensieve.app.meaning import folders
from pensieve.app.meaning.choice import MEDIA_MODEL, lacking, model_of
from pensieve.app.meaning.embedding import Embedding
from pensieve.app.meaning.figures import FIGURES, Figures
from pensieve.app.meaning.report import MeaningStatus
from pensieve.core.errors import InvalidRequestError, NotFoundError, PensieveError
from pensieve.core.keys import keep_key
from pensieve.core.paths import DataFolder, write_private
from pensieve.core.settings import Settings
from pensieve.core.settings_file import SettingsFile
from pensieve.search.models import store
from pensieve.search.models.catalog import BUILT_IN, missing_extra, resolve
from pensieve.search.models.model import Model, Runtime


class _Own(msgspec.Struct, frozen=True):
    """Enough of a folder's or a server's model to list and remove it. It holds no secret."""

    name: str
    title: str
    runtime: Runtime
    identity: str
    remote_name: str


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
    remote_name: str
    """The model that a server is asked for."""
    has_vectors: bool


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
        self._own_file = Path(data.index, "own-models.json")
        self._followed: Settings | None = None

    def follow_settings(self) -> None:
        """Note a folder or a server that is chosen, since the settings will not say so later."""
        if (settings := self._settings.current()) is self._followed:
            return
        self._followed = settings
        for each in self._chosen():
            own = _Own(each.name, each.title, each.runtime, each.identity, each.remote_name)
            if each.name not in BUILT_IN and own not in (known := self._own()):
                self._own_file.parent.mkdir(exist_ok=True)
                write_private(str(self._own_file), msgspec.json.encode([*known, own]).decode())

    def offers(self) -> Offers:
        settings, chosen = self._settings.current(), self._chosen()
        return Offers(
            [
                self._offer(each, each in chosen)
                for each in dict.fromkeys([*BUILT_IN.values(), *chosen, *self._left()])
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
            keep_key(self._data, resolve(name, remote_name, key).name, key.strip())
        changes = {"search_model": name.strip() if model.url else model.name}
        changes |= {} if self._embedding.choice.is_on else {"search_by_meaning": "on"}
        self._settings.update(lambda _: {**changes, "search_model_name": remote_name or None})
        self.follow_settings()
        self._embedding.retry()
        return self.offers()

    def remove(self, name: str, remote_name: str = "") -> Offers:
        """Delete a model's files and its vectors."""
        # By the record first, since a model's folder may have gone or changed.
        left = (e for e in self._left() if (e.name, e.remote_name) == (name, remote_name))
        model = next(left, None) or resolve(name, remote_name)
        with self._embedding.interrupted():
            if self._embedding.is_using(model):
                raise InvalidRequestError(
                    f"{model.title} is in use. Choose another, and let it catch up."
                )
            vectors = self._vectors(model)
            if model.url and not vectors.exists():
                raise NotFoundError("There are no vectors from that URL and model name.")
            store.remove(model, self._embedding.models)
            shutil.rmtree(vectors, ignore_errors=True)
        return self.offers()

    def _chosen(self) -> list[Model]:
        settings = self._settings.current()
        with suppress(PensieveError):
            return [resolve(settings.search_model, settings.search_model_name)]
        return []

    def _own(self) -> list[_Own]:
        with suppress(OSError, msgspec.MsgspecError):
            return msgspec.json.decode(self._own_file.read_bytes(), type=list[_Own])
        return []

    def _left(self) -> list[Model]:
        """The folders and servers that were chosen before, and whose vectors are still there."""
        now = [each.identity for each in self._chosen()]
        models = (Model(**msgspec.structs.asdict(each)) for each in self._own())
        return [
            each for each in models if each.identity not in now and self._vectors(each).exists()
        ]

    def _vectors(self, model: Model) -> Path:
        return folders.vectors_folder(Path(self._data.index), model)

    def _offer(self, model: Model, is_chosen: bool) -> Offer:
        return Offer(
            *(model.name, model.title, model.runtime, model.languages, model.download_bytes),
            downloaded=store.is_present(model, self._embedding.models),
            chosen=is_chosen,
            install=missing_extra(model),
            measured=FIGURES.get(model.name),
            remote_name=model.remote_name,
            has_vectors=self._vectors(model).exists(),
        )
