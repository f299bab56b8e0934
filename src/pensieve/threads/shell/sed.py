"""The edits of `sed -i` and `perl -pi`, with their patterns put into RE2's syntax."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from pensieve.threads.edits import UNKNOWN, Edit
from pensieve.threads.shell.words import unescaped

_ADDRESS = r"(?:\d++|\$|/(?:[^/\\\n]|\\.)*+/I?)"
_COMMAND = re.compile(
    rf"[\s;{{}}]*+(?:{_ADDRESS}(?:,\+?{_ADDRESS})?)?[\s!{{]*+(?:"
    r"s(?P<d>[^\w\s\\])(?P<old>(?:\\.|(?!(?P=d)).)*+)(?P=d)(?P<new>(?:\\.|(?!(?P=d)).)*+)(?P=d)"
    r"(?P<flags>\w*+)|[aic](?:\\\n?|[ \t]*+)(?P<text>(?:[^\\\n]|\\.)*+)|[dnNp])",
    re.DOTALL,
)
_IN_PATTERN = re.compile(r"\[\^?\]?(?:\[:\w+:\]|[^\]])*+\]?|\\.|[(){}+?|]", re.DOTALL)
_IN_TEMPLATE = re.compile(r"\\.|&|\$\{?\d\}?|\$&", re.DOTALL)
_LITERAL = re.compile(r"\\Q(.*?)(?:\\E|$)")


def in_place_edits(words: list[str]) -> Iterator[Edit]:
    """Files that only the shell could name are given as a pattern with a `*`."""
    start = next((at for at, w in enumerate(words) if w in ("sed", "gsed", "perl")), len(words))
    is_perl, arguments = words[start : start + 1] == ["perl"], iter(words[start + 1 :])
    flags, scripts, names = "", [], []
    for word in arguments:
        if word.startswith("--"):
            flags += {"--in-place": "i", "--regexp-extended": "E"}.get(word.split("=")[0], "")
        elif word.startswith("-"):
            flags += (letters := word.partition(".")[0])
            if letters.endswith("e"):
                scripts.append(next(arguments, ""))
        elif word:
            names.append(word)
    if not scripts:
        scripts, names = names[:1], names[1:]
    if "i" in flags:
        is_extended = not set("Er").isdisjoint(flags)
        for edit in _commands("\n".join(scripts), is_perl=is_perl, is_extended=is_extended):
            for name in ["*"] if start else ("*" if UNKNOWN in each else each for each in names):
                if edit.kind == "substitute" or "*" not in name:
                    yield replace(edit, path=name)


def _commands(script: str, *, is_perl: bool, is_extended: bool) -> Iterator[Edit]:
    at = 0
    while found := _COMMAND.match(script, at):
        at = found.end()
        if found["text"] and not is_perl:
            text = re.sub(r"\\([^nt\\])", r"\1", found["text"], flags=re.DOTALL)
            yield Edit("", "patch", f"{unescaped(text)}\n")
        elif found["old"] and "e" not in found["flags"]:
            old = found["old"]
            old = (
                _from_perl(old) if is_perl else _from_sed(old, found["d"], is_extended=is_extended)
            )
            old = "(?i)" * ("i" in found["flags"].lower()) + old
            new = _template(found["new"], is_perl=is_perl)
            yield Edit("", "substitute", new, old, is_everywhere="g" in found["flags"])


def _from_perl(pattern: str) -> str:
    return _LITERAL.sub(lambda found: re.escape(found[1]), pattern)


def _from_sed(pattern: str, delimiter: str, *, is_extended: bool) -> str:
    def translated(found: re.Match[str]) -> str:
        token = found[0]
        if token[0] == "[":
            return token.replace("\\", "\\\\").replace("\\\\t", "\\t")
        if token in ("\\<", "\\>"):
            return r"\b"
        if is_extended or token[-1] not in "(){}+?|" or token[-1] == delimiter:
            return token
        return token[1] if token[0] == "\\" else f"\\{token}"

    return _IN_PATTERN.sub(translated, pattern)


def _template(text: str, *, is_perl: bool) -> str:
    def translated(found: re.Match[str]) -> str:
        token = found[0]
        if token[0] == "\\":
            if token[1].isdigit():
                return f"\\g<{token[1]}>"
            return {"n": "\n", "t": "\t", "\\": "\\\\"}.get(token[1], token[1])
        if is_perl != (token[0] == "$"):
            return token.replace("&", "\\g<0>") if token == "$&" else token
        return f"\\g<{token.strip('${}&') or 0}>"

    return _IN_TEMPLATE.sub(translated, text)
