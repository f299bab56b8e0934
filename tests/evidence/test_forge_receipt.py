"""What the reviewer is told."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from pensieve.evidence.forge.activity import Activity, activities, summarise
from pensieve.evidence.forge.receipt import as_markdown, one_line
from pensieve.evidence.forge.results import Coverage, Report, Verdict
from pensieve.evidence.format.bodies import ToolCall
from pensieve.evidence.verify.problems import lacking

from evidence_support import Script
from forge_support import Shop

EDIT = ToolCall(tool="Edit", action="edit")
AFTER, BEFORE = "after-last-edit", "before-last-edit"
PIECES = [
    "`",
    "``",
    "\n",
    "\r",
    "# ",
    "<img src=x>",
    "[a](b)",
    "|",
    "\\",
    " ",
    "*",
    "##[",
    "\u202e",
]


def ran(command, succeeded=True):
    return ToolCall(tool="Bash", action="command", command=command, succeeded=succeeded)


def report_of(*verdicts):
    said = {"repository": None, "policy_digest": "", "epoch": None, "problems": ()}
    return Report(gate="pull-request", coverage=Coverage(commits=verdicts, conforming=True, **said))


@pytest.mark.parametrize(
    ("command", "tests"),
    [
        ("cd api && CI=1 .venv/bin/python -m pytest -q 2>&1 | tail -5", AFTER),
        ("uv run pytest", AFTER),
        ("sh -c 'echo a >> b; python -m pytest -q; git commit -am x'", AFTER),
        ("/bin/bash -eo pipefail -c 'pytest && sed -i s/a/b/ c'", BEFORE),
        ("timeout 60 npm run test:unit", AFTER),
        ("bash -lc 'cargo test --all'", AFTER),
        ("./gradlew :app:test", AFTER),
        ("python manage.py test", AFTER),
        ("./check --slow", AFTER),
        ("sed -i s/a/b/ x.py && go test ./...", AFTER),
        ("pytest > out.txt; cat out.txt", AFTER),
        ("pytest && sed -i.bak s/a/b/ x.py", BEFORE),
        ("pytest; cat > x.py <<'END'\npytest\nEND", BEFORE),
        ("pytest\ncat <<'END' >> x.py\nEND", BEFORE),
        ("pytest; echo done > /dev/null; echo no >&2", AFTER),
        ("echo pytest", "none"),
        ("git commit -m 'Fix it; pytest passes'", "none"),
        ("git commit -m 'Run it; echo a > b; pytest '", "none"),
        ("pip install pytest", "none"),
        ("pytest --collect-only", "none"),
        ("cat tests/test_cart.py", "none"),
        ("./checkout", "none"),
    ],
)
def test_whether_a_command_tests_the_last_edit(command, tests):
    assert summarise([EDIT, ran(command)], ["./check"]).tests == tests


def test_the_order_of_edits_and_tests():
    assert summarise([ran("pytest"), EDIT, ran("git commit")]).tests == BEFORE
    assert summarise([EDIT, ran("pytest", False)]).tests == "failed-after-last-edit"
    assert summarise([ran("pytest", False), EDIT, ran("pytest")]).tests == AFTER


@settings(max_examples=80)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=8).map("".join))
def test_users_text_stays_text(text):
    def shape(text):
        problems = (lacking("no-evidence", text),)
        verdict = Verdict(
            sha="a" * 40,
            subject=text,
            attribution="unattested",
            rule=text or "r",
            problems=problems,
        )
        markdown = as_markdown(report_of(verdict), {verdict.sha: Activity((text,), 1, AFTER, text)})
        tokens = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(markdown)
        return [(each.type, [inner.type for inner in each.children or ()]) for each in tokens]

    assert shape(text) == shape("plain")
    line = one_line(text)
    assert (len(line.splitlines()) <= 1, "##[" in line, "\u202e" in line) == (True, False, False)


def test_a_long_range_has_a_short_receipt_that_names_the_uncovered():
    good = [Verdict(sha=f"{number:040}", attribution="human") for number in range(5000)]
    markdown = as_markdown(report_of(*good, Verdict(sha="f" * 40, attribution="unattested")), {})
    assert ("f" * 12 in markdown, "And 4,901 more" in markdown, len(markdown) < 10_000) == (
        True,
    ) * 3


@pytest.mark.slow
def test_each_commit_has_its_agent_commands_and_tests(tmp_path, folder_sink):
    shop = Shop(tmp_path / "shop", folder_sink)
    shop.branch()
    tested, untested, at_once = (shop.change(shop.commit()) for _ in range(3))
    script = Script().start(install_scope="user").edit("a.py").command("pytest").commit(tested)
    script.command("pytest").edit("a.py").command("git commit -am a; git commit -am b")
    script.commit(untested).commit(at_once).send(folder_sink)
    report = shop.pull_request()
    with shop.auditor() as auditor:
        done = activities(auditor.examiner, report.coverage.commits, auditor.rules)
    assert [each.tests for each in done.values()] == [AFTER, BEFORE, BEFORE]
    markdown = as_markdown(report, done)
    assert "`claude-code 2.1.0 (user scope, advisory) as agent:claude-code@build-7`" in markdown
    assert markdown.count("**No tests ran after the last edit**") == 2
