"""The ways in which an agent turns one text of a file into another."""

import random
import shlex
import sys
from difflib import SequenceMatcher
from pathlib import Path

from homes import steps

PYTHON = Path(sys.executable).parent
"""Shell edits are really run, with this on the PATH."""


def hunks(before: str, after: str, context: int = 3) -> tuple[steps.Hunk, ...]:
    old, new = before.split("\n")[:-1], after.split("\n")[:-1]
    found = []
    for group in SequenceMatcher(None, old, new, autojunk=False).get_grouped_opcodes(context):
        lines = []
        for kind, a, b, c, d in group:
            lines += [f"{' ' if kind == 'equal' else '-'}{line}" for line in old[a:b]]
            lines += [f"+{line}" for line in new[c:d] if kind != "equal"]
        found.append(steps.Hunk(group[0][1] + 1, group[0][3] + 1, lines))
    return tuple(found)


def _common(left: str, right: str) -> int:
    unequal = (at for at, (a, b) in enumerate(zip(left, right, strict=False)) if a != b)
    return next(unequal, min(len(left), len(right)))


def replacement(before: str, after: str, *, in_words: bool) -> tuple[str, str]:
    """Return the shortest `old`, in whole words or lines, that occurs once, and its `new`."""
    start = _common(before, after)
    tail = _common(before[start:][::-1], after[start:][::-1])
    stop, edges = len(before) - tail, " \n" if in_words else "\n"
    while True:
        start = max(before.rfind(edge, 0, start) for edge in edges) + 1
        ends = [at for edge in edges if (at := before.find(edge, stop)) >= 0]
        stop = min(ends, default=len(before))
        old = before[start:stop]
        if (old.strip() and before.find(old) == before.rfind(old)) or old == before:
            return old, after[start : len(after) - (len(before) - stop)]
        start, stop = max(start - 1, 0), stop + 1


def action(
    agent: str, root: Path, path: str, before: str | None, after: str, chance: random.Random
) -> tuple[str, steps.Action]:
    """Return the way's name, and the step. A shell command has yet to be run."""
    if chance.random() < 0.25:
        way, command = _command(path, before, after, chance)
        return f"shell: {way}", steps.Shell(command, "")
    if before is None:
        return "new file", steps.Write(str(root / path), after)
    if chance.random() < 0.15:
        return "whole file", whole_file(root, path, before, after)
    old, new = replacement(before, after, in_words=chance.random() < 0.3)
    diff = hunks(before, after, 1 if agent == "codex" else 3)
    edit = steps.Edit(str(root / path), old, new, diff[0].old_start, before, diff)
    return "apply_patch" if agent == "codex" else "edit", edit


def whole_file(root: Path, path: str, before: str, after: str) -> steps.Write:
    return steps.Write(str(root / path), after, before, hunks(before, after))


def _command(path: str, before: str | None, after: str, chance: random.Random) -> tuple[str, str]:
    name = shlex.quote(path)
    if before is None or chance.random() < 0.15:
        folder = shlex.quote(str(Path(path).parent))
        return "cat", f"mkdir -p {folder} && cat > {name} <<'END_OF_FILE'\n{after}END_OF_FILE"
    if after.startswith(before):
        return "cat", f"cat >> {name} <<'END_OF_FILE'\n{after[len(before) :]}END_OF_FILE"
    old, new = replacement(before, after, in_words=True)
    if "\n" not in old + new:
        pattern = "".join(f"\\{c}" if c in "\\/.*[]^$" else c for c in old)
        template = "".join(f"\\{c}" if c in "\\/&" else c for c in new)
        return "sed", f"sed -i {shlex.quote(f's/{pattern}/{template}/')} {name}"
    if chance.random() < 0.4:
        patch = f"--- a/{path}\n+++ b/{path}\n{''.join(map(str, hunks(before, after)))}"
        return "git apply", f"git apply --whitespace=nowarn <<'END_OF_FILE'\n{patch}END_OF_FILE"
    old, new = replacement(before, after, in_words=False)
    script = (
        f"from pathlib import Path\np = Path({path!r})\ns = p.read_text()\n"
        f"old = {old!r}\nnew = {new!r}\nassert old in s\np.write_text(s.replace(old, new, 1))\n"
    )
    return "python", f"python3 - <<'END_OF_FILE'\n{script}END_OF_FILE"
