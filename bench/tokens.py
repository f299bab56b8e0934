"""Counts the tokens that an agent reads before a right file is in view: Pensieve against ripgrep.

    python bench/tokens.py BENCHMARK CORPORA [--models granite] [--keep DIR]

The folders are those of `quality.py`. Each corpus is a git repo, and both tools search all of it.
"""

import argparse
import json
import math
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import tee
from statistics import mean, median

from grepping import Search, searches
from tokenizers import Tokenizer

from daemon import Sandbox, sandbox
from quality import STYLES, Case, add_arguments, chosen_cases

LIMITS = (8, 25, 100)
"""The hits that an agent asks for, as each reply fails it. The first is the tool's default."""
BUDGETS = (100, 500, 2000)
_HEADING = re.compile(r"\AIn .*:\n")

Count = Callable[[str], int]


@dataclass(frozen=True)
class Reading:
    is_found: bool
    tokens: int
    """Of every reply up to the one that shows a right file. An agent is sent each one whole."""
    replies: int
    is_first: bool = False
    """No other file was named before it."""


def read(replies: Iterable[str], targets: Collection[str], count: Count) -> Reading:
    its_line = re.compile(rf"(?:{'|'.join(map(re.escape, targets))})(?:$|:\d|  )")
    tokens = number = 0
    for number, reply in enumerate(replies, 1):
        tokens += count(reply)
        lines = _HEADING.sub("", reply).split("\n")
        if any(map(its_line.match, lines)):
            return Reading(True, tokens, number, number == 1 and bool(its_line.match(lines[0])))
    return Reading(False, tokens, number)


def pensieve_replies(box: Sandbox, case: Case) -> Iterator[str]:
    last = None
    for limit in LIMITS:
        reply = box.call_tool(case.root, "search", query=case.query, limit=limit)
        if reply == last:
            return
        yield (last := reply)


def cells(readings: list[Reading]) -> list[str]:
    """A miss is dearer than any find in the median, and costs what was read in the mean."""
    costs = [each.tokens if each.is_found else math.inf for each in readings]
    return [
        "a miss" if math.isinf(median(costs)) else f"{median(costs):,.0f}",
        f"{mean(each.tokens for each in readings):,.0f}",
        f"{mean(each.replies for each in readings):.1f}",
        f"{mean(each.is_first for each in readings):.0%}",
        *(f"{mean(cost <= budget for cost in costs):.0%}" for budget in BUDGETS),
        f"{mean(each.is_found for each in readings):.0%}",
    ]


def print_table(cases: list[Case], readings: dict[str, list[Reading]]) -> None:
    titles = ["Queries", "Tool", "Median", "Mean", "Replies", "First"]
    titles += [*(f"In {budget:,}" for budget in BUDGETS), "Found"]
    print(f"| {' | '.join(titles)} |\n{'|---' * len(titles)}|")
    styles = [case.style for case in cases]
    for style in [*filter(styles.__contains__, STYLES), *sorted({*styles} - {*STYLES}), "all"]:
        chosen = [at for at, each in enumerate(styles) if style in ("all", each)]
        title = f"{style} ({len(chosen)})"
        for label, each in readings.items():
            print(f"| {title} | {label} | {' | '.join(cells([each[at] for at in chosen]))} |")
            title = ""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_arguments(parser)
    parser.add_argument("--tokenizer", default="openai-community/gpt2", help="at Hugging Face")
    arguments = parser.parse_args()
    cases, tokenizer = chosen_cases(arguments), Tokenizer.from_pretrained(arguments.tokenizer)
    tokenizer.no_truncation()

    def count(text: str) -> int:
        return len(tokenizer.encode(text, add_special_tokens=False).ids)

    def read_all(replies: Callable[[Case], Iterable[str]]) -> list[Reading]:
        return [read(replies(case), case.targets, count) for case in cases]

    readings: dict[str, list[Reading]] = {"`rg -l`": [], "`rg -n`": []}
    for case in cases:
        shown = (Search.paths, Search.lines)
        made = tee(searches(case.query, case.root, LIMITS))
        for each, show, those in zip(readings.values(), shown, made, strict=True):
            each.append(read(map(show, those), case.targets, count))
    with sandbox(arguments.keep) as box:
        box.run("settings", "set", "search_by_meaning", "off")
        for root in dict.fromkeys(case.root for case in cases):
            box.run("repo", "index", str(root))
        box.run("sync")
        readings["Pensieve, words"] = read_all(lambda case: pensieve_replies(box, case))
        for model in arguments.models:
            box.run("models", "use", model)
            box.run("sync", "--vectors")
            readings[f"Pensieve, {model}"] = read_all(lambda case: pensieve_replies(box, case))
        tools = box.ask_mcp(cases[0].root, "tools/list")["tools"]
    print_table(cases, readings)
    listed = json.dumps(
        [t for t in tools if not t["name"].startswith("setup_")], separators=(",", ":")
    )
    print(f"\nThe list of default tools: {len(listed):,} bytes, {count(listed):,} tokens.")


if __name__ == "__main__":
    main()
