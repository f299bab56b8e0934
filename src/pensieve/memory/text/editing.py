"""Changes part of a page's text."""

import re

from pensieve.core.errors import InvalidRequestError
from pensieve.memory.records import Edit
from pensieve.memory.text.links import relinked
from pensieve.memory.text.markdown import outline
from pensieve.memory.text.sections import find_section
from pensieve.memory.text.titles import key_of

_ROW = re.compile(r"[ \t]*(?:[-+*][ \t]|\d{1,9}[.)][ \t]|\|)")


def edited(content: str, edit: Edit) -> str:
    # Models fill in every argument of a tool, the unused ones with empty strings.
    if edit.old_text and edit.new_text is not None and not edit.append:
        return _replaced(content, edit.old_text, edit.new_text, edit.section or None)
    if edit.append and edit.append.strip() and not (edit.old_text or edit.new_text):
        return _appended(content, edit.append, edit.section or None)
    raise InvalidRequestError("Give either old_text and new_text, or section and append.")


def _line_end(content: str) -> str:
    return "\r\n" if content.count("\r\n") * 2 > content.count("\n") else "\n"


def _ended_by(line_end: str, text: str) -> str:
    return text.replace("\r\n", "\n").replace("\n", line_end)


def _replaced(content: str, old: str, new: str, section: str | None) -> str:
    start, end = 0, len(content)
    if section:
        *_, start, end = find_section(content, section, is_for_change=True)
    if (line_end := _line_end(content)) != "\n":
        new = _ended_by(line_end, new)
    if content.find(old, start, end) < 0:
        old = _ended_by(line_end, old)
    if (at := content.find(old, start, end)) < 0:
        raise InvalidRequestError("old_text was not found. Read the page, and copy it exactly.")
    if content.find(old, at + 1, end) >= 0:
        raise InvalidRequestError("old_text matches more than once. Include more of its context.")
    return content[:at] + new + content[at + len(old) :]


def _appended(content: str, text: str, section: str | None) -> str:
    end = find_section(content, section, is_for_change=True).end if section else len(content)
    line_end, before = _line_end(content), content[:end].rstrip()
    text = _ended_by(line_end, text.rstrip().lstrip("\r\n"))
    gap = content[len(before) : end]
    spaces = gap[: len(gap) - len(gap.lstrip(" \t"))]
    last_line = before[before.rfind("\n") + 1 :]
    # A list or a table goes on. Anything else is a new paragraph.
    lines = 1 if _ROW.match(text) and (_ROW.match(last_line) or last_line[:1] == " ") else 2
    if not before:
        return text + line_end * 2 + content[end:]
    after = content[len(before) + len(spaces) :] or line_end
    return before + spaces + line_end * lines + text + after


def retitled(content: str, old: str, new: str) -> str:
    """A renamed page's own text: its opening heading follows, if that was the title."""
    content = relinked(content, old, new)
    body, headings, _ = outline(content)
    for start, end, level, text in headings[:1]:
        if level == 1 and key_of(text) == key_of(old) and not content[body:start].strip():
            at = content.index(text, start, end)
            return content[:at] + new + content[at + len(text) :]
    return content
