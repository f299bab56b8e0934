"""What a model has written about sessions. `app.work` has it written."""

from collections.abc import Collection
from dataclasses import dataclass

from pensieve.app.sessions.session import Session
from pensieve.core.jobs import Jobs

KIND = "session_summary"


@dataclass(frozen=True, slots=True)
class Written:
    text: str
    author: str
    is_outdated: bool
    """The session has gone on since."""


def subject_of(session: Session) -> str:
    return f"{session.first.agent}/{session.first.id}"


def version_of(session: Session) -> str:
    return f"{session.turns} {session.updated:.3f}"


class Summaries:
    def __init__(self, jobs: Jobs) -> None:
        self._jobs = jobs

    def of(self, session: Session) -> Written | None:
        for answer in self._jobs.answers(KIND, [subject_of(session)]).values():
            return Written(answer.text, answer.author, answer.version != version_of(session))
        return None

    def texts(self, subjects: Collection[str] | None) -> dict[str, str]:
        """By `agent/id`. None asks for all."""
        return {name: each.text for name, each in self._jobs.answers(KIND, subjects).items()}
