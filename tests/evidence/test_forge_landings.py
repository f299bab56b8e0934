"""Landings, and their reconciliation with history."""

import os
import time
from datetime import timedelta

import pytest
from msgspec.structs import replace

from pensieve.core.errors import InvalidRequestError, NotFoundError
from pensieve.evidence.forge import recording
from pensieve.evidence.format.bodies import Landed
from pensieve.evidence.format.records import Kind

from forge_support import LINES, ZERO, Shop, codes, findings, ssh_key
from support import git, need

slow = pytest.mark.slow


@pytest.fixture
def shop(tmp_path, folder_sink):
    """All of `main` has landed."""
    made = Shop(tmp_path / "shop", folder_sink)
    made.start = made.head()
    assert made.land(made.epoch).passes
    return made


def two_sided(shop):
    """Both branches change one file, so that no commit of the topic has the squash's tree."""
    shop.branch()
    sources = shop.agent({"cart.py": f"first\n{LINES}"}), shop.agent()
    shop.on_main()
    moved = shop.agent({"cart.py": f"{LINES}last\n"})
    shop.land(shop.start)
    return sources, moved


def messages(report):
    return " ".join(each.finding.message for each in report.findings)


def test_a_squash_verifies_in_a_clone_that_never_had_the_branch(shop, tmp_path):
    sources, moved = two_sided(shop)
    sha = shop.squash()
    clone = shop.clone(tmp_path / "clone")
    assert not shop.verdict(sha, clone).passes
    assert shop.land(moved).passes
    verdict = shop.verdict(sha, clone)
    assert (verdict.passes, verdict.relation, verdict.sources) == (True, "squashed-from", sources)
    assert sources[1] not in git(clone, "cat-file", "--batch-check", "--batch-all-objects")
    [landed] = shop.landings()[-1].landing.commits
    assert (landed.attribution, landed.evidence) == ("forge-generated", verdict.evidence)


@slow
@pytest.mark.parametrize("method", ["squash", "rebase"])
def test_a_persons_commits_outlive_the_loss_of_their_signatures(shop, tmp_path, method):
    need("ssh-keygen")
    shop.floor += f'[human]\nallowed_signers = ["{ssh_key(key := tmp_path / "key")}"]\n'
    shop.branch(), shop.signed(key, {"cart.py": f"first\n{LINES}"}), shop.agent()
    shop.on_main(), (moved := shop.agent({"cart.py": f"{LINES}last\n"})), shop.land(shop.start)
    if method == "squash":
        shop.git("checkout", "-q", "topic"), shop.git("merge", "-m", "Update branch", "main")
        shop.signed(key), shop.squash()
    else:
        shop.git("cherry-pick", "main..topic")
    assert shop.land(moved).passes
    with shop.auditor(shop.clone(tmp_path / "clone")) as auditor:
        said = [each.attribution for each in auditor.range(moved, "main").commits]
    assert said == (["forge-generated"] if method == "squash" else ["human", "run"])


@slow
def test_what_a_draft_held_is_not_kept_for_ever(shop, tmp_path):
    secret = "ghp_" + "k3J9sLq0Zx7Vb2Nm5Tg8Yh1Wd4Rf6Cp0Ae9U"
    shop.branch(), shop.agent({"key.txt": secret})
    shop.agent({"key.txt": "none", "cart.py": f"first\n{LINES}"})
    blob = shop.head("topic~:key.txt")
    shop.on_main(), (moved := shop.agent({"cart.py": f"{LINES}last\n"})), shop.land(shop.start)
    sha = shop.squash()
    assert shop.land(moved).coverage.notes == ()
    with shop.auditor(shop.clone(tmp_path / "clone")) as auditor:
        assert auditor.commit(sha).passes
        assert not auditor.repository.bench.sizes([blob])
    shop.branch(), shop.agent(), shop.record(shop.commit(message=f"Use {secret}"))
    shop.squash()
    assert "seem to hold a secret" in shop.land(sha).coverage.notes[0]


@slow
def test_pending_is_resolved_by_appending(shop):
    late = shop.commit()
    report = shop.land(shop.start)
    assert (report.passes, list(report.pending), findings(report)) == (False, [late], [])
    assert shop.reconcile().landings == ()
    first = shop.landings()[-1]
    shop.record(late)
    assert (report := shop.reconcile()).passes
    second = shop.landings()[-1]
    assert (second.attempt, second.landing.commits[0].attribution) == (2, "run")
    with shop.auditor() as auditor:
        [successor] = auditor.examiner.find([f"supersedes:{first.digest}"])
    assert (successor.digest,) == report.landings


@slow
def test_pending_runs_out_and_is_found_once(shop):
    bare = shop.commit()
    shop.land(shop.start)
    shop.later = timedelta(hours=2)
    assert findings(shop.reconcile()) == ["unattested-commit"]
    again = shop.reconcile()
    assert (findings(again), again.landings, again.passes) == ([], (), False)
    assert shop.landings()[-1].landing.commits == (Landed(sha=bare, attribution="unattested"),)
    shop.later = timedelta()
    shop.break_glass(bare)
    assert shop.reconcile().passes
    # It has run out by now, and stands for what landed in its time.
    shop.later = timedelta(days=3)
    assert shop.verdict(bare).rule == "break-glass"


@slow
def test_a_tree_delta_is_charged_to_the_updater(shop):
    _, moved = two_sided(shop)
    shop.squash(files={"extra.py": "1"})
    report = shop.land(moved, sources=["topic"])
    assert (findings(report), report.pending) == (["tree-delta"], {})
    assert "charged to merger" in messages(report)
    assert shop.landings()[-1].landing.commits[0].tree_delta == ("extra.py",)


@slow
def test_a_landing_is_recorded_once(shop):
    shop.agent()
    assert [len(shop.land(shop.start).landings) for _ in range(2)] == [1, 0]
    with pytest.raises(InvalidRequestError, match="nothing landed"):
        shop.land("main")
    with pytest.raises(NotFoundError, match="has no refs/heads/mian"):
        shop.land(shop.start, ref="mian")


def test_a_rewritten_branch_is_caught_with_its_own_message(shop, tmp_path):
    dropped = shop.agent()
    shop.land(shop.start)
    shop.git("reset", "-q", "--hard", shop.start), shop.agent()
    clone = shop.clone(tmp_path / "clone")
    with shop.auditor(clone) as auditor:
        assert [each.code for each in auditor.history_problems()] == ["rewritten-branch"]
    report = shop.reconcile(clone)
    assert (report.passes, findings(report)) == (False, ["rewritten-branch"])
    assert f"refs/heads/main was rewritten: it was at {dropped[:12]}" in messages(report)
    assert report.findings[0].finding.commits == (dropped,)
    again = shop.reconcile(clone)
    assert (findings(again), len(again.findings), again.landings) == ([], 1, ())
    assert shop.verdict(dropped).passes


@slow
def test_a_forced_push_that_the_gate_saw(shop, tmp_path):
    dropped = shop.agent()
    shop.land(shop.start)
    shop.git("reset", "-q", "--hard", shop.start), (new := shop.agent())
    report = shop.land(dropped, root=shop.clone(tmp_path / "clone"))
    landing = shop.landings()[-1].landing
    assert (findings(report), landing.forced) == (["rewritten-branch"], True)
    assert [each.sha for each in landing.commits] == [new]
    assert findings(shop.reconcile()) == []


@slow
def test_a_break_in_the_chain_is_one_finding_and_is_filled_in(shop):
    skipped = shop.agent()
    shop.agent()
    assert findings(shop.land(skipped)) == ["chain-break"]
    report = shop.reconcile()
    assert [(e.finding.finding, e.is_new) for e in report.findings] == [("chain-break", False)]
    filled = shop.landings()[-1].landing
    assert (filled.before, filled.after, filled.updater) == (shop.start, skipped, "unknown")
    assert shop.reconcile().findings == ()


@slow
def test_a_push_that_no_gate_saw(shop):
    bare = shop.commit()
    waiting = shop.reconcile(grace=timedelta(minutes=15))
    assert (findings(waiting), waiting.landings, waiting.passes) == ([], (), False)
    report = shop.reconcile()
    assert findings(report) == ["missing-landing"]
    assert [each.sha for each in report.coverage.uncovered] == [bare]


@slow
def test_a_branch_from_its_creation_to_its_deletion(shop):
    shop.floor = f'protected = ["release/*"]\n{shop.floor}'
    shop.branch("release/1"), (own := shop.agent())
    assert [each.sha for each in shop.land(ZERO, own, "release/1").coverage.commits] == [own]
    shop.branch("release/2"), shop.agent(), shop.on_main()
    shop.git("branch", "-D", "release/1")
    report = shop.reconcile()
    assert sorted(findings(report)) == ["missing-landing", "ref-deleted"]
    assert f"refs/heads/release/1 was deleted, when it was at {own[:12]}" in messages(report)
    assert shop.landings("refs/heads/release/1")[-1].landing.after == ZERO
    assert findings(shop.land(own, ZERO, "release/1")) == findings(shop.reconcile()) == []


@slow
def test_a_clone_that_is_behind_is_no_rewrite(shop, tmp_path):
    clone = shop.clone(tmp_path / "clone")
    os.utime(clone / ".git/packed-refs", (time.time() - 60,) * 2)
    shop.agent(), shop.land(shop.start)
    report = shop.reconcile(clone)
    assert (report.passes, "since this clone was fetched" in report.coverage.notes[0]) == (
        True,
        True,
    )
    shop.git("reset", "-q", "--hard", shop.start)
    assert findings(shop.reconcile(shop.clone(tmp_path / "fresh"))) == ["rewritten-branch"]


@slow
def test_a_landings_word_is_not_believed(shop):
    shop.branch(), (source := shop.agent()), shop.on_main()
    bare = shop.commit()
    said = Landed(sha=bare, attribution="run", relation="squashed-from", sources=(source,))
    lie = replace(shop.landings()[0].landing, before=shop.start, after=bare, commits=(said,))
    stray = replace(lie, commits=(Landed(sha=source, attribution="run"),))
    with shop.auditor() as auditor:
        for name, body in (("landing-" + "a" * 32, lie), ("landing-" + "b" * 32, stray)):
            shop.writer(auditor).write(name, Kind.LANDING, [body])
    assert not shop.verdict(bare).passes
    assert sorted(findings(shop.reconcile())) == ["false-landing", "tree-delta"]


@slow
def test_a_push_does_not_bring_its_own_rules(shop):
    policy = f'epoch = "{shop.epoch}"\n[human]\nweak_emails = ["*"]\n'
    shop.commit({".pensieve/evidence.toml": policy, "code.py": "1"})
    report = shop.land(shop.start)
    assert (findings(report), codes(report.coverage.uncovered[0])) == (
        ["policy-lowered"],
        ["no-evidence"],
    )


@slow
def test_tightening_does_not_fail_what_has_landed(shop):
    shop.floor += "retention_days = 1000\n"
    report = shop.reconcile()
    assert (report.passes, "earlier policy" in report.coverage.notes[0]) == (True, True)


@slow
def test_a_long_landing_goes_on_in_more_records(shop, monkeypatch):
    monkeypatch.setattr(recording, "_MOST_IN_A_PART", 2)
    shas = [shop.agent() for _ in range(5)]
    submit = shop.sink.submit
    calls = []

    def dies_at_the_second(*arguments):
        calls.append(arguments)
        if len(calls) == 2:
            raise ConnectionError
        return submit(*arguments)

    monkeypatch.setattr(shop.sink, "submit", dies_at_the_second)
    with pytest.raises(ConnectionError):
        shop.land(shop.start)
    assert findings(shop.reconcile()) == ["missing-landing"]
    last = shop.landings()[-1]
    assert ([each.sha for each in last.landing.commits], last.landing.parts) == (shas, 3)


@slow
def test_with_object_lock_and_a_key(tmp_path, locked_sink):
    shop = Shop(tmp_path / "shop", locked_sink)
    shop.floor, shop.keys = "require.retention_days = 90", locked_sink.about().keys
    start = shop.head()
    shop.branch(), shop.agent(), shop.agent(), shop.squash()
    report = shop.land(shop.epoch)
    assert (report.passes, report.coverage.conforming, shop.reconcile().passes) == (True,) * 3
    shop.floor = "require.retention_days = 91"
    assert codes(shop.verdict(start)) == ["short-retention"]
    shop.floor, shop.keys = "", ["ed25519:" + "A" * 43 + "="]
    before, _ = shop.head(), shop.agent()
    report = shop.land(before)
    assert (report.passes, report.landings) == (False, ())
