"""Measures how often the hooks speak, and how often they are right.

    python bench/suggestions.py BENCHMARK CORPORA [--show]

The folders are those of `quality.py`. Its queries are put in sentences such as a person types.
"""

import argparse
import os
import random
import re
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from pensieve.app.application import Application
from pensieve.app.suggestions import Suggestions
from pensieve.app.views import Caller
from pensieve.core.paths import DataFolder
from pensieve.search.definitions import find_definitions
from pensieve.search.items import Item, Standing
from pensieve.search.roles import Role, role_of
from pensieve.sources.files.filetypes import file_type

from quality import Case, load

SENTENCES = (
    *("{}", "{}", "can you look at {}", "I need to change this: {}. Keep the tests passing."),
    "Something is off with {} - please find out why and fix it",
)
# Model-written, and about no particular code.
SMALL_TALK = """yes
go ahead
continue
ok do that
commit this and push
run the tests
run the tests and fix whatever fails
why did that fail?
undo the last change
that's not what I asked for, try again
looks good, open a pull request
what do you think about this approach?
write a commit message for the staged changes
summarise what you did today
can you make it faster
please add comments to the code you just wrote
rebase onto main and resolve the conflicts
bump the version and update the changelog
what is the difference between a process and a thread
explain that again more simply
stop, don't change anything else
use the second option
thanks, that works now
is there anything left to do before we ship?
clean up the debug output and remove unused imports
check the CI logs on GitHub and tell me what broke
draft an email to the team about the outage on Friday
I restarted Docker, try again
make a new branch for this work
review my diff and look for bugs
add a test for that edge case
no, keep the old behaviour
how do I install Python on Windows
format the files and run the linter
show me the git log for the last week
let's plan first, don't write any code yet
rename it to something clearer
it still doesn't work, same error as before
delete the temporary files you created
update the README with the new instructions""".splitlines()
FUNCTIONS = 40
LINES = range(10, 60)

Tally = dict[str, Counter[str]]


def prompts(suggestions: Suggestions, folder: Path, cases: list[Case], tally: Tally) -> None:
    chance, caller = random.Random(1), Caller(path=str(folder))
    for case in cases:
        hits = suggestions.for_prompt(chance.choice(SENTENCES).format(case.query), caller)
        found = {Path(hit.path).relative_to(case.root).as_posix() for hit in hits}
        tally[case.style].update(asked=1, spoke=bool(hits), right=bool(found & case.targets))
    for prompt in SMALL_TALK:
        tally["small talk"].update(asked=1, spoke=bool(suggestions.for_prompt(prompt, caller)))


def functions(folder: Path) -> Iterator[tuple[Path, str, str]]:
    for file in sorted(folder.rglob("*.*")):
        type = file_type(inner := file.relative_to(folder).as_posix())
        is_source = role_of(Item("", type.kind, "", inner, "", 0, type.language)) == Role.SOURCE
        if type.kind == "code" and is_source and file.is_file():
            text = file.read_text(errors="replace")
            for one, following in pairwise(find_definitions(text, type.language)):
                body = text[one.offset : following.offset]
                if one.standing == Standing.FUNCTION and body.count("\n") in LINES:
                    yield file, one.name, body


def reworked(name: str, body: str, chance: random.Random) -> str:
    """Rename a function and its two commonest long words, and drop a fifth of its lines."""
    first, *rest = body.splitlines()
    body = "\n".join([first, *(line for line in rest if chance.random() > 0.2)])
    words = Counter(word for word in re.findall(r"\w{4,}", body) if word not in first.split()[:2])
    new = ("handle_it", "thing", "other")
    for old, word in zip([name, *dict(words.most_common(2))], new, strict=False):
        body = re.sub(rf"\b{re.escape(old)}\b", word, body)
    return body


def edits(suggestions: Suggestions, folder: Path, tally: Tally, *, show: bool) -> None:
    chance, caller, every = random.Random(1), Caller(path=str(folder)), list(functions(folder))
    for file, name, body in chance.sample(every, min(FUNCTIONS, len(every))):
        hits = suggestions.for_edit(str(file), body, caller)
        tally["a function, where it is"].update(asked=1, spoke=bool(hits))
        for hit in hits if show else ():
            print(f"    {file.relative_to(folder)} {name} ~ {hit.title}:{hit.line} {hit.snippet}")
        elsewhere = str(file.with_stem("added"))
        for label, text in (("copied", body), ("reworked", reworked(name, body, chance))):
            paths = [hit.path for hit in suggestions.for_edit(elsewhere, text, caller)]
            tally[f"a function, {label}"].update(
                asked=1, spoke=bool(paths), right=str(file) in paths
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("benchmark", type=Path)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--show", action="store_true", help="list the twins in the corpora")
    arguments = parser.parse_args()
    by_folder: dict[Path, list[Case]] = defaultdict(list)
    for case in load(arguments.benchmark, arguments.corpora):
        by_folder[case.root / case.corpus["subfolder"]].append(case)
    tally: Tally = defaultdict(Counter)
    with tempfile.TemporaryDirectory(prefix="pensieve-bench-") as home:
        os.environ["HOME"] = home
        application = Application(DataFolder(home))
        for folder, cases in by_folder.items():
            application.finder.search("first", Caller(path=str(folder)))
            prompts(application.suggestions, folder, cases, tally)
            edits(application.suggestions, folder, tally, show=arguments.show)
        application.close()
    print("| | Asked | Spoke | With the right file |\n|---|---|---|---|")
    for label, counts in sorted(tally.items()):
        print(f"| {label} | {counts['asked']} | {counts['spoke']} | {counts.get('right', '')} |")


if __name__ == "__main__":
    main()
