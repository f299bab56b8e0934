"""What `cat`, `echo` and `printf` print."""

import re
from collections.abc import Callable

from pensieve.threads.edits import UNKNOWN
from pensieve.threads.shell.words import LONGEST, unescaped

_ECHO_FLAGS = re.compile(r"-[neE]+")
_FIELD = re.compile(r"(%[-+ #0-9.]*[a-zA-Z%])")


def printed_by(
    program: str, arguments: list[str], stdin: str | None, text_of: Callable[[str], str | None]
) -> str | None:
    """None is output that the command line does not give."""
    if program == "echo":
        flags = ""
        while arguments and _ECHO_FLAGS.fullmatch(arguments[0]):
            flags, arguments = flags + arguments[0], arguments[1:]
        text = " ".join(arguments)
        return (unescaped(text) if "e" in flags else text) + "\n" * ("n" not in flags)
    if program == "printf" and (arguments := arguments[arguments[:1] == ["--"] :]):
        form, *values = arguments
        return _formatted(form, values) if len(form) * len(values) <= LONGEST else None
    if program == "cat" and arguments:
        texts = [stdin if name == "-" else text_of(name) for name in arguments]
        is_known = 0 < sum(len(text or "") for text in texts) <= LONGEST
        return "".join(text or f"{UNKNOWN}\n" for text in texts) if is_known else None
    return stdin if program in ("cat", "tee") else None


def _formatted(form: str, values: list[str]) -> str:
    """The format is used again while there are values left."""
    parts, printed, left = _FIELD.split(form), [], values[::-1]
    while True:
        count = len(left)
        for at, part in enumerate(parts):
            if at % 2 == 0 or part == "%%":
                printed.append(part[1:] if at % 2 else unescaped(part))
            else:
                value = left.pop() if left else ""
                as_printed = {"%s": value, "%d": value, "%b": unescaped(value)}
                printed.append(as_printed.get(part, UNKNOWN))
        if not left or len(left) == count:
            return "".join(printed)
