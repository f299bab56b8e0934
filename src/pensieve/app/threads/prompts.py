"""What an agent is first told when it is started on a thread."""

import re
from collections.abc import Sequence

from pensieve.app.sessions.quoting import quoted
from pensieve.app.threads.brief import QUOTED, line, step_lines
from pensieve.sources.connections.tickets import Ticket
from pensieve.threads.steps import Step

_MENTION = re.compile(r"(?<!\w)@")
_DESCRIPTION_CHARS = 4000
_ASK = "Ask me before each step that leaves this machine"


def fork(read: str) -> str:
    return _prompt([f"Pick up earlier work. {_read_first(read)} Then say what you would do next."])


def ship(read: str, steps: Sequence[Step]) -> str:
    opening = f"Ship earlier work. {_read_first(read)} Then do these steps. {_ASK}."
    return _prompt([opening, *step_lines(steps)])


def discard(read: str, steps: Sequence[Step]) -> str:
    opening = (
        f"Discard earlier work. {_read_first(read)} Then do these steps, and touch nothing else. "
        f"{_ASK}, and before you destroy anything that exists nowhere else."
    )
    return _prompt([opening, *step_lines(steps, commands=False)])


def start(ticket: Ticket) -> str:
    opening = (
        f"Work on the ticket {line(ticket.key)} in this worktree. Read the ticket first, "
        "with the tracker's tools if you have them, and say what you plan to do."
    )
    text = "\n".join(filter(None, (ticket.title, ticket.url, ticket.description)))
    return _prompt([opening, *([QUOTED, *quoted(text, _DESCRIPTION_CHARS)] if text else [])])


def _read_first(command: str) -> str:
    return f"First read where it stands, by running: {command}\n"


def _prompt(lines: list[str]) -> str:
    """It opens with our own words, so it is no option and no slash command.

    Agents' clients attach the file that follows an @, so stored text may not have one.
    """
    return _MENTION.sub("＠", "\n".join(lines)).replace("\n ", "\n").replace("\0", " ")
