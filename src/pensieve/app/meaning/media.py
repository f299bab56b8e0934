"""Turns pictures, video and sound into vectors, one window at a time.

The decoding happens in the host's child, beside the model: the daemon loads no decoder, and one
that crashes costs a `ModelCrashedError`.
"""

import math
import os
from collections.abc import Collection
from functools import partial
from typing import Literal, NamedTuple

from pensieve.search.models.embedder import Embedder, Vectors
from pensieve.search.models.host import Host
from pensieve.sources.files.filetypes import file_type

Kind = Literal["image", "video", "audio"]

_SECONDS = {"video": 32, "audio": 30}
# A file can claim any length.
_LONGEST = 24 * 3600


class Window(NamedTuple):
    kind: Kind
    start: float
    end: float
    """In seconds. Both are zero for a picture."""


def windows(host: Host, path: str | os.PathLike[str], kinds: Collection[str]) -> list[Window] | str:
    """The parts of a file to embed, or a short reason why it cannot be read.

    The file's own kind must be among `kinds`. A video's sound follows its frames if "audio" is too.
    """
    medium = file_type(os.path.basename(path)).medium
    if medium not in kinds:
        return []
    return host.run(partial(_list_windows, os.fspath(path), medium, frozenset(kinds)))


def embed_window(host: Host, path: str | os.PathLike[str], window: Window) -> Vectors | None:
    """One row. None for silence, and for a part that turns out to be damaged or gone."""
    if window.kind not in host.media:
        raise ValueError(f"This host does not read {window.kind}.")
    return host.run(partial(_embed_window, os.fspath(path), window))


def _list_windows(path: str, medium: str, kinds: frozenset[str], _: Embedder) -> list[Window] | str:
    from pensieve.sources.files import media

    try:
        if medium == "image":
            media.read_picture(path)
            return [Window("image", 0, 0)]
        lengths = media.read_lengths(path)
    except media.UnreadableError as error:
        return str(error)
    seen = _cut("video", lengths.video) if medium == "video" else []
    return seen + (_cut("audio", lengths.audio) if "audio" in kinds else [])


def _cut(kind: Kind, length: float) -> list[Window]:
    size, length = _SECONDS[kind], min(length, _LONGEST)
    # Encoders pad a recording by a fraction of a second, which is not worth a window.
    starts = range(0, math.ceil(length - 0.5 if length > size else length), size)
    return [Window(kind, start, min(start + size, length)) for start in starts]


def _embed_window(path: str, window: Window, model: Embedder) -> Vectors | None:
    from pensieve.search.models.gemma import Gemma
    from pensieve.sources.files import media

    assert isinstance(model, Gemma)
    try:
        match window.kind:
            case "image":
                return model.embed_picture(media.read_picture(path))
            case "video":
                frames = media.read_frames(path, window.start, window.end)
                return model.embed_frames(frames) if frames else None
            case "audio":
                sound = media.read_sound(path, window.start, window.end)
                if sound is None:
                    return None
                return model.embed_sound(media.without_silent_ends(sound))
    except media.UnreadableError:
        return None
