"""The words that hooks add to a conversation. Stored text follows a `>`, and ends with its line."""

import time
from collections.abc import Sequence

from pensieve.agents.hooks import AFTER_EDIT
from pensieve.app.people.wording import holders
from pensieve.app.threads.brief import QUOTED, line
from pensieve.app.threads.clashes import Touch
from pensieve.core.paths import relative
from pensieve.core.redaction.redactor import Redactor
from pensieve.core.text import counted
from pensieve.people.answers import Owned
from pensieve.search.items import Hit
from pensieve.search.outcomes import Outcome, spoken
from pensieve.threads.card import Thread
from pensieve.threads.stale import StaleItem
from pensieve.threads.states import LABELS

FOR_PROMPT = "Pensieve searched for this request. Read these before you search again:"
FOR_EDIT = f"{AFTER_EDIT} like what you just added. Reuse it if it fits:"
FOR_OWNERS = (
    f"{AFTER_EDIT} by other people in what you edited. Name them if the user needs a reviewer or "
    "has a question on it, and contact nobody:"
)
FOR_CLASH = (
    f"{AFTER_EDIT} that another live session is changing too, in this same folder. Your edit was "
    "made. Read the file again before the next one, keep their changes, and tell the user:"
)


def closest_thread(thread: Thread, outcome: Outcome | None) -> str:
    """Its steps are given by their kind alone: they name files and branches, of other repos too."""
    left = ", ".join(dict.fromkeys(step.action.replace("_", " ") for step in thread.steps))
    facts = f"{LABELS[thread.state.value]}, {thread.last_activity[:10]}, left: {left or 'nothing'}"
    # That an unfinished thread is in progress goes without saying.
    if outcome and outcome.label != "in_progress":
        facts += f"; its work was {spoken(outcome.label)}"
    return (
        "Pensieve: this unfinished thread is the closest to done in this repo. Do the user's "
        "request first. At a natural pause, offer to close it; the `thread` tool has the details.\n"
        f"{line(f'{thread.id} [{facts}] > {thread.title}')}\n{QUOTED}"
    )


def stale_hint(items: Sequence[StaleItem]) -> str:
    worktrees = sum(each.kind == "worktree" for each in items)
    branches = len(items) - worktrees
    counts = [counted(worktrees, "idle worktree")] * bool(worktrees)
    counts += [f"{branches:,} merged branch{'es' * (branches > 1)}"] * bool(branches)
    return (
        f"Pensieve: this repo has {' and '.join(counts)}. At a natural pause, offer to clean up; "
        "the `stale` tool says what is safe. Ask before you remove anything."
    )


def owner_list(files: Sequence[Owned], cwd: str) -> str:
    """The main authors of each, and someone who is still active if they are not."""

    def one(file: Owned) -> str:
        shown = [*file.people[:2], *[each for each in file.people if each.is_active][:1]]
        return line(
            f"{relative(file.path, cwd) or file.path} > {holders(list(dict.fromkeys(shown)))}"
        )

    return "\n".join([FOR_OWNERS, *map(one, files), QUOTED])


def clash_list(touches: Sequence[Touch], cwd: str) -> str:
    """With no title, since the other session may be outside this one's scope."""

    def one(touch: Touch) -> str:
        agent, _, id = touch.session.partition("/")
        minutes = int(time.time() - touch.time) // 60
        when = f"{counted(minutes, 'minute')} ago" if minutes > 0 else "just now"
        return line(
            f"{relative(touch.path, cwd) or touch.path} > {agent} session {id[:80]}, {when}"
        )

    return "\n".join([FOR_CLASH, *map(one, touches), QUOTED])


def hit_list(heading: str, hits: Sequence[Hit], cwd: str) -> str:
    """Secrets are masked, since no tool call stands between this text and the model."""
    masked = Redactor().text
    lines = (line(f"{relative(hit.id, cwd) or hit.id} > {masked(hit.snippet)}") for hit in hits)
    return "\n".join([heading, *lines, QUOTED])
