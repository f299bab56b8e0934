"""Measures Pensieve beside agentsview, in the same run and on the same generated home."""

import argparse
import json
import random
import shutil
import statistics
import sys
import tempfile
import time
import uuid
from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import NamedTuple

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))

from contenders import Agentsview, Contender, Pensieve
from namespace import PeakMemory, leave_the_network, resident_bytes
from speed import timed

from homes import generate
from homes.text import vocabulary

QUERIES_OF_EACH_STYLE = 40
_COMMON_RANKS = slice(70, 270)
"""The commonest words that are not grammar, which a search may skip."""
_SETTLING_SECONDS = 5
_APPENDS, _LONGEST_WAIT = 5, 120

Figures = dict[str, float]


class Query(NamedTuple):
    style: str
    text: str
    session: str = ""


def draw_queries(facts: list[dict]) -> list[Query]:
    """Subagents are left out as targets, since a tool may show their parent instead."""
    generator = random.Random(1)
    asked = [each for each in facts if each["prompts"]]
    count = min(QUERIES_OF_EACH_STYLE, len(asked))
    common = generator.sample(vocabulary()[_COMMON_RANKS], count)
    queries = []
    for each, word in zip(generator.sample(asked, count), common, strict=True):
        sentences = each["last_words"].replace("\n- ", " ").split(". ")
        queries += [
            Query("one rare word", each["rare_word"], each["id"]),
            Query("one common word", word),
            Query(
                "two or three words", " ".join(each["subject"].split()[: generator.choice((2, 3))])
            ),
            Query("quoted phrase", '"{}"'.format(" ".join(sentences[1].split()[:4]))),
            Query("plain question", each["question"], each["id"]),
        ]
    return queries


def _spread(name: str, seconds: list[float]) -> Figures:
    return {
        f"{name}, median (ms)": statistics.median(seconds) * 1000,
        f"{name}, mean (ms)": statistics.mean(seconds) * 1000,
        f"{name}, 95% (ms)": sorted(seconds)[int(len(seconds) * 0.95)] * 1000,
    }


def search_figures(tool: Contender, queries: list[Query], warm_up: list[str]) -> Figures:
    """Each query is sent once, so that no cache of answers is measured."""
    for word in warm_up:
        tool.search(word)
    seconds, hits = [], []
    for query in queries:
        seconds.append(timed(lambda query=query: hits.append(tool.search(query.text))))
    if not any(hits):
        raise SystemExit(f"{tool.name} found nothing, so its times mean nothing.")
    figures = _spread("search", seconds)
    for style in dict.fromkeys(query.style for query in queries):
        chosen = [n for n, query in enumerate(queries) if query.style == style]
        figures |= _spread(f"  {style}", [seconds[n] for n in chosen])
        figures[f"  {style}, has hits (%)"] = 100 * statistics.mean(bool(hits[n]) for n in chosen)
        if right := [hits[n][:1] == [queries[n].session] for n in chosen if queries[n].session]:
            figures[f"  {style}, right one first (%)"] = 100 * statistics.mean(right)
    return figures


def _turn(session: str, cwd: str, word: str) -> str:
    shared = {"sessionId": session, "cwd": cwd, "timestamp": datetime.now(UTC).isoformat()}
    said = {"user": f"What is {word}?", "assistant": [{"type": "text", "text": "A marker."}]}
    records = (
        {"type": role, "uuid": str(uuid.uuid4()), "message": {"role": role, "content": content}}
        for role, content in said.items()
    )
    return "".join(json.dumps(record | shared) + "\n" for record in records)


def seconds_until_found(tool: Contender, beside: dict) -> float:
    """Append to a session made for the purpose, so that the home is left as it was."""
    session = str(uuid.uuid4())
    path = Path(beside["path"]).with_name(f"{session}.jsonl")

    def append_and_wait() -> None:
        word, deadline = f"marker{random.getrandbits(40)}", time.monotonic() + _LONGEST_WAIT
        with path.open("a") as file:
            file.write(_turn(session, beside["cwd"], word))
        while session not in tool.search(word):
            if time.monotonic() > deadline:
                raise SystemExit(f"{tool.name} did not find a new turn in {_LONGEST_WAIT} s.")
            time.sleep(0.02)

    try:
        append_and_wait()
        seconds = []
        for _ in range(_APPENDS):
            time.sleep(random.uniform(1, 2))  # Out of step with any timer of the tool's.
            seconds.append(timed(append_and_wait))
        return statistics.median(seconds)
    finally:
        path.unlink()


def measure(tool: Contender, facts: list[dict]) -> Figures:
    try:
        with PeakMemory() as peak:
            figures = {"first sync (s)": timed(tool.first_sync)}
            time.sleep(_SETTLING_SECONDS)  # Either may still be tidying up.
        figures["peak memory (MB)"] = peak.bytes / 1e6
        figures["unchanged sync (s)"] = timed(tool.sync)
        figures |= search_figures(tool, draw_queries(facts), vocabulary()[1000:1010])
        figures["memory after searching (MB)"] = resident_bytes() / 1e6
        figures["sessions read"] = tool.session_count()
        if figures["sessions read"] != len(facts):
            print(f"{tool.name} lists {figures['sessions read']} of {len(facts)} sessions.")
        claude = (each for each in facts if each["agent"] == "claude-code" and each["prompts"])
        if isinstance(tool, Pensieve) and (beside := next(claude, None)):
            figures["appended turn found (s)"] = seconds_until_found(tool, beside)
    finally:
        tool.stop()
    # After stopping, so that neither is charged for a write-ahead log.
    size = sum(each.stat().st_size for each in tool.data.rglob("*") if each.is_file())
    return figures | {"size on disk (MB)": size / 1e6}


def report(runs: dict[str, list[Figures]]) -> None:
    print(f"\n{'':<40}" + "".join(f"{name:>12}" for name in (*runs, "ratio")[: 2 * len(runs) - 1]))
    for name in runs[Pensieve.name][0]:
        having = (each for each in runs.values() if name in each[0])
        values = [statistics.median(run[name] for run in each) for each in having]
        if len(values) == 2 and values[1]:
            values.append(values[0] / values[1])
        print(f"{name:<40}" + "".join(f"{value:12,.2f}" for value in values))


def load_facts(home: Path, sessions: int) -> list[dict]:
    if not (home / "facts.json").exists():
        generate(home, sessions, seed=1)
    facts = json.loads((home / "facts.json").read_bytes())
    if not all(Path(each["path"]).is_relative_to(home) for each in facts):
        raise SystemExit(f"{home} was generated somewhere else.")
    # Every tool starts with the files in the page cache.
    size = sum(len(Path(each["path"]).read_bytes()) for each in facts)
    print(f"{len(facts):,} sessions, {size / 1e6:,.0f} MB", flush=True)
    return facts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sessions", type=int, default=2000, help="how many to generate")
    parser.add_argument("--home", type=Path, help="a generated home, or where to keep a new one")
    parser.add_argument("--agentsview", type=Path, default=shutil.which("agentsview"))
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--alone", action="store_true", help="measure only Pensieve")
    arguments = parser.parse_args()
    if not arguments.alone and not (arguments.agentsview and arguments.agentsview.is_file()):
        parser.error("agentsview was not found: give --agentsview PATH, or --alone")
    if min(arguments.runs, arguments.sessions) < 1:
        parser.error("--runs and --sessions must be 1 or more")
    leave_the_network()

    makers: list[Callable[[Path, Path], Contender]] = [Pensieve]
    if not arguments.alone:
        makers.append(partial(Agentsview, arguments.agentsview))
    runs: dict[str, list[Figures]] = {}
    with tempfile.TemporaryDirectory(prefix="pensieve-bench-") as scratch:
        home = (arguments.home or Path(scratch, "home")).resolve()
        facts = load_facts(home, arguments.sessions)
        for number in range(arguments.runs):
            for make in reversed(makers) if number % 2 else makers:
                with tempfile.TemporaryDirectory(dir=scratch) as data:
                    tool = make(home, Path(data))
                    runs.setdefault(tool.name, []).append(figures := measure(tool, facts))
                seconds = figures["first sync (s)"]
                print(f"run {number + 1}: {tool.name} synced in {seconds:.1f} s", flush=True)
    report(runs)


if __name__ == "__main__":
    main()
