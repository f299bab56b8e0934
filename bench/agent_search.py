"""Measures whether Pensieve helps your agent to find code in your repo.

    python bench/agent_search.py login --agent claude
    python bench/agent_search.py gen --repo ~/code/app -n 40
    python bench/exact_tasks.py
    python bench/agent_search.py find
    python bench/agent_search.py run --arms grep,full

`gen` and `run` call your agent's model, at your cost. docs/agent-benchmarks.md is the manual.
"""

import argparse
import random
import signal
import sys
import tempfile
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

from lookups import options, report, running
from lookups.agents import HEADLESS
from lookups.describing import describe
from lookups.drawing import Code
from lookups.home import ARMS, AgentError, Home
from lookups.records import STYLES, Outcome, Task, append, load
from lookups.workspace import WORDS_ALONE, claimed, workspace

from pensieve.core.errors import PensieveError
from pensieve.core.settings import Settings

from baselines import ripgrep

_DRAWS_FOR_EACH = 3
"""Bounds the bill when an agent's descriptions are mostly refused."""


@contextmanager
def agent_home(arguments: Namespace) -> Iterator[Home]:
    with claimed(arguments.agent_home.expanduser()) as folder:
        yield Home(HEADLESS[arguments.agent], folder, arguments.model, arguments.timeout)


def chosen_tasks(arguments: Namespace) -> dict[Path, list[Task]]:
    """They are shuffled, so that `--limit` or a run cut short has some of every style."""
    tasks = [each for each in load(arguments.tasks, Task) if each.style in arguments.styles]
    tasks.sort(key=lambda task: random.Random(task.id).random())
    chosen = {}
    for repo in options.repos(arguments):
        own = [task for task in dict.fromkeys(tasks) if task.repo == str(repo)]
        present = [task for task in own if (repo / task.answer).is_file()]
        if gone := len(own) - len(present):
            print(f"{repo.name}: left out {gone} whose file has gone.", file=sys.stderr)
        chosen |= {repo: present[: arguments.limit]} if present else {}
    if not chosen:
        raise SystemExit(f"{arguments.tasks} has no such tasks. `gen` and exact_tasks.py add them.")
    return chosen


def login(arguments: Namespace) -> int:
    with agent_home(arguments) as home:
        return home.log_in()


def gen(arguments: Namespace) -> int:
    with agent_home(arguments) as home, tempfile.TemporaryDirectory() as empty:
        home.equip(ARMS["grep"], "")
        for repo in options.repos(arguments):
            code, tasks = Code(repo, arguments.seed), load(arguments.tasks, Task)
            done = {(t.answer, t.line) for t in tasks if (t.repo, t.style) == (str(repo), "desc")}
            fresh = (each for each in code.functions() if (each.path, each.line) not in done)
            for function in islice(fresh, max(arguments.n - len(done), 0) * _DRAWS_FOR_EACH):
                texts = describe(function, lambda prompt: home.ask(prompt, Path(empty)).reply)
                print(f"{function.name}: {texts.get('desc', '(refused)')}", file=sys.stderr)
                for style in ("query", "desc") if texts else ():
                    append(arguments.tasks, code.task(style, texts[style], function))
                    done.add((function.path, function.line))
                if len(done) >= arguments.n:
                    break
            print(f"{repo.name}: {len(done)} of {arguments.n} functions are described.")
    return 0


def find(arguments: Namespace) -> int:
    found: dict[str, list[tuple[Task, list[str]]]] = {"Pensieve": [], "ripgrep": []}
    for repo, tasks in chosen_tasks(arguments).items():
        with workspace(repo, arguments.keep) as space:
            space.index(arguments.search_model)
            for task in tasks:
                hits = space.box.get("search", q=task.query, path=space.repo)["hits"]
                lists = [hit["path"] for hit in hits], ripgrep(task.query, space.repo)
                for results, paths in zip(found.values(), lists, strict=True):
                    results.append((task, [str(Path(p).relative_to(space.repo)) for p in paths]))
    print(report.rankings(found))
    return 0


def run(arguments: Namespace) -> int:
    chosen, arms = chosen_tasks(arguments), arguments.arms
    results = arguments.results or arguments.tasks.with_suffix(".results.jsonl")
    batch = f"{arguments.agent} ({arguments.model or 'its default model'})"
    batch += f", search model {arguments.search_model}"

    def outcomes() -> list[Outcome]:
        return [each for each in load(results, Outcome) if each.batch == batch]

    def left(repo: Path) -> list[running.Attempt]:
        attempts = running.schedule(chosen[repo], arms, arguments.repeats)
        return running.left_to_do(attempts, outcomes())

    for repo in filter(left, chosen):
        print(f"{repo.name}: {len(left(repo))} runs of {batch} to do.", file=sys.stderr)
        with agent_home(arguments) as home, workspace(repo, arguments.keep) as space:
            if any(ARMS[each.arm].has_server for each in left(repo)):
                space.index(arguments.search_model)
            running.run(left(repo), home, space, batch, results)
    tables = {str(repo): tasks for repo, tasks in chosen.items()}
    if len(chosen) > 1:
        tables["All repos"] = [task for tasks in chosen.values() for task in tasks]
    for title, tasks in tables.items():
        print(f"{title}: {batch}\n\n{report.comparison(tasks, outcomes(), arms)}\n")
    if undone := sum(map(len, map(left, chosen))):
        raise AgentError(f"{undone} runs are not done. The same command tries them again.")
    return 0


def build_parser() -> argparse.ArgumentParser:
    agent, tasks, searching = (argparse.ArgumentParser(add_help=False) for _ in range(3))
    agent.add_argument("--agent", choices=HEADLESS, default="claude")
    agent.add_argument("--model", help="the agent's model")
    agent.add_argument(
        "--agent-home",
        type=Path,
        default=Path("~/.pensieve-bench"),
        metavar="DIR",
        help="holds the agent's sign-in and settings for this benchmark (default: %(default)s)",
    )
    agent.add_argument("--timeout", type=options.positive, default=300, help="seconds for one run")
    options.add_tasks(tasks)
    searching.add_argument("--styles", type=options.some_of(STYLES), default=STYLES)
    searching.add_argument("--limit", type=options.positive, help="the most tasks of each repo")
    searching.add_argument(
        "--search-model",
        default=Settings().search_model,
        help=f"`{WORDS_ALONE}` searches by words alone (default: %(default)s)",
    )
    searching.add_argument("--keep", type=Path, metavar="DIR", help="keep the copy and index here")

    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    commands, added = parser.add_subparsers(required=True, dest="command"), {}
    for action, purpose, parents in (
        (login, "sign the agent in, for this benchmark only", [agent]),
        (gen, "have the agent describe functions", [tasks, agent]),
        (find, "score search alone, with no agent", [tasks, searching]),
        (run, "run the agent with and without Pensieve", [tasks, searching, agent]),
    ):
        added[action] = commands.add_parser(action.__name__, help=purpose, parents=parents)
        added[action].set_defaults(action=action)
    options.add_drawing(added[gen], "functions")
    added[run].add_argument("--arms", type=options.some_of(ARMS), default="grep,full")
    added[run].add_argument("--repeats", type=options.positive, default=1)
    added[run].add_argument("--results", type=Path, metavar="FILE", help="default: by the tasks")
    return parser


def main() -> int:
    arguments = build_parser().parse_args()
    # The agent has a session of its own, so it would outlive us and go on spending.
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    try:
        return int(arguments.action(arguments))
    except AgentError as error:
        hint = f"If it is not signed in, run: agent_search.py login --agent {arguments.agent}"
        raise SystemExit(f"{error}\n{hint}") from None
    except (PensieveError, OSError) as error:
        raise SystemExit(str(error)) from None
    except KeyboardInterrupt:
        raise SystemExit("Stopped. The same command goes on from here.") from None


if __name__ == "__main__":
    sys.exit(main())
