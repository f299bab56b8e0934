"""The invariants of `parsers.py`, on seeded texts and on those that once broke them."""

import json
import random

import pytest
from parsers import TARGETS
from vocabulary import COMMON

from pensieve.core.redaction.redactor import Redactor
from pensieve.sources.transcripts.events import Commit
from pensieve.sources.transcripts.formats.codex_scripts import tool_calls
from pensieve.sources.transcripts.shell import ran
from pensieve.threads.shell.writes import edits_by

NEEDS_A_STORE = ("search", "filters")


def some_text(target, chance):
    """The parser's own words, alone or put into a seed."""
    count = chance.choice([0, 1, 2, 4, 12])
    words = "".join(chance.choice(chance.choice([target.words, COMMON])) for _ in range(count))
    seed = chance.choice(target.seeds) * (chance.random() < 0.8)
    start = chance.choice([chance.randint(0, len(seed)), len(seed)])
    return seed[:start] + words + seed[start + chance.choice([0, 0, 1, 8]) :]


@pytest.mark.parametrize(
    "name",
    [pytest.param(each, marks=[pytest.mark.slow] * (each in NEEDS_A_STORE)) for each in TARGETS],
)
def test_the_invariants_hold(name):
    target, chance = TARGETS[name](), random.Random(name)
    with target.setting() as setting:
        for _ in range(200):
            text = some_text(target, chance)
            try:
                target.check(text, setting)
            except Exception as error:
                error.add_note(f"The text was {text!a}")
                raise


def edited(command):
    return [
        (each.path, each.new) for each in edits_by(f"echo a > b\n{command}", "/repo", 0, "", {})
    ]


# Each of these would take hours, or all the memory, if it took more than linear time.
@pytest.mark.parametrize(
    "command",
    [
        "a=xx;" + "a=$a$a;" * 100,
        "echo x" + " | cat - -" * 100,
        "( " * 100 + "echo x" + " )" * 100,
        "echo " + "${" * 500_000,
        'echo "' + "$(cat <<E " * 100_000,
        "git apply <<E\n--- " + "a" * 1_000_000,
        "sed -i 's/" + "[" * 1_000_000 + "/x/' /dev/null",
        'python -c \'a = ""\n' + "a = [a, a]\n" * 100 + "open(a).write(a)'",
    ],
    ids=lambda command: command[:20],
)
def test_a_command_that_multiplies_itself_is_read_to_its_end(command):
    assert edited(command) == [("/repo/b", "a\n")]


@pytest.mark.parametrize("filler", ["\n", "a=1\n", ";git --a"])
def test_a_commit_is_found_after_a_long_document(filler):
    _, *commits = ran("", f"{filler * 50_000}\ngit commit -qm Done", 0, "")
    assert commits == [Commit("", "Done")]


def test_a_script_that_multiplies_itself_gives_its_first_call():
    calls = list(tool_calls("tools.first('x');" + "const a = [a, a]; tools.next(a);" * 100))
    assert json.loads(json.dumps(calls))[0] == ["first", "x"]


@pytest.mark.parametrize("secret", ["hunter22x", "aB3x" * 600], ids=["short", "long"])
@pytest.mark.parametrize("at", [0, 470, 2000])
def test_a_secret_is_found_within_a_long_harmless_value(secret, at):
    text = f"token=({'~' * at}?password={{}}&{'pwd=$a(' * 300}"
    assert Redactor().text(text.format(secret)) == text.format("[REDACTED:password]")
