"""Commands written for a person to paste: a POSIX shell's, or PowerShell's on Windows."""

import re
import shlex
import sys
from collections.abc import Iterable

_PLAIN_IN_POWERSHELL = re.compile(r"[\w./:\\=-]+", re.ASCII)
# PowerShell ends a string at a curly quote too.
_POWERSHELL_QUOTES = re.compile("['\u2018-\u201b]")


def shell_line(words: Iterable[str], folder: str = "", platform: str = sys.platform) -> str:
    """`folder` must be absolute, so that it cannot be taken for an option."""
    if platform != "win32":
        return (f"cd {shlex.quote(folder)} && " if folder else "") + shlex.join(words)
    line = " ".join(map(_for_powershell, words))
    going = f"Set-Location -ErrorAction Stop -LiteralPath {_for_powershell(folder)}; "
    return (going if folder else "") + line


def split_words(line: str, platform: str = sys.platform) -> list[str]:
    """As a shell would, except that on Windows a backslash is part of a path."""
    reader = shlex.shlex(line, posix=True)
    reader.whitespace_split, reader.commenters = True, ""
    reader.escape = "" if platform == "win32" else "\\"
    return list(reader)


def _for_powershell(word: str) -> str:
    if _PLAIN_IN_POWERSHELL.fullmatch(word):
        return word
    return "'" + _POWERSHELL_QUOTES.sub(r"\g<0>\g<0>", word) + "'"
