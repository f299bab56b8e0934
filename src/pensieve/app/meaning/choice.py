"""What the settings ask of search by meaning."""

from contextlib import suppress
from dataclasses import dataclass

from pensieve.core.errors import PensieveError
from pensieve.core.keys import key_for
from pensieve.core.paths import DataFolder
from pensieve.core.settings import Settings
from pensieve.search.models.catalog import BUILT_IN, missing_extra, resolve
from pensieve.search.models.model import Model

MEDIA_MODEL = BUILT_IN["embeddinggemma-2"]
_MEDIA_KINDS = {"images": "image", "video": "video", "audio": "audio"}


@dataclass(frozen=True)
class Choice:
    is_on: bool = False
    model: Model | None = None
    """None if it is off, or cannot be used."""
    problem: str | None = None
    media: frozenset[str] = frozenset()
    media_problem: str | None = None
    by_name_only: frozenset[str] = frozenset()
    idle_seconds: float = 0


def is_on(settings: Settings) -> bool:
    wish = settings.search_by_meaning
    return wish == "on" or (wish == "auto" and settings.mode == "developer")


def choice_of(settings: Settings, data: DataFolder) -> Choice:
    if not is_on(settings):
        return Choice()
    model: Model | None = None
    try:
        model = model_of(settings.search_model, settings.search_model_name, data)
        problem = lacking(model)
    except PensieveError as error:
        problem = str(error)
    media_problem = lacking(MEDIA_MODEL, media=True) if settings.media else None
    return Choice(
        is_on=True,
        model=None if problem else model,
        problem=problem,
        media=frozenset(() if media_problem else map(_MEDIA_KINDS.__getitem__, settings.media)),
        media_problem=media_problem,
        by_name_only=frozenset(
            e for e, each in settings.file_types.items() if each.index == "name"
        ),
        idle_seconds=settings.model_idle_seconds,
    )


def chosen_server(settings: Settings) -> Model | None:
    """Return the embeddings server that the settings name, whether or not meaning is on."""
    with suppress(PensieveError):
        if (model := resolve(settings.search_model)).url:
            return model
    return None


def model_of(name: str, remote_name: str, data: DataFolder) -> Model:
    model = resolve(name, remote_name)
    return resolve(name, remote_name, key_for(data, model.name)) if model.url else model


def lacking(model: Model, *, media: bool = False) -> str | None:
    if command := missing_extra(model, media=media):
        what = "Reading pictures and sound" if media else model.title
        return f"{what} needs more packages. In Pensieve's clone, run: {command}"
    return None
