"""A page, and what came of a write, as text for an agent."""

from collections.abc import Sequence

from pensieve.core.errors import InvalidRequestError
from pensieve.memory.recall.framing import AS_DATA, facts, titles
from pensieve.memory.records import TYPES, Page, Written
from pensieve.search.quoting import one_line, quoted

_MOST_CHARS = 24_000
_LINE_CHARS = 8000
_MOST_NAMES, _NAME_CHARS = 60, 200


def page(read: Page, start: int | None = None) -> str:
    """A long page comes in parts, of which only the first says what the page is."""
    lines, first = list(quoted(read.content, width=_LINE_CHARS)), 1 if start is None else start
    if not 1 <= first <= max(len(lines), 1):
        raise InvalidRequestError(f"start is from 1 to {len(lines)} here.")
    last, room = first - 1, _MOST_CHARS
    while last < len(lines) and (room := room - len(lines[last]) - 1) >= 0:
        last += 1
    name = " › ".join(one_line(each, _NAME_CHARS) for each in (read.title, read.section) if each)
    confidence = read.confidence and f"confidence {read.confidence}"
    about = facts(
        read.kind, confidence, f"rev {read.rev}", read.updated_at, f"by {read.updated_by}"
    )
    ending = [f"Line {last} of {len(lines)}. More: start={last + 1}"] * (last < len(lines))
    head = [f"# {name}", f"({about})", *(_around(read) if first == 1 else ()), AS_DATA]
    return "\n".join([*head, *lines[first - 1 : last], *ending])


def _around(read: Page) -> list[str]:
    links = [titles([each.title]) + " (missing)" * (not each.exists) for each in read.links]
    lists = {
        "Sections": _some([one_line(each, _NAME_CHARS) for each in read.sections if each], " | "),
        "Links": _some(links),
        "Backlinks": _some([titles([each]) for each in read.backlinks], total=read.inbound),
    }
    return [f"{name}: {text}" for name, text in lists.items() if text]


def _some(names: Sequence[str], between: str = ", ", total: int = 0) -> str:
    more = max(total, len(names)) - _MOST_NAMES
    return between.join(names[:_MOST_NAMES]) + f", and {more} more" * (more > 0)


def written(outcome: Written) -> str:
    name, advice = titles([outcome.title]), outcome.advice
    if not outcome.changed:
        return f"{name} is unchanged, at rev {outcome.rev}."
    lists = {
        "Dangling links, to pages that do not exist yet": advice.dangling,
        "It mentions these pages without a link": advice.mentions,
        "These pages mention it without a link": advice.mentioned_by,
    }
    lines = [f"{'Created' if outcome.created else 'Saved'} {name}, rev {outcome.rev}."]
    if advice.missing_type:
        lines.append(f"It has no type. Give one in its front matter: {', '.join(TYPES)}.")
    lines += [
        f"{what}: {_some([titles([each]) for each in pages])}"
        for what, pages in lists.items()
        if pages
    ]
    return "\n".join(lines)
