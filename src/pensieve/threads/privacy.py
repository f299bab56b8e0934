"""Takes private items out of a thread that is to be shared: whole, with their titles and links."""

import re
from collections.abc import Callable, Iterator

from msgspec.structs import replace

from pensieve.core.errors import InvalidRequestError
from pensieve.threads import card

PRIVATE = "[private]"


def without_private_tickets(thread: card.Thread) -> card.Thread:
    keys = {r.ref["key"] for r in thread.resources if r.reach == "private" and "key" in r.ref}
    if not keys:
        return thread
    if not thread.sessions and thread.id.removeprefix("t:") in keys:
        raise InvalidRequestError("This thread is a private ticket, so it cannot be shared.")
    left = [key for key in thread.tickets if key not in keys]
    # A session that starts from a ticket has its text for a first prompt, and so for a title.
    title = f"Work in {thread.project}" if thread.project else "Work"
    return replace(
        thread,
        title=title,
        tickets=left,
        label=left[0] if left else thread.branch or title,
        kind="ticket" if left else "branch" if thread.branch else "work",
        ticket_details=[each for each in thread.ticket_details if each.key not in keys],
        steps=[each for each in thread.steps if each.target not in keys],
        contradictions=[each for each in thread.contradictions if each.target not in keys],
        since_last_session=[e for e in thread.since_last_session if e.split()[0] not in keys],
        state=replace(thread.state, why=_without_clauses(thread.state.why, keys)),
        history=[replace(e, reason=_without_clauses(e.reason, keys)) for e in thread.history],
        core=thread.core and replace(thread.core, problem="", goal=title),
    )


def _without_clauses(sentence: str, keys: set[str]) -> str:
    clauses = sentence.rstrip(".").split("; ")
    left = "; ".join(each for each in clauses if each.partition(" ")[0] not in keys)
    return left and f"{left}."


def title_hider(thread: card.Thread) -> Callable[[str], str]:
    """Return a function that takes the titles of a thread's private items out of any text."""
    collected = [r for r in thread.resources if r.reach == "private" and "source" in r.ref]
    titles = {r.title.removeprefix(r.ref.get("key", "")).strip().rstrip("…") for r in collected}
    # One word, such as `open`, stands in other text by chance.
    telling = sorted((each for each in titles if " " in each or not each.isascii()), key=len)
    forms = [form for title in reversed(telling) for form in _forms_of(title)]
    # A branch has a ticket's key, and then as much of its title as fits.
    keys = (re.escape(r.ref["key"]) for r in collected if "key" in r.ref)
    forms += [rf"(?<=(?<![a-z0-9]){key}[-_/])[\w-]+" for key in keys]
    pattern = re.compile("|".join(forms) or "(?!)", re.IGNORECASE)
    return lambda text: pattern.sub(PRIVATE, text)


def _forms_of(title: str) -> Iterator[str]:
    """As it is, and as it is spelt in a branch's name, a file's or a link."""
    yield re.escape(title)
    if len(words := re.findall(r"[^\W_]+", title)) > 1:
        yield r"(?:[\W_]|%20){1,9}".join(words)
