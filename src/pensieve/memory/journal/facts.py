"""An entry made with no model: what was wanted, what was changed, and what is left."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from pensieve.core.paths import relative
from pensieve.memory.journal.entries import one_line
from pensieve.sources.transcripts import events as ev

_GOAL_CHARS, _WORDS_CHARS, _ITEM_CHARS = 240, 360, 100
_MOST_ITEMS, _LIST_CHARS = 5, 360
_SHORTEST_GOAL = 4
"""In words. A shorter prompt, such as "yes, go on", says nothing without the ones before it."""


@dataclass(slots=True)
class Facts:
    prompts: list[str] = field(default_factory=list)
    files: dict[str, None] = field(default_factory=dict)
    uncommitted: dict[str, None] = field(default_factory=dict)
    commits: list[str] = field(default_factory=list)
    todos: list[str] = field(default_factory=list)
    last_words: str = ""
    has_worked: bool = False
    """It did more than talk and ask Pensieve."""


def facts_of(events: Iterable[ev.Event], cwd: str) -> Facts:
    """No tool's output is read, so nothing that was recalled comes back as new."""
    facts = Facts()
    for event in events:
        match event:
            case ev.Prompt(kind="typed" | "slash") if event.kind == "typed" or " " in event.text:
                facts.prompts.append(one_line(event.text, _GOAL_CHARS))
            case ev.Reply():
                facts.last_words = event.text
            case ev.Result(is_recall=False):
                facts.has_worked = True
            case ev.Edit():
                path = event.moved_to or event.path
                path = one_line(relative(path, cwd) or path, _ITEM_CHARS * 2).replace("`", "'")
                facts.files[path] = facts.uncommitted[path] = None
            case ev.Commit():
                subject = one_line(event.subject, _ITEM_CHARS)
                facts.commits.append(f"{event.sha[:10]} {subject}".strip())
                facts.uncommitted.clear()
            case ev.Todos():
                left = (each for each in event.items if each.status in ("pending", "in_progress"))
                facts.todos = [one_line(each.text, _ITEM_CHARS) for each in left]
    return facts


def plain_entry(facts: Facts, title: str, asked_before: Sequence[str] = ()) -> str:
    """Return nothing for a part that only talked.

    `title` is the session's, and `asked_before` has the prompts of the turn that the part began in.
    """
    if not (facts.files or facts.commits or facts.todos or (facts.has_worked and facts.last_words)):
        return ""
    telling = _telling(facts.prompts) or _telling(asked_before)
    goal, *later = telling or [one_line(title, _GOAL_CHARS) or "".join(facts.prompts[:1])]
    context = [
        *[f"Goal: {goal}"] * bool(goal),
        *(f"Last asked: {each}" for each in later[-1:]),
        *_files("Files", facts.files),
        *_some("Committed", facts.commits[::-1])[::-1],
        *[f"Last words: {one_line(facts.last_words, _WORDS_CHARS)}"] * bool(facts.last_words),
    ]
    left = [*_some("To do", facts.todos), *_files("No commit seen for", facts.uncommitted)]
    sections = {"Context": context, "Follow-ups": left}
    return "\n\n".join(
        "\n".join([f"### {name}", *(f"- {line}" for line in lines)])
        for name, lines in sections.items()
        if lines
    )


def _telling(prompts: Sequence[str]) -> list[str]:
    return [each for each in prompts if len(each.split()) >= _SHORTEST_GOAL]


def _some(label: str, items: list[str]) -> list[str]:
    more = [f"{label}: {len(items) - _MOST_ITEMS:,} more"] * (len(items) > _MOST_ITEMS)
    return [*(f"{label}: {each}" for each in items[:_MOST_ITEMS]), *more]


def _files(label: str, paths: dict[str, None]) -> Iterator[str]:
    shown, room = [], _LIST_CHARS
    for path in paths:
        if (room := room - len(path) - 4) >= 0:
            shown.append(f"`{path}`")
    if more := len(paths) - len(shown):
        shown.append(f"and {more:,} more")
    if shown:
        yield f"{label}: {', '.join(shown)}"
