"""Scores `pensieve why` and `pensieve lost` on generated histories of real code.

    python bench/attribution.py CORPUS… [--seed N] [--only why|lost] [--misses] [--keep DIR]

Each CORPUS is a folder of source code, which is only read. docs/lost.md has the method.
"""

import argparse
import subprocess
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))

from daemon import Sandbox, sandbox
from histories.episodes import play
from histories.source import Deed, Line, is_trivial, letters
from histories.world import World

ALL = "all"
_FILES_A_ROUND, _LINES_ASKED_ALONE = 25, 60


class Tally:
    def __init__(self) -> None:
        self.counts: dict[str, Counter[str]] = defaultdict(Counter)
        self.misses: list[str] = []

    def add(self, kinds: Iterable[str], **facts: bool) -> None:
        for kind in kinds:
            self.counts[kind].update(name for name, is_so in facts.items() if is_so)

    def show(self, title: str, **shares: tuple[str, str]) -> None:
        """Each column is one count's share of another."""
        print(f"\n| {title} | {' | '.join(shares).replace('_', ' ')} |")
        print("|---" * (len(shares) + 1) + "|")
        for kind, counts in sorted(self.counts.items(), key=lambda row: (row[0] != ALL, row[0])):
            cells = [
                f"{counts[part] / counts[whole]:.1%} of {counts[whole]:,}" if counts[whole] else ""
                for part, whole in shares.values()
            ]
            if any(cells):
                print(f"| {kind} | {' | '.join(cells)} |")


def score_why(box: Sandbox, world: World, tally: Tally) -> None:
    scored: list[tuple[str, Line]] = []

    def score(place: str, line: Line, answer: str | None, kinds: list[str]) -> None:
        truth = line.deed and line.deed.session
        is_right = bool(truth) and answer == truth
        tally.add(kinds, written=bool(truth), answered=bool(answer), right=is_right)
        if answer != truth:
            said = f"{answer or 'unknown'}, not {truth or 'unknown'}"
            tally.misses.append(f"why {place}: {said} {kinds}: {line.text.strip()}")

    for path, lines in sorted(world.tree.items()):
        spans = box.get("why", place=world.root / path)["spans"]
        answers = {n: s["session"] for s in spans for n in range(s["line"], s["last_line"] + 1)}
        for number, line in enumerate(lines, 1):
            if not (is_trivial(line.text) or line.is_shared):
                scored.append((place := f"{world.root / path}:{number}", line))
                score(place, line, answers[number], [ALL, *_kinds_of(line)])
    typed = [each for each in scored if each[1].deed]
    for place, line in world.chance.sample(typed, min(len(typed), _LINES_ASKED_ALONE)):
        score(place, line, box.get("why", place=place)["session"], ["asked one line at a time"])


def _kinds_of(line: Line) -> Iterator[str]:
    if line.deed:
        yield f"history: {line.deed.fate}"
        yield f"tool: {line.deed.how}"
        # A new file has many lines, and is easy.
        yield from ["all but new files"] * bool(line.deed.had_file)
    yield from (f"then {event}" for event in line.since)


def _signed(patch: str, sign: str) -> set[str]:
    lines = patch.partition("\n@@")[2].split("\n")
    return _telling(line[1:] for line in lines if line[:1] == sign)


def _telling(lines: Iterable[str]) -> set[str]:
    return {letters(line) for line in lines if not is_trivial(line)}


def _essence(deed: Deed, world: World) -> tuple[str, set[str]]:
    """Return what a patch must add to bring an edit back, or else what it must remove."""
    added, removed = _telling(deed.added), _telling(deed.removed)
    if added - removed:
        return "+", added - removed
    today = _telling(line.text for line in world.tree.get(world.names_of(deed.path)[-1], ()))
    return "-", (removed - added) & today


def _applies(world: World, item: dict[str, Any]) -> bool:
    environment = Sandbox(world.home).environment | {"GIT_CONFIG_NOSYSTEM": "1"}
    command, patch = ["git", "apply", "--check"], item["patch"].encode()
    done = subprocess.run(
        command, input=patch, cwd=world.root, env=environment, capture_output=True, check=False
    )
    return done.returncode == 0


def score_lost(items: list[dict[str, Any]], world: World, tally: Tally) -> None:
    def is_in(item: dict[str, Any], deed: Deed) -> bool:
        return any(item["path"].endswith(f"/{name}") for name in world.names_of(deed.path))

    def is_about(item: dict[str, Any], deed: Deed) -> bool:
        return item["session"] == deed.session and is_in(item, deed)

    deeds = [each for each in world.deeds if each.session]
    usable, blamed = [item for item in items if _applies(world, item)], set()
    for item in items:
        own = [deed for deed in deeds if is_about(item, deed)]
        # A file that is written whole carries the uncommitted lines of others.
        lost = _telling(s for d in world.deeds if d.is_lost and is_in(item, d) for s in d.added)
        extra = _signed(item["patch"], "+") - _signed(item["patch"], "-") - lost
        kept = [deed for deed in own if not deed.is_lost]
        is_unfounded = len(kept) == len(own)
        blamed.update(deed for deed in kept if is_unfounded or extra & _telling(deed.added))
        is_false = is_unfounded or bool(extra)
        tally.add([ALL], reported=True, false=is_false, applies=item in usable)
        if is_false or item not in usable:
            what = "false alarm" if is_false else "does not apply"
            fates = [(deed.fate, deed.how) for deed in own]
            tally.misses.append(f"lost, {what}: {item['session']} {fates}\n{item['patch'][:900]}")
    for deed in deeds:
        sign, lines = _essence(deed, world)
        kinds = [ALL, f"history: {deed.fate}", f"tool: {deed.how}"]
        if not deed.is_lost:
            tally.add(kinds, kept=True, blamed=deed in blamed)
        elif lines:
            patches = [item["patch"] for item in usable if is_about(item, deed)]
            is_found = any(_brings_back(patch, sign, lines) for patch in patches)
            tally.add(kinds, destroyed=True, found=is_found)
            if not is_found:
                about = f"{deed.session} {deed.path} {kinds[1:]}, in {len(patches)} patches"
                tally.misses.append(f"lost, missed: {about}: {sign}{sorted(lines)[:3]}")


def _brings_back(patch: str, sign: str, lines: set[str]) -> bool:
    """Where the same line was there already, a diff may show it as context."""
    signed = _signed(patch, sign)
    return bool(lines & signed) and lines <= signed | _signed(patch, " ")


def measure(
    corpora: Iterable[Path], seed: int, rounds: int, only: str | None, kept: Path | None = None
) -> tuple[Tally, Tally]:
    why, lost = Tally(), Tally()
    with sandbox(kept) as box:
        worlds = [World(box.home, each, seed, _FILES_A_ROUND * rounds) for each in corpora]
        for world in worlds:
            play(world, rounds)
        box.run("setup", "threads")
        box.run("sync")
        for world in worlds:
            if only != "lost":
                score_why(box, world, why)
            if only != "why":
                score_lost(box.run("lost", "--repo", str(world.root))["items"], world, lost)
    return why, lost


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("corpora", nargs="+", type=lambda name: Path(name).resolve())
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=2, help="times that each episode is played")
    parser.add_argument("--only", choices=["why", "lost"])
    parser.add_argument("--misses", action="store_true", help="list each wrong answer")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="a new folder for the home")
    given = parser.parse_args()
    why, lost = measure(given.corpora, given.seed, given.rounds, given.only, given.keep)
    if given.misses:
        print(*why.misses, *lost.misses, sep="\n")
    if why.counts:
        why.show("why", precision=("right", "answered"), recall=("right", "written"))
    if lost.counts:
        lost.show(
            "lost",
            destroyed_edits_found=("found", "destroyed"),
            other_edits_reported=("blamed", "kept"),
            false_items=("false", "reported"),
            patches_that_apply=("applies", "reported"),
        )


if __name__ == "__main__":
    main()
