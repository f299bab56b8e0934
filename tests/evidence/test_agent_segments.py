"""Which commits an agent is credited with. Git is real, and so are the spool and the store."""

import pytest

from agent_support import Agent, bodies, derived, gaps, sealed
from support import git, make_repo, write

slow = pytest.mark.slow


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return tmp_path_factory.mktemp("data")


@pytest.fixture
def agent(data, tmp_path, monkeypatch):
    repo = make_repo(tmp_path.resolve() / "shop", {"base": "1\n"}, "2020-01-01T00:00:00Z")
    git(repo, "remote", "add", "origin", "git@github.com:acme/shop.git")
    return Agent(data, repo, monkeypatch).start()


def _add(name, text=None):
    return f"echo {text or name} > {name} && git add {name} && git commit -qm {name}"


def _shas(agent, *names):
    return git(agent.cwd, "rev-parse", *names).split()


def _theirs(agent, *names):
    """A person's branch `theirs`, made a while ago."""
    commands = ("git switch -qc theirs", *map(_add, names), "git switch -q main")
    when = "export GIT_{AUTHOR,COMMITTER}_DATE=2021-01-01T00:00:00Z"
    assert agent.shell(" && ".join([when, *commands])).returncode == 0
    return git(agent.cwd, "rev-list", "--reverse", "main..theirs").split()


def test_each_commit_of_a_call_seals_a_segment_however_late_the_courier(agent):
    agent.run(f"{_add('a')} && {_add('b')}")
    agent.run(f"{_add('c')}; exit 1")
    made = _shas(agent, "HEAD~2", "HEAD~", "HEAD")
    agent.end().shell(f"{_add('d')}; git reflog expire --expire=all --all")
    records = agent.records()
    assert sealed(records) == made
    assert [each.kind for each in records] == [
        *("session", "tool-call", "patch", "commit-evidence", "patch", "commit-evidence"),
        *("tool-call", "patch", "commit-evidence", "transcript", "commit-evidence", "session"),
    ]
    assert [each["first"] for each in bodies(records, "commit-evidence")] == [0, 4, 6, 9]
    assert b"\n+b\n" in records[4].payload
    assert {each.record["repository"] for each in records} == {"github.com/acme/shop"}
    assert records[-1].body["status"] == "sealed"


def test_moving_head_and_a_persons_commits_seal_nothing(agent):
    _theirs(agent, "t", "u")
    agent.run("git checkout -q theirs; git checkout -q main; git reset --hard theirs~")
    agent.run("git pull . theirs; git reset --hard HEAD~; git merge theirs; git stash")
    agent.shell(_add("between"))
    for tool, given in (("Read", {}), ("Bash", {"command": "sleep 60; pytest -q | tail"})):
        call = agent.begin(tool, **given)
        agent.shell(_add(f"during-{tool}"))
        agent.event("PostToolUse", **call, tool_response={})
    agent.run(f"git commit --dry-run; echo '[main {_shas(agent, 'theirs')[0][:7]}] t'")
    records = agent.end().records()
    assert (sealed(records), derived(records), gaps(records)) == ([], [], [])


def test_a_commit_made_while_the_agent_waits_for_leave_is_not_its_own(agent, monkeypatch):
    monkeypatch.setattr("pensieve.evidence.harness.calls._SLACK_SECONDS", -60)
    call = agent.begin("Bash", command="./deploy.sh")
    agent.event("PermissionRequest", tool_name="Bash", tool_input=call["tool_input"])
    agent.shell(_add("theirs"))
    agent.event("PostToolUse", **call, tool_response={}, duration_ms=5)
    write(agent.cwd, {"release.sh": _add("ours")})
    agent.run("sh release.sh")
    assert sealed(agent.records()) == _shas(agent, "HEAD")


@slow
def test_commits_in_other_repos_and_worktrees(agent):
    other = make_repo(agent.cwd.parent / "other repo", {"x": "1\n"})
    git(other, "remote", "add", "origin", "https://github.com/acme/other")
    show = "git rev-parse HEAD"
    made = [
        agent.run(f"cd '../other repo' && {_add('a')} && {show}"),
        agent.run(f'D=\'{other}\'; git -C "$D" commit -qm e --allow-empty; git -C "$D" {show[4:]}'),
        agent.run(f"git worktree add -q ../tree && cd ../tree && {_add('b')} && {show}"),
        agent.run(f"mkdir ~/new && cd ~/new && git init -q && {_add('first')} && {show}"),
        agent.run(
            f"git worktree add -q ../gone; (cd ../gone; {_add('c').replace('-qm', '-m')}); "
            "git worktree remove ../gone; git rev-parse gone"
        ).split()[-1],
    ]
    agent.run("git clone -q '../other repo' ../copy && cd ../copy && git status")
    git(agent.cwd, "worktree", "remove", "../tree")
    records = agent.records()
    assert sealed(records) == made
    seals = [each for each in records if each.kind == "commit-evidence"]
    names = [(each.record["repository"] or "").rpartition("/")[2] for each in seals]
    assert names == ["other", "other", "shop", "", "shop"]
    assert seals[3].body["commit"]["parents"] == []


def test_an_amend_and_a_soft_reset_name_what_they_replace(agent):
    agent.run(f"{_add('a')} && echo more >> a && git commit -qa --amend --no-edit && {_add('b')}")
    first, amended, second = _shas(agent, "HEAD@{2}", "HEAD@{1}", "HEAD")
    agent.run("git reset --soft HEAD~2")
    agent.run("git commit -qm both")
    (both,) = _shas(agent, "HEAD")
    agent.run(f"git reset -q --hard HEAD~ && {_add('afresh')}")
    records = agent.records()
    assert sealed(records) == [first, amended, second, both, *_shas(agent, "HEAD")]
    assert derived(records) == [
        (amended, "amended-from", first),
        (both, "squashed-from", amended, second),
    ]


@slow
@pytest.mark.parametrize(
    "command", ["git rebase main theirs", "git switch theirs && git pull --rebase . main"]
)
def test_a_rebase_claims_only_the_runs_own_commits_even_after_a_resume(agent, command):
    (theirs,) = _theirs(agent, "t")
    agent.run(f"git switch -q theirs && {_add('a')} && git switch -q main")
    (own,) = _shas(agent, "theirs")
    agent.end().shell(_add("upstream"))
    agent.start("resume").run(command)
    records, (their_copy, own_copy) = agent.records(), _shas(agent, "HEAD~", "HEAD")
    assert sealed(records) == [own, own_copy]
    assert derived(records) == [
        (their_copy, "rebased-from", theirs),
        (own_copy, "rebased-from", own),
    ]


@slow
def test_an_edit_in_the_middle_of_a_rebase_is_an_amend(agent):
    (theirs,) = _theirs(agent, "t")
    agent.run("GIT_SEQUENCE_EDITOR='sed -i.bak s/^pick/edit/' git rebase -i main theirs")
    agent.run("echo more >> t && git add t && git rebase --continue")
    records, (edited,) = agent.records(), _shas(agent, "HEAD")
    assert (sealed(records), derived(records)) == ([edited], [(edited, "amended-from", theirs)])


@slow
def test_a_fixup_folds_its_sources_into_one(agent):
    agent.run(f"{_add('a')} && {_add('b')} && echo 2 >> a && git commit -qa --fixup HEAD~")
    a, b, fixup = _shas(agent, "HEAD~2", "HEAD~", "HEAD")
    agent.run("GIT_SEQUENCE_EDITOR=: git rebase -i --autosquash HEAD~3")
    records, (folded, moved) = agent.records(), _shas(agent, "HEAD~", "HEAD")
    assert sealed(records) == [a, b, fixup, folded, moved]
    assert derived(records) == [(folded, "squashed-from", a, fixup), (moved, "rebased-from", b)]


@slow
@pytest.mark.parametrize(
    "command",
    [
        "git cherry-pick main..theirs && git branch -D theirs",
        "for each in $(git rev-list --reverse main..theirs); do git cherry-pick $each; done",
        "git cherry-pick -n theirs~ && git commit -m x && git cherry-pick -x theirs",
    ],
)
def test_to_cherry_pick_anothers_commit_is_not_to_claim_it(agent, command):
    first, second = _theirs(agent, "t", "u")
    agent.run(command)
    records, copies = agent.records(), _shas(agent, "HEAD~", "HEAD")
    assert sealed(records) == []
    assert derived(records) == [
        (copies[0], "cherry-picked-from", first),
        (copies[1], "cherry-picked-from", second),
    ]


@slow
def test_rewording_anothers_commit_is_not_claiming_it_and_adding_to_it_names_it(agent):
    (theirs,) = _theirs(agent, "t")
    agent.run("git switch -q theirs && git commit --amend -m reworded")
    agent.run("echo more >> t && git commit -a --amend --no-edit")
    records, (reworded, added) = agent.records(), _shas(agent, "HEAD@{1}", "HEAD")
    assert sealed(records) == [added]
    assert derived(records) == [
        (reworded, "amended-from", theirs),
        (added, "amended-from", reworded),
    ]


@slow
@pytest.mark.parametrize(
    ("begin", "go_on", "relation"),
    [
        ("git switch theirs; git rebase main", "git rebase --continue", "rebased-from"),
        ("git switch theirs; git rebase main", "git commit --no-edit", "rebased-from"),
        ("git cherry-pick theirs", "git cherry-pick --continue", "cherry-picked-from"),
    ],
)
def test_a_resolved_conflict_is_sealed_and_names_its_source(agent, begin, go_on, relation):
    (theirs,) = _theirs(agent, "base")
    agent.shell(_add("base", "upstream"))
    agent.run(begin)
    agent.run(f"echo resolved > base && git add base && {go_on}")
    records, (resolved,) = agent.records(), _shas(agent, "HEAD")
    assert (sealed(records), derived(records)) == ([resolved], [(resolved, relation, theirs)])


@slow
@pytest.mark.parametrize(
    "commands",
    [
        ["git merge --squash theirs && git commit -m all && git branch -D theirs"],
        ["git merge --squash theirs", "git commit -m all"],
    ],
)
def test_a_squash_names_the_commits_that_it_holds(agent, commands):
    theirs = _theirs(agent, "t", "u")
    for command in commands:
        agent.run(command)
    assert derived(agent.records()) == [(*_shas(agent, "HEAD"), "squashed-from", *theirs)]


@slow
@pytest.mark.parametrize(
    ("command", "is_sealed"), [("git merge theirs", True), ("git pull --no-rebase . theirs", False)]
)
def test_a_merge_covers_none_of_its_parents(agent, command, is_sealed):
    _theirs(agent, "t")
    agent.shell(_add("upstream"))
    agent.run(command)
    records, (merge, *parents) = agent.records(), _shas(agent, "HEAD", "HEAD^1", "HEAD^2")
    assert sealed(records) == [merge] * is_sealed
    assert derived(records) == [(merge, "merge-of", *parents)]


@slow
def test_a_reflog_that_is_rewritten_during_the_call(agent):
    agent.run(f"{_add('a')} && git reflog expire --expire=1.day.ago HEAD")
    assert sealed(agent.records()) == _shas(agent, "HEAD")


@slow
def test_what_cannot_be_seen_or_read_is_a_gap(agent):
    agent.shell("git config core.logAllRefUpdates false; rm -r .git/logs")
    agent.run(_add("loud").replace("-qm", "-m"))
    assert (sealed(records := agent.records()), gaps(records)) == (_shas(agent, "HEAD"), [])
    agent.run(_add("quiet"))
    agent.run(f"git init -q ../brief && cd ../brief && {_add('a')}")
    agent.shell("rm -rf ../brief")
    records = agent.end().records()
    assert gaps(records) == ["commit-evidence", "commit-evidence"]
    assert records[-1].body["status"] == "failed-evidence"


def test_a_session_that_only_read_takes_none_of_a_persons_changes(agent):
    write(agent.cwd, {"base": "private\n"})
    agent.begin("Read", file_path="base")
    assert bodies(agent.end().records(), "patch") == []


def test_the_terminal_segment_has_the_work_as_it_was_left(agent):
    new = {"base": "2\n", "new é.txt": "x\ny", "dir/run.sh": "true\n", "empty": ""}
    agent.run("true")
    write(agent.cwd, new | {".git/info/exclude": "*.log\n", "ignored.log": "no"})
    agent.end().shell("git add -A; git stash")
    *_, patch, _, seal, _ = agent.records()
    assert (patch.body["commit"], patch.body["late"], seal.body["commit"]) == (None, False, None)
    assert b"ignored" not in patch.payload
    git(agent.cwd, "apply", write(agent.cwd.parent, {"p": patch.payload}) / "p")
    assert {name: (agent.cwd / name).read_text() for name in new} == new
