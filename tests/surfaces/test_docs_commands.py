"""Each line of the manual's shell blocks is parsed, and is run unless `NOT_RUN` says why not."""

import re
import shlex
import subprocess
from fnmatch import fnmatchcase

import pytest

from pensieve.cli.parser import parse

import sample_reader
from rig import programs, sandbox
from shell_blocks import lines
from support import ROOT, need

NOT_RUN = {
    "needs an account": [
        "pensieve connections login *",
        "pensieve connections on github",
        "pensieve connections add jira *",
        "pensieve connections tools jira",
        "claude -p *",
        "pensieve work use cli claude",
        "pensieve work run*",
    ],
    "needs a download": [
        "pensieve sync --vectors",
        "pensieve similar *",
        "pip install *",
        "pensieve setup recommended images audio",
        "pensieve work use builtin",
        "PYTHONPATH=tests .venv/bin/python -m rig *",
    ],
    "needs a bucket, PostgreSQL, a cluster or a model server": [
        "*s3://*",
        "aws *",
        "*kubectl *",
        "pensieve evidence trust add pods *",
        "pensieve evidence trust remove pods",
        "pensieve work use server *",
    ],
    "needs Docker": ["docker compose *"],
    "needs the system's service manager": ["pensieve service install*"],
    "needs a release in a conforming store, as in test_verify_releases.py": [
        "*v1.4.0*",
        "* evidence.jsonl*",
    ],
    "needs a person in a browser": ["pensieve setup --server https://pensieve.example.com"],
    "has a placeholder": ["pensieve lost 5b0e91c4 *", "*_…*", "*:…*", "*ADDRESS-OF-*"],
    "is run by a test of its own, and is slow": ["sh install.sh", "pensieve evidence demo"],
    "is the README's first command": ["pensieve demo"],
    "is a benchmark, which takes minutes": ["*bench/*.py*"],
}
FAILING = {
    "pensieve verify *": "intact, not conforming",
    "pensieve evidence rotate *": "signs nothing",
    "pensieve evidence dispose *": "have not expired",
}
"""Each exits 1 here, where evidence is in a folder and is new, and must say this."""
BEFORE = {
    "pensieve evidence list --repository *": "pensieve wrap --run first -- true",
    "pensieve tools add dog-api *": "pensieve tools remove weather",
    "pensieve stop --data ~/team": 'cp -r "$HOME/.pensieve" ~/team; rm -f ~/team/daemon.json',
    "claude mcp add --scope user *": "pensieve integrate claude --remove",
    "pi mcp add *": "pensieve integrate pi --remove",
    "pensieve memory import *": "pensieve memory disconnect",
}
"""What a reader would have by then, or would have undone."""


def first_fitting(table, text, default=None):
    return next((table[each] for each in table if fnmatchcase(text, each)), default)


def is_run(text):
    return not any(fnmatchcase(text, each) for group in NOT_RUN.values() for each in group)


def test_each_exception_is_still_of_use():
    patterns = [*(each for group in NOT_RUN.values() for each in group), *FAILING, *BEFORE]
    texts = [line.text for line in lines()]
    assert [each for each in patterns if not any(fnmatchcase(t, each) for t in texts)] == []


def test_each_line_is_valid_shell():
    script = "\n".join(line.text for line in lines())
    done = subprocess.run(["bash", "-n"], input=script, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize("text", sorted({line.text for line in lines() if not is_run(line.text)}))
def test_a_line_that_is_not_run_has_arguments_that_exist(text):
    program, *words = shlex.split(re.sub(r" [<>|] .*|[\[\]]", "", text))
    if program == "pensieve":
        assert parse(words).run
    elif script := re.search(r"bench/\S+\.py", text):
        source = "".join(each.read_text() for each in ROOT.glob("bench/**/*.py"))
        assert (ROOT / script[0]).exists()
        assert [each for each in words if each[:2] == "--" and f'"{each}"' not in source] == []
    else:
        assert program not in ("./run", "./check")


@pytest.mark.slow
def test_the_other_lines_do_what_the_manual_says(tmp_path):
    for program in ("unshare", "make", "curl", "openssl", programs.program("claude-code")):
        need(str(program))
    chosen, scripts, variables = [], [], {}
    for line in lines():
        # A variable lasts to the end of its block.
        earlier = variables.setdefault(line[:2], [])
        if not is_run(line.text):
            continue
        if re.match(r"(export )?\w+=", line.text):
            earlier.append(line.text)
            continue
        chosen.append(line)
        scripts.append(
            "\n".join([*earlier, first_fitting(BEFORE, line.text, ""), line.text]).strip()
        )
    outcomes = sandbox.call(sample_reader.follow, tmp_path, scripts, seconds=850)
    wrong = []
    for line, (status, output) in zip(chosen, outcomes, strict=True):
        expected = first_fitting(FAILING, line.text)
        if status != bool(expected) or (expected or "") not in output:
            wrong.append(f"{line.page}: {line.text}\n    exit {status}: {output[-400:]}")
    assert not wrong, "\n".join(wrong)
