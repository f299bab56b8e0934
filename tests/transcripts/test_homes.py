"""The generator of home folders: it repeats itself, and its facts are true."""

import json
import re
import subprocess
from collections import Counter
from dataclasses import asdict
from pathlib import Path

import pytest

from pensieve.sources.transcripts.offline import read_home

from homes import MIX, generate
from homes.writers.base import dashed
from homes.writers.claude_bookkeeping import SHARES


@pytest.fixture(scope="module")
def generated(tmp_path_factory):
    home = tmp_path_factory.mktemp("generated").resolve()
    return home, generate(home, 120, seed=3, scale=0.6)


def git(folder, *arguments):
    return subprocess.check_output(["git", *arguments], cwd=folder, text=True)


def contents(home, seed):
    """Leaves out the home's own path in its three spellings, and git's notes of inodes."""
    generate(home, 40, seed, scale=0.3, mix=dict.fromkeys(MIX, 1))
    spellings = (str(home), dashed(home), str(home).replace("/", "-"))
    own_path = re.compile("|".join([*map(re.escape, spellings), r'"projectHash":"\w+"']))
    files = (path for path in home.rglob("*") if path.is_file() and ".git" not in path.parts)
    found = {own_path.sub("", str(path)): own_path.sub("", path.read_text()) for path in files}
    return found | {repo.name: git(repo, "rev-parse", "HEAD") for repo in home.glob("code/*")}


def test_the_same_seed_gives_the_same_bytes(tmp_path):
    first = contents(tmp_path / "a", seed=1)
    assert first == contents(tmp_path / "a-much-longer-name", seed=1)
    assert first != contents(tmp_path / "b", seed=2)


def test_reading_the_home_gives_the_generators_facts(generated):
    home, written = generated
    read = {session.path: session for session in read_home(home)}
    assert len(written) == 120
    assert read.keys() == {each.path for each in written}
    for each in written:
        session = read[each.path]
        head, facts = session.head, session.facts
        assert (head.malformed, head.unknown) == (0, {})
        assert (session.agent, head.id, head.cwd) == (each.agent, each.id, each.cwd)
        assert (session.parent, session.relation) == (each.parent, each.relation)
        same = "prompts task_prompt last_words files_edited commands open_todos mcp_calls"
        for name in (*same.split(), "compactions"):
            assert getattr(facts, name) == getattr(each, name), (each.agent, name)
        assert [run.exit for run in facts.runs] == each.exits
        assert asdict(facts.tokens) == asdict(each.tokens)
        commits = [(commit.sha[:7], commit.subject) for commit in each.commits]
        assert [(commit.sha, commit.subject) for commit in facts.commits] == commits


def test_a_home_has_every_kind_of_session(generated):
    home, written = generated
    assert {each.agent for each in written} == set(MIX)
    assert {each.relation for each in written} == {None, "fork", "subagent"}
    assert len({each.subject for each in written}) == len(written)
    assert list(home.glob(".claude/projects/*/memory/MEMORY.md"))
    listed = json.loads((home / "facts.json").read_bytes())
    assert [each["id"] for each in listed] == [each.id for each in written]


def test_commits_are_in_history_where_the_facts_say_so(generated):
    _, written = generated
    logs = {cwd: git(cwd, "log", "--format=%H %s") for cwd in {each.cwd for each in written}}
    commits = [(commit, logs[each.cwd]) for each in written for commit in each.commits]
    assert {commit.is_in_history for commit, _ in commits} == {True, False}
    for commit, log in commits:
        assert (f"{commit.sha} {commit.subject}\n" in log) == commit.is_in_history


def test_claude_codes_records_have_the_recorded_mix(generated):
    sizes = Counter()
    for each in generated[1]:
        if each.agent == "claude-code":
            for line in Path(each.path).read_bytes().splitlines():
                sizes[json.loads(line)["type"]] += len(line)
    shares = {kind: 100 * sizes[kind] / sizes.total() for kind in SHARES}
    assert shares == pytest.approx(SHARES, abs=3)


def test_a_folder_in_use_is_left_alone(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(FileExistsError):
        generate(tmp_path, 1, seed=1)
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]
