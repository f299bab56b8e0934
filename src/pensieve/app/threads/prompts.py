"""What an agent is first told when it is started on steps, or on a ticket."""

from collections.abc import Sequence

from pensieve.app.sessions.quoting import quoted
from pensieve.app.threads.brief import QUOTED, line, step_lines
from pensieve.search.quoting import unmentioned
from pensieve.sources.connections.tickets import Ticket
from pensieve.threads.steps import Step

_DESCRIPTION_CHARS = 4000
_ASK = "Ask me before each step that leaves this machine"


def ship(title: str, read: str, steps: Sequence[Step]) -> str:
    opening = [*_opening("Ship", title, read), f"Then do these steps. {_ASK}."]
    return _prompt([*opening, *step_lines(steps)])


def discard(title: str, read: str, steps: Sequence[Step]) -> str:
    opening = [
        *_opening("Discard", title, read),
        f"Then do these steps, and touch nothing else. {_ASK}, "
        "and before you destroy anything that exists nowhere else.",
    ]
    return _prompt([*opening, *step_lines(steps, commands=False)])


def start(ticket: Ticket) -> str:
    opening = (
        f"Work on the ticket {line(ticket.key)} in this worktree. Read the ticket first, "
        "with the tracker's tools if you have them, and say what you plan to do."
    )
    text = "\n".join(filter(None, (ticket.title, ticket.url, ticket.description)))
    return _prompt([opening, *([QUOTED, *quoted(text, _DESCRIPTION_CHARS)] if text else [])])


def _opening(verb: str, title: str, read: str) -> list[str]:
    """The new session takes its own title from this."""
    return [line(f"{verb} this work > {title}"), f"First read where it stands, by running: {read}"]


def _prompt(lines: list[str]) -> str:
    """It opens with our own words, so it is no option and no slash command."""
    return unmentioned("\n".join(lines))
