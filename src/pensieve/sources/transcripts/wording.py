"""The text of events, as a person would read it and as search should know it."""

import re
from collections.abc import Iterable, Iterator

from pensieve.core.jsonlines import parse_line
from pensieve.sources.transcripts import events as ev

_JOB_TOOLS = ("pending_work", "submit_work")
_JOB_TOOL_IN_A_SCRIPT = re.compile(rf"pensieve_+(?:{'|'.join(_JOB_TOOLS)})\b")


def is_about_a_job(call: ev.Call) -> bool:
    """Such a call carries another session's text or summary, and would keep it past `forget`."""
    return call.tool.endswith(_JOB_TOOLS) or bool(_JOB_TOOL_IN_A_SCRIPT.search(call.input))


def arguments_of(call: ev.Call) -> str:
    """Return a call's arguments without JSON's escapes, which would glue `\\n` to the next word."""
    if not call.input.startswith(("{", "[")):
        return call.input
    try:
        return "\n".join(_leaves(parse_line(call.input.encode())))
    except (ValueError, RecursionError):
        return call.input


def _leaves(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _leaves(each)
    elif type(value) is int:
        yield str(value)


def searchable_text(events: Iterable[ev.Event]) -> tuple[str, str]:
    """Return what was said, and what was done."""
    said, done, asked = [], [], ""
    for event in events:
        match event:
            case ev.Usage():
                pass
            case ev.Result():
                if not event.is_recall:
                    done.append(event.text)
            case ev.Call():
                done.append(asked := "" if is_about_a_job(event) else arguments_of(event))
            case ev.Reply() | ev.Prompt(kind="typed" | "brief"):
                said.append(event.text)
            case ev.Prompt(kind="slash") if " " in event.text:
                said.append(event.text)
            case ev.Thinking() | ev.Notice() | ev.Prompt():
                done.append(event.text)
            case ev.Command() if event.text not in asked:
                done.append(event.text)
            case ev.Edit() if event.new not in asked:
                done += [event.path, event.new]
            case ev.Compaction():
                done.append(event.summary)
    return "\n\n".join(said), "\n\n".join(filter(None, done))


def speaker_of(event: ev.Event) -> str:
    """Return a label that says who or what an event is from."""
    match event:
        case ev.Prompt():
            return {"brief": "Parent agent", "shell": "User ran"}.get(event.kind, "User")
        case ev.Call():
            return f"Tool: {event.server}/{event.tool}" if event.server else f"Tool: {event.tool}"
        case ev.Result():
            origin = "Result from Pensieve" if event.is_recall else "Result"
            return origin if event.outcome == "ok" else f"{origin}: {event.outcome}"
        case ev.Edit():
            return f"{'Deleted' if event.kind == 'delete' else 'Edited'} {event.path}"
        case ev.Commit():
            return " ".join(filter(None, ("Committed", event.sha, event.subject)))
        case ev.Reply():
            return "Agent"
        case ev.Todos():
            return "To-dos"
    return type(event).__name__
