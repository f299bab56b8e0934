"""One query's use of the models. Whatever goes wrong here, the search goes on by words."""

import time
from concurrent.futures import CancelledError
from functools import cached_property
from typing import TYPE_CHECKING

from pensieve.app.meaning.embedding import Embedding
from pensieve.app.meaning.figures import MEDIA_FLOOR, floor_of
from pensieve.core.errors import ModelError
from pensieve.search.meaning.sense import Sense

if TYPE_CHECKING:
    from pensieve.app.meaning.space import Space
    from pensieve.search.models.embedder import Vectors

_ANSWER_SECONDS = 3
_LOAD_SECONDS = 40
_LOADING = "The model is loading."


class _Question:
    """The query on its way through one model."""

    def __init__(self, space: "Space", text: str, *, is_patient: bool) -> None:
        self._space, self._was_loaded = space, space.asker.is_loaded
        self._future = space.ask(text)
        seconds = _ANSWER_SECONDS if self._was_loaded else _LOAD_SECONDS * is_patient
        self._deadline = time.monotonic() + seconds
        self.hindrance: str | None = None
        self.was_answered = False

    @cached_property
    def vector(self) -> "Vectors | None":
        try:
            found = self._future.result(max(self._deadline - time.monotonic(), 0))
        except ModelError as error:
            self.hindrance = str(error)
        except (TimeoutError, CancelledError):
            self._future.cancel()
            slow = "The model did not answer in time." if self._was_loaded else _LOADING
            self.hindrance = self._space.asker.problem or slow
        else:
            self.was_answered = True
            return found
        return None


class Asking:
    def __init__(self, embedding: Embedding, text: str, *, is_patient: bool = False) -> None:
        """A patient query waits for a model to load. Any other only sets it loading."""
        self._embedding, self._text, self._is_patient = embedding, text, is_patient
        if is_patient:
            embedding.wait_until_open(_LOAD_SECONDS)
        self._was_opening = bool(text) and embedding.is_opening
        self._serving, self._media = (embedding.serving, embedding.media) if text else (None, None)
        self._questions: dict[Space, _Question] = {}
        if self._serving and self._serving.asker.is_loaded:
            self._question(self._serving)

    @property
    def is_on(self) -> bool:
        return self._embedding.choice.is_on

    @property
    def was_used(self) -> bool:
        return any(each.was_answered for each in self._questions.values())

    @property
    def was_loading(self) -> bool:
        is_loading = any(each.hindrance == _LOADING for each in self._questions.values())
        return is_loading or (self._was_opening and not self.was_used)

    def text(self, shelf: str) -> Sense | None:
        space = self._serving
        return self._sense(space, shelf, floor_of(space.model)) if space else None

    def media(self, *, is_asked_for: bool) -> Sense | None:
        """Unasked, a picture must be a sure match to stand among the text."""
        floor = 0 if is_asked_for else MEDIA_FLOOR
        return self._sense(self._media, "media", floor) if self._media else None

    def notes(self) -> list[str]:
        """Say why meaning, which is switched on, took no part or only some."""
        if not self._text:
            return []
        status, notes = self._embedding.status(), []
        text, media = (s and self._questions.get(s) for s in (self._serving, self._media))
        if media and media.hindrance and media is not text:
            notes.append(f"Pictures and sound were searched by name only. {media.hindrance}")
        if self.was_used and not (text and text.hindrance):
            outlines = status.outlines if status.serving == status.model else None
            if outlines and outlines.done < outlines.total:
                share = f"{outlines.done:,} of {outlines.total:,}"
                notes.append(f"Meaning covers {share} source files so far.")
            return notes
        why = (text and text.hindrance) or status.problem or _LOADING * self._was_opening
        if status.state == "downloading":
            why = "The model is being downloaded."
        elif not why and status.state == "filling":
            why = "The vectors are being made."
        return [f"Searched by words only. {why}"] if why else notes

    def _sense(self, space: "Space", shelf: str, floor: float) -> Sense | None:
        if not (stock := space.stocks.get(shelf)):
            return None

        return stock.likeness(lambda: self._question(space).vector, floor)

    def _question(self, space: "Space") -> _Question:
        if space not in self._questions:
            self._questions[space] = _Question(space, self._text, is_patient=self._is_patient)
        return self._questions[space]
