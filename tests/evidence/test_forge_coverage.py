"""What covers a commit, and what does not."""

import os
import subprocess
from datetime import timedelta

import pytest
from msgspec.structs import replace

from pensieve.core.errors import GitError, NotFoundError
from pensieve.evidence.forge import remerge
from pensieve.evidence.forge.policy import POLICY_FILE
from pensieve.evidence.forge.repository import open_repository
from pensieve.evidence.format.bodies import Gap

from evidence_support import Script, running_sink, scripted_run
from forge_support import LINES, ON_A_FOLDER, Shop, codes, ssh_key
from support import git, need, write

slow = pytest.mark.slow
GAP = (Gap(missing="tool-call", reason="The hook timed out."),)


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shop")
    with running_sink(folder / "sink") as sink:
        shop = Shop(folder / "shop", sink)
        yield shop, shop.head()


@pytest.fixture
def shop(shared):
    """On a new branch, with `main` put back."""
    shop, start = shared
    shop.floor, shop.later = ON_A_FOLDER, timedelta()
    shop.git("checkout", "-q", "-f", "-B", "main", start)
    shop.branch()
    return shop


@pytest.fixture(params=["in memory", pytest.param("as before git 2.39", marks=slow)])
def merging(request, monkeypatch):
    if request.param != "in memory":
        monkeypatch.setattr(remerge, "_MERGES_IN_MEMORY", (99, 0))


def edited(line, text):
    return {"cart.py": LINES.replace(f"line {line}\n", f"{text}\n")}


def test_one_uncovered_commit_fails_and_is_named(shop):
    first, bare, last = shop.agent(), shop.commit(), shop.agent()
    coverage = shop.pull_request().coverage
    said = [(each.sha, each.attribution, each.relation) for each in coverage.commits]
    assert said == [
        (first, "run", "identical"),
        (bare, "unattested", None),
        (last, "run", "identical"),
    ]
    assert (coverage.passes, codes(coverage.uncovered[0])) == (False, ["no-evidence"])


@slow
def test_a_folder_passes_only_where_the_floor_lets_it(shop):
    shop.agent()
    assert (shop.pull_request().passes, shop.pull_request().coverage.conforming) == (True, False)
    shop.floor = ""
    assert not shop.pull_request().passes


def test_evidence_that_does_not_cover(shop):
    shop.floor += 'managed = true\nretention_days = 60\nidentities = ["agent:claude-code@*"]\n'
    wanted = {}

    def case(code):
        wanted[sha := shop.commit()] = code
        return Script(f"run-{sha}"), shop.change(sha)

    _, change = case("imported")
    shop.record(change.sha, provenance="imported")
    _, change = case("foreign")
    shop.record(change.sha, repository="github.com/acme/other")
    _, change = case("short-retention")
    shop.record(change.sha, payload_retention=timedelta(days=30))
    _, change = case("conflict")
    shop.record(shop.record(change.sha))
    script, change = case("advisory")
    script.start(install_scope="user").commit(change).end().send(shop.sink)
    script, change = case("required-gap")
    script.start().commit(change, GAP).end(GAP).send(shop.sink)
    script, change = case("failed-evidence")
    script.start().commit(change).end(GAP).send(shop.sink)
    script, change = case("wrong-tree")
    script.start().commit(replace(change, tree="1" * 40)).end().send(shop.sink)
    script, change = case("removed-record")
    script.start().edit("a.py").commit(change)
    del script.submissions[1]
    script.send(shop.sink)
    _, change = case("unlisted-identity")
    stranger = script.caller._replace(identity="agent:codex@laptop")
    shop.record(change.sha, caller=stranger)
    # The collector says that nothing is missing, and its records say otherwise.
    script, change = case("required-gap")
    script.start(required=["session", "patch"]).commit(change).end().send(shop.sink)

    found = {each.sha: codes(each) for each in shop.pull_request().coverage.uncovered}
    assert {sha: code for sha, code in wanted.items() if code in found.get(sha, ())} == wanted


@slow
def test_an_open_session_covers_what_it_has_sealed(shop):
    sha = shop.commit()
    script = Script("open").start().commit(shop.change(sha))
    script.send(shop.sink)
    assert shop.pull_request().passes
    shop.floor += "finished = true\n"
    assert codes(shop.verdict(sha)) == ["unsealed"]
    script.end().send(shop.sink)
    assert shop.pull_request().passes


@slow
def test_a_retry_or_an_import_is_no_second_claim(shop):
    change = shop.change(sha := shop.commit())
    Script("retried").start().commit(change, GAP).end(GAP).send(shop.sink)
    scripted_run("retried", change, attempt=2).send(shop.sink)
    shop.record(sha, provenance="imported")
    assert [each.attempt for each in shop.verdict(sha).segments] == [2]


def test_commits_up_to_the_epoch_are_exempt_and_never_covered(shop):
    verdict = shop.verdict(shop.record(shop.epoch))
    assert (verdict.attribution, verdict.rule, verdict.segments) == ("exempt", "pre-epoch", ())
    assert not shop.verdict(shop.commit(None, "--date=2001-01-01T00:00:00Z")).passes


def declare(shop, epoch, others=()):
    return shop.commit({POLICY_FILE: f'epoch = "{epoch}"\r\n', **dict.fromkeys(others, "x")})


@slow
def test_the_hand_made_commit_that_declares_the_first_epoch_is_exempt_once_it_has_landed(shop):
    shop.on_main(), shop.git("reset", "-q", "--hard", shop.epoch), shop.branch()
    sha = declare(shop, shop.epoch)
    assert not shop.pull_request().passes
    shop.on_main(), shop.git("merge", "-q", "--no-ff", "-m", "Adopt", "topic")
    assert not shop.land(shop.epoch).passes, "a landing is judged by the policy before it"
    assert shop.verdict(sha).rule == "pre-epoch"
    assert shop.reconcile().passes
    assert not shop.verdict(shop.commit({POLICY_FILE: f'epoch = "{shop.epoch}"\n#'})).passes


@slow
@pytest.mark.parametrize("how", ["with code", "moved", "removed and declared again"])
def test_no_other_commit_that_declares_an_epoch_is_exempt(shop, how):
    shop.on_main()
    if how == "with code":
        shop.git("reset", "-q", "--hard", shop.epoch)
    elif how != "moved":
        shop.git("rm", "-q", POLICY_FILE), shop.commit()
    assert not shop.verdict(declare(shop, shop.head(), ["cart.py"] * (how == "with code"))).passes


def test_a_rebase_is_matched_by_patch_id_and_never_called_exact(shop):
    source = shop.agent()
    shop.on_main(), shop.commit(), shop.git("checkout", "-q", "topic")
    shop.git("rebase", "-q", "main")
    verdict = shop.verdict("topic")
    assert (verdict.attribution, verdict.relation, verdict.exact) == ("run", "rebased-from", False)
    assert verdict.sources == (source,)
    shop.floor += "exact = true\n"
    assert codes(shop.verdict("topic")) == ["inexact"]


@slow
def test_a_cherry_pick(shop):
    source = shop.agent()
    shop.on_main(), shop.commit(), shop.git("cherry-pick", "-x", source)
    assert shop.verdict("main").relation == "cherry-picked-from"


def test_another_indentation_is_another_program(shop):
    source = shop.agent({"pay.py": "if paid:\n    log()\n    ship()\n"})
    shop.branch("other")
    other = shop.commit({"pay.py": "if paid:\n    log()\nship()\n"})
    assert shop.change(source).patch_id == shop.change(other).patch_id
    shop.claim("rebased-from", other, source)
    assert codes(shop.verdict(other)) == ["unverified-derivation"]


def test_a_squash_onto_a_branch_that_has_moved(shop, merging):
    sources = shop.agent(edited(2, "two")), shop.agent()
    shop.on_main(), shop.git("mv", "cart.py", "basket.py"), shop.commit()
    verdict = shop.verdict(shop.squash())
    assert (verdict.attribution, verdict.relation) == ("forge-generated", "squashed-from")
    assert (verdict.sources, verdict.exact, len(verdict.segments)) == (sources, True, 2)


@slow
def test_a_squash_names_its_uncovered_source(shop):
    shop.agent(), (bare := shop.commit()), shop.agent()
    [problem] = shop.verdict(shop.squash()).problems
    assert bare[:12] in problem.message


@slow
def test_what_a_squash_adds_is_a_tree_delta(shop, merging):
    shop.agent(), shop.git("update-ref", "refs/pull/7/head", shop.agent())
    verdict = shop.verdict(shop.squash(files={"backdoor.py": "1"}, message="Add it (#7)"))
    assert (codes(verdict), verdict.tree_delta) == (["tree-delta"], ("backdoor.py",))


@slow
def test_a_fixup_whose_sources_were_never_pushed(shop, tmp_path):
    sources = shop.agent(), shop.agent()
    sha = shop.squash()
    verdict = shop.verdict(sha, shop.clone(tmp_path / "clone"))
    assert (verdict.passes, verdict.relation, verdict.sources) == (True, "squashed-from", sources)


@slow
def test_merges_are_made_again(shop, merging):
    shop.agent(edited(2, "two"))
    shop.branch("second"), shop.agent()
    shop.branch("clashing"), shop.agent(edited(2, "zwei"))
    start = shop.on_main(), shop.agent(edited(20, "twenty"))

    def merged(*arguments, files=None):
        shop.git("reset", "-q", "--hard", start[1])
        shop.git("merge", "-q", "--no-ff", "--no-commit", *arguments)
        verdict = shop.verdict(
            shop.commit(files or {"cart.py": (shop.root / "cart.py").read_text()})
        )
        return verdict.attribution, verdict.tree_delta

    assert merged("topic") == merged("topic", "second") == ("forge-generated", ())
    assert merged("topic", files={"evil.py": "1"}) == ("unattested", ("evil.py",))
    assert merged("-s", "ours", "topic") == ("unattested", ("cart.py",))
    shop.git("reset", "-q", "--hard", "topic")
    shop.git("merge", "-X", "ours", "-m", "Resolve", "clashing")
    assert shop.verdict("main").tree_delta == ("cart.py",)


@slow
def test_amending(shop):
    source = shop.agent()
    shop.git("commit", "-q", "--amend", "-m", "Reworded")
    assert (shop.verdict("topic").relation, shop.verdict("topic").passes) == ("amended-from", True)
    grown = shop.commit({"more.py": "1"}, "--amend")
    shop.claim("amended-from", grown, source)
    assert shop.verdict(grown).tree_delta == ("more.py",)
    sealed = shop.commit({"more.py": "2"}, "--amend")
    shop.claim("amended-from", sealed, source, is_sealed=True)
    assert (shop.verdict(sealed).attribution, len(shop.verdict(sealed).segments)) == ("run", 2)


@slow
def test_an_agents_amend_does_not_launder_a_commit(shop):
    bare = shop.commit()
    shop.claim("amended-from", sha := shop.commit(None, "--amend"), bare, is_sealed=True)
    [problem] = shop.verdict(sha).problems
    assert bare[:12] in problem.message


@slow
def test_claims_that_go_round_in_a_circle_cover_nothing(shop):
    one, other = shop.commit(), shop.commit()
    shop.claim("amended-from", one, other, is_sealed=True)
    shop.claim("amended-from", other, one, is_sealed=True)
    assert len(shop.pull_request().coverage.uncovered) == 2


@slow
def test_a_human_is_known_by_a_listed_key(shop, tmp_path):
    need("ssh-keygen")
    listed, other = tmp_path / "listed", tmp_path / "other"
    shop.floor += f'[human]\nallowed_signers = ["{ssh_key(listed)}"]\n'
    ssh_key(other)
    good = shop.signed(listed)
    shop.signed(other), shop.commit()
    # An agent's commit is signed with its user's key, and its evidence has failed.
    Script("signing").start().commit(shop.change(shop.signed(listed)), GAP).send(shop.sink)
    trees = (shop.change(each).tree for each in (good, shop.epoch))
    raw = shop.git("cat-file", "commit", good).replace(*trees)
    (tmp_path / "raw").write_text(f"{raw}\n")
    forged = shop.git("hash-object", "-t", "commit", "-w", tmp_path / "raw")
    commits = shop.pull_request().coverage.commits
    assert [each.attribution for each in commits] == ["human", *["unattested"] * 3]
    assert (commits[0].rule, commits[0].weak) == ("ssh-signature:test@example.invalid", False)
    assert "unlisted-signer" in codes(commits[1])
    assert "unlisted-signer" in codes(shop.verdict(forged))


@slow
def test_openpgp(shop, tmp_path_factory, monkeypatch):
    need("gpg")
    monkeypatch.setenv("GNUPGHOME", str(tmp_path_factory.mktemp("g")))
    try:
        for name in ("listed", "other"):
            making = ["--passphrase", "", "--quick-gen-key", f"{name}@example.invalid", "ed25519"]
            subprocess.run(["gpg", "--batch", *making], check=True, capture_output=True)
        exported = subprocess.check_output(["gpg", "-a", "--export", "listed@"], text=True)
        shop.floor += f'[human]\nopenpgp_keys = ["""{exported}"""]\n'
        shop.git("config", "gpg.format", "openpgp")
        shop.commit(None, "-Slisted@example.invalid"), shop.commit(None, "-Sother@example.invalid")
    finally:
        subprocess.run(["gpgconf", "--kill", "gpg-agent"], check=True)
    good, bad = shop.pull_request().coverage.commits
    assert (good.rule.partition(":")[0], bad.passes) == ("openpgp-signature", False)


@slow
def test_an_address_is_a_weak_rule_and_stays_so_through_a_squash(shop):
    shop.floor += '[human]\nweak_emails = ["*@example.invalid"]\n'
    typed = shop.verdict(shop.commit())
    assert (typed.attribution, typed.weak) == ("human", True)
    shop.agent()
    assert shop.verdict(shop.squash()).weak


@slow
def test_exemptions(shop):
    shop.on_main()
    shop.set_policy('[[exempt]]\nname = "docs"\npaths = ["docs/**", "**/*.toml"]\n')
    shop.branch()
    shop.commit({"docs/a/b.md": "1"}), shop.commit({"docs/c.md": "1", "code.py": "1"})
    shop.commit({".pensieve/evidence.toml": "# Nothing.\n"})
    assert [each.rule for each in shop.pull_request().coverage.commits] == [
        "policy:docs",
        None,
        None,
    ]
    shop.floor = f'allow = ["signatures"]\n{ON_A_FOLDER}'
    coverage = shop.pull_request().coverage
    assert (len(coverage.uncovered), "exempt.paths" in coverage.notes[0]) == (3, True)


@slow
def test_break_glass_is_honoured_shown_and_runs_out(shop):
    shop.break_glass(sha := shop.commit())
    verdict = shop.verdict(sha)
    assert (verdict.attribution, verdict.rule) == ("exempt", "break-glass")
    assert [(each.actor, each.reason) for each in verdict.waivers] == [
        ("person:on-call", "The shop is down")
    ]
    shop.later = timedelta(hours=2)
    assert codes(shop.verdict(sha)) == ["no-evidence", "expired-break-glass"]


@slow
def test_nothing_of_the_repositorys_is_run_or_written(tmp_path, folder_sink, merging, home):
    shop, mark = Shop(tmp_path / "shop", folder_sink), tmp_path / "ran"
    shop.agent({".gitattributes": "* merge=trap filter=trap diff=trap\n"})
    shop.branch(), shop.agent(edited(2, "two")), shop.agent()
    shop.on_main(), shop.agent(edited(20, "twenty"))
    sha = shop.squash()
    shop.git("replace", sha, shop.epoch)
    write(shop.root, {".git/info/attributes": "* merge=trap\n"})
    for key in (
        "merge.trap.driver",
        "filter.trap.smudge",
        "filter.trap.clean",
        "diff.trap.textconv",
    ):
        shop.git("config", key, f"touch {mark}")
        shop.git("config", "--global", key, f"touch {mark}")
    shop.git("config", "--global", "merge.default", "trap")

    def files():
        return {each: each.read_bytes() for each in shop.root.rglob("*") if each.is_file()}

    before = files()
    assert shop.verdict(sha).relation == "squashed-from"
    assert (files(), mark.exists()) == (before, False)


@pytest.mark.parametrize(
    ("option", "word"), [("--depth=1", "shallow"), ("--filter=blob:none", "partial")]
)
def test_a_clone_that_lacks_history_is_an_error(shop, tmp_path, option, word):
    shop.git("config", "uploadpack.allowFilter", "true")
    git(tmp_path, "clone", "-q", option, f"file://{shop.root}", "clone")
    with pytest.raises(GitError, match=word):
        shop.verdict("HEAD", tmp_path / "clone")


@slow
def test_a_missing_default_branch_is_an_error(shop):
    shop.git("branch", "-q", "-D", "main")
    with pytest.raises(NotFoundError, match="has no branch main"):
        shop.pull_request()


@slow
def test_a_bare_repository_with_sha256_ids(tmp_path, folder_sink, monkeypatch, merging):
    monkeypatch.setenv("GIT_DEFAULT_HASH", "sha256")
    shop = Shop(tmp_path / "shop", folder_sink)
    shop.branch(), shop.agent(), shop.agent()
    before = shop.on_main(), shop.agent()
    shop.land(before[1], sha := shop.squash())
    git(tmp_path, "clone", "-q", "--bare", "--no-local", "--single-branch", shop.root, "bare")
    assert (len(sha), shop.verdict(sha, tmp_path / "bare").passes) == (64, True)
    with open_repository(os.fspath(tmp_path / "bare")) as repository:
        assert repository.default == "refs/heads/main"


@slow
def test_a_wrong_clock_does_not_widen_a_range(shop):
    sources = shop.agent(), shop.agent()
    shop.on_main()
    for day in range(1, 12):
        git(shop.root, "commit", "--allow-empty", "-m", "Early", date=f"2001-01-{day:02}T00:00:00Z")
    assert len(shop.git("rev-list", "main..topic").split()) > len(sources)
    assert tuple(each.sha for each in shop.pull_request().coverage.commits) == sources
