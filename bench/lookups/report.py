"""Tables of outcomes, and of where search alone ranks each answer."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from statistics import mean, stdev

from .records import STYLES, Outcome, Task

_MEASURES = {
    "Tool calls": ("calls", "{:.2f}"),
    "Tokens": ("tokens", "{:,.0f}"),
    "Time": ("seconds", "{:.1f} s"),
    "Cost": ("cost", "${:.4f}"),
}
_FEWEST_FOR_A_MARGIN = 10

_Round = dict[str, Outcome]
"""One task, done once in each arm."""


def _table(rows: Iterable[Sequence[str]]) -> str:
    head, *body = rows
    return "\n".join(f"| {' | '.join(row)} |" for row in (head, ["---"] * len(head), *body))


def comparison(tasks: Sequence[Task], outcomes: Iterable[Outcome], arms: Sequence[str]) -> str:
    """Leave out a round that lacks an arm, so that every column is about the same tasks."""
    styles = {task.id: task.style for task in tasks}
    started: dict[tuple[str, int], _Round] = defaultdict(dict)
    for each in outcomes:
        if each.task in styles and each.arm in arms:
            started[each.task, each.repeat][each.arm] = each
    rounds = [each for each in started.values() if len(each) == len(arms)]
    if not rounds:
        return "No task has been done in every arm."

    def share(title: str, fact: str, among: list[_Round]) -> list[str]:
        counts = (sum(bool(getattr(each[arm], fact)) for each in among) for arm in arms)
        return [title, *(f"{n} / {len(among)} ({n / len(among):.0%})" for n in counts)]

    def rows() -> Iterator[list[str]]:
        yield ["", *arms]
        yield share("Solved", "solved", rounds)
        for style in STYLES:
            if some := [each for each in rounds if styles[each[arms[0]].task] == style]:
                yield share(f"Solved, {style}", "solved", some)
        for title, (fact, form) in _MEASURES.items():
            known = [r for r in rounds if all(getattr(o, fact) is not None for o in r.values())]
            if known:
                yield [title, *(_measure(known, arm, arms[0], fact, form) for arm in arms)]
        yield share("Called Pensieve", "pensieve_calls", rounds)
        yield share("Timed out", "timed_out", rounds)

    return _table(rows())


def _measure(rounds: list[_Round], arm: str, base: str, fact: str, form: str) -> str:
    """The mean, its change from the first arm, and a 95% margin for which repeats count once."""
    ours, theirs = (mean(getattr(each[name], fact) for each in rounds) for name in (arm, base))
    if arm == base or not theirs:
        return form.format(ours)
    by_task = defaultdict(list)
    for each in rounds:
        by_task[each[arm].task].append(getattr(each[arm], fact) - getattr(each[base], fact))
    gaps, margin = list(map(mean, by_task.values())), ""
    if len(gaps) >= _FEWEST_FOR_A_MARGIN:
        margin = f" ± {2 * stdev(gaps) / len(gaps) ** 0.5 / theirs:.0%}"
    return f"{form.format(ours)} ({ours / theirs - 1:+.0%}{margin})"


def rankings(found: dict[str, list[tuple[Task, list[str]]]]) -> str:
    """For each tool, the share of a style's answers that came first, and in the top ten."""

    def cell(results: list[tuple[Task, list[str]]], style: str) -> str:
        pairs = [(task.answer, paths) for task, paths in results if task.style == style]
        first, ten = (mean(answer in paths[:n] for answer, paths in pairs) for n in (1, 10))
        return f"{first:.0%} ({ten:.0%})"

    styles = [task.style for task, _ in next(iter(found.values()))]
    return _table(
        [
            ["First (top ten)", *found],
            *(
                [f"{style}, {styles.count(style)}", *(cell(each, style) for each in found.values())]
                for style in STYLES
                if style in styles
            ),
        ]
    )
