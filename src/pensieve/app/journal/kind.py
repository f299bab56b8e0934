"""The job of writing a journal entry. Its subject is a part's id."""

from collections.abc import Callable, Collection

from pensieve.app.journal.cutter import events_between, session_of
from pensieve.app.journal.outbox import Outbox
from pensieve.app.sessions.access import Access, Sight
from pensieve.app.views import Caller, View, Views
from pensieve.app.work.kind import Kind
from pensieve.app.work.session_summaries import prompt_for
from pensieve.core.jobs import Wanted
from pensieve.memory.journal.entries import MOST_BODY_CHARS

KIND = "journal_entry"

_AHEAD_OF_THE_BACKLOG = 1e10
_TASK = (
    "What should whoever works on this project next know? Answer in at most 200 words, in short "
    "bullets under those of these headings that have something to say: ### Context (the goal, the "
    "key files and how they work), ### Decisions, ### Lessons, ### Follow-ups (unfinished work). "
    "Leave out whatever the agent only repeated from its memory. If nothing is worth keeping, "
    "answer NONE."
)


class JournalEntries(Kind):
    name, most_chars, keeps_lines = KIND, MOST_BODY_CHARS, True
    is_blended = True
    """So that `forget` deletes these jobs, whose subjects it does not know. They are made again."""

    def __init__(
        self, outbox: Outbox, access: Access, views: Views, on_answer: Callable[[], None]
    ) -> None:
        self._outbox, self._access, self._views, self._on_answer = outbox, access, views, on_answer
        self._clearings = 0

    def mark(self) -> object:
        return self._outbox.revision, self._clearings

    def wanted(self, now: float) -> list[Wanted]:
        waiting = (each for each in self._outbox.parts() if not each.is_final)
        return [Wanted(each.id, "1", _AHEAD_OF_THE_BACKLOG - each.until, 0) for each in waiting]

    def within(self, subjects: Collection[str], view: View) -> set[str]:
        parts = [each for each in self._outbox.parts() if each.id in subjects]
        return self._access.look(
            view, lambda sight: {each.id for each in parts if session_of(sight, each.subject)}
        )

    def prompt(self, subject: str) -> str | None:
        def written(sight: Sight) -> dict[str, str | None]:
            return {
                part.id: prompt_for(
                    events_between(session, sight.store.catalog, part.after, part.until), _TASK
                )
                for part in self._outbox.parts()
                if part.id == subject and (session := session_of(sight, part.subject))
            }

        return self._access.look(self._views.of(Caller("all")), written)[subject]

    def answered(self, subject: str) -> None:
        self._on_answer()

    def cleared(self) -> None:
        self._clearings += 1
