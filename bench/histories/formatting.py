"""Lays a file out anew. Authors follow the letters, whose order no formatter here changes."""

import random
import re
import subprocess
import sys
from itertools import islice
from pathlib import Path

from histories.source import Line, Lines, content, letters

_RUFF = Path(sys.executable).with_name("ruff")
_CALL = re.compile(r"(\s*)([^()\"'/#*]+\()([^()\"']+,[^()\"']+)(\)[^()]*)")


def reformatted(path: str, lines: Lines, chance: random.Random) -> Lines:
    before = content(lines)
    after = _by_ruff(before, chance) if path.endswith(".py") else ""
    if letters(after) != letters(before):
        after = _by_rule(before, chance)
    owners = iter([line for line in lines for _ in letters(line.text)])
    result: list[Line] = []
    for text in after.split("\n")[:-1]:
        sources = list(dict.fromkeys(islice(owners, len(letters(text)))))
        if not sources:
            result.append(Line(text, result[-1].place if result else 0))
        elif sources[0].text == text:
            result.append(sources[0])
        else:
            is_shared = len({s.deed for s in sources}) > 1 or any(s.is_shared for s in sources)
            result.append(sources[0].through("reformatted", text=text, is_shared=is_shared))
    return tuple(result)


def _by_ruff(text: str, chance: random.Random) -> str:
    """Empty for a file that does not parse, as one may not with blocks withheld."""
    style = f"format.quote-style='{chance.choice(['single', 'double'])}'"
    options = ["--line-length", chance.choice(["60", "79", "120"]), "--config", style]
    options += ["--config", "format.skip-magic-trailing-comma=true"]
    command = [_RUFF, "format", "--isolated", "--no-cache", *options, "-"]
    return subprocess.run(command, input=text, capture_output=True, text=True, check=False).stdout


def _by_rule(text: str, chance: random.Random) -> str:
    if "\n\t" in text:
        text = re.sub(r"(?m)^\t+", lambda found: "    " * len(found[0]), text)
    else:
        text = re.sub(r"(?m)^(?:  )+", lambda found: "\t" * (len(found[0]) // 2), text)
    if chance.random() < 0.5:
        text = re.sub(r"'([\w ./-]{2,})'", r'"\1"', text)
    if chance.random() < 0.5:
        text = re.sub(r"(?m)^([ \t]*)(\S.*\)) \{$", r"\1\2\n\1{", text)
    else:
        text = re.sub(r"\)\n[ \t]*\{\n", ") {\n", text)
    return "\n".join(map(_wrapped, text.split("\n")))


def _wrapped(line: str) -> str:
    if len(line) < 60 or not (call := _CALL.fullmatch(line)):
        return line
    indent, head, arguments, tail = call.groups()
    each = (f"{indent}    {argument.strip()}," for argument in arguments.split(","))
    return "\n".join([indent + head, *each, indent + tail])
