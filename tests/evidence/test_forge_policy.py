"""The floor, the policy file and the ratchet."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pensieve.evidence.forge.opening import FLOOR, find_floor
from pensieve.evidence.forge.policy import (
    POLICY_FILE,
    Floor,
    Policy,
    PolicyError,
    Require,
    Rules,
    matches,
    parse,
)
from pensieve.evidence.forge.ratchet import lowered

from forge_support import Shop, codes
from support import ROOT, write

WEAK = '[human]\nweak_emails = ["*"]\n'
requirements = st.builds(
    Require,
    **dict.fromkeys(("conforming", "managed", "finished", "exact"), st.none() | st.booleans()),
    **dict.fromkeys(("retention_days", "pending_minutes"), st.none() | st.integers(0, 100)),
    identities=st.none() | st.lists(st.sampled_from("ab")).map(tuple),
)


def policy(text):
    return parse(text.encode(), Policy, "The file")


def strictness(rules):
    admitted = [not rules.admits_identity(each) for each in "abc"]
    flags = rules.conforming, rules.managed, rules.finished, rules.exact
    return [*flags, rules.retention_days, -rules.pending_minutes, *admitted]


def is_as_strict(rules, other):
    return all(a >= b for a, b in zip(strictness(rules), strictness(other), strict=True))


@settings(max_examples=60)
@given(requirements, requirements, requirements)
def test_a_policy_only_tightens_and_no_lowering_goes_unnamed(floor, old, new):
    floor, old, new = Floor(require=floor), Policy(require=old), Policy(require=new)
    assert is_as_strict(Rules(floor, new), Rules(floor))
    assert list(lowered(old, new)) or is_as_strict(Rules(floor, new), Rules(floor, old))


@pytest.mark.parametrize(
    ("old", "new", "keys"),
    [
        ("", f'epoch = "{"a" * 40}"', ["epoch"]),
        (f'epoch = "{"a" * 40}"', "", []),
        ('protected = ["next"]', "", ["protected"]),
        ("", WEAK, ["human.weak_emails"]),
        ("", 'exempt = [{name = "all", paths = ["**"]}]', ["exempt"]),
        ('require.kinds = ["patch"]', "require.managed = true", ["require.kinds"]),
        (WEAK, 'test_commands = ["./check"]', []),
    ],
)
def test_what_lowers_a_policy(old, new, keys):
    assert list(lowered(policy(old), policy(new))) == keys


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_examples_as_editors_save_them(encoding):
    for name, shape in (("evidence.toml", Policy), ("floor.toml", Floor)):
        text = (ROOT / "examples/evidence" / name).read_text()
        saved = text.replace("\n", "\r\n").encode(encoding)
        assert parse(saved, shape, name) == parse(text.encode(), shape, name) != shape()


@pytest.mark.parametrize(
    ("content", "word"),
    [
        (b'sink = "https://mine.example.com"', "sink"),
        (b"require.manged = true", "manged"),
        (b'epoch = "HEAD"', "epoch"),
        (b"require.retention_days = -1", "retention_days"),
        (b"# caf\xe9", "UTF-8"),
        (b"[require", "line|end of document"),
        (b"a = " + b"[" * 5000, "not valid"),
    ],
    ids=lambda each: str(each)[:20],
)
def test_a_bad_policy_names_its_fault(content, word):
    with pytest.raises(PolicyError, match=word):
        parse(content, Policy, "The file")


@pytest.mark.parametrize(
    ("pattern", "name", "is_match"),
    [
        ("docs/*", "docs/a/b.md", False),
        ("docs/**", "docs/a/b.md", True),
        ("docs/**", "docs-evil/a", False),
        ("**/*.md", "a.md", True),
        ("*.md", "a.md\nb.py", False),
        ("bot[bot]", "bot[bot]", True),
    ],
)
def test_patterns(pattern, name, is_match):
    assert matches(pattern, name) == is_match


@pytest.mark.slow
def test_a_change_is_judged_by_the_default_branchs_policy(tmp_path, folder_sink):
    shop = Shop(tmp_path / "shop", folder_sink)
    shop.branch(), shop.set_policy(WEAK)
    alone = shop.pull_request()
    assert (alone.passes, "human.weak_emails" in alone.coverage.notes[0]) == (True, True)
    bare = shop.commit()
    coverage = shop.pull_request().coverage
    assert (codes(coverage), coverage.uncovered[0].sha) == (["policy-lowered"], bare)

    shop.branch(), shop.agent(), shop.set_policy("require.managed = true\n")
    assert shop.pull_request().passes
    shop.set_policy("require = 1\n")
    assert codes(shop.pull_request().coverage) == ["bad-policy"]

    shop.branch(), (own := shop.set_policy("# A comment.\n"))
    shop.agent({POLICY_FILE: f'epoch = "{own}"\n'})
    assert codes(shop.pull_request().coverage) == ["bad-epoch"]
    shop.on_main(), shop.agent({POLICY_FILE: f'epoch = "{own}"\n'}), shop.branch(), shop.agent()
    assert codes(shop.pull_request().coverage) == ["bad-epoch"]


@pytest.mark.slow
def test_a_release_pull_request_checks_the_release(tmp_path, folder_sink):
    shop = Shop(tmp_path / "shop", folder_sink, 'release_branches = ["release/*"]\n')
    shop.commit(), shop.git("tag", "-a", "-m", "One", "v1")
    bare = shop.commit()
    shop.branch(), shop.agent(), shop.git("tag", "v2")
    assert shop.pull_request(branch="topic").passes
    assert [each.sha for each in shop.pull_request(branch="release/2").coverage.uncovered] == [bare]


@pytest.mark.slow
def test_the_floor_comes_from_outside_the_repository(tmp_path, folder_sink):
    shop, text = Shop(tmp_path / "shop", folder_sink), "require.managed = true"
    write(tmp_path, {"floor.toml": text, "shop/floor.toml": text})
    with shop.auditor() as auditor:
        for named in (text, str(tmp_path / "floor.toml")):
            assert find_floor(None, {FLOOR: named}, auditor.repository).require.managed
        with pytest.raises(PolicyError, match="is in the repository"):
            find_floor(str(shop.root / "floor.toml"), {}, auditor.repository)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('epoch = "3f1c9a2"', "in `epoch`: Expected a commit's whole id"),
        ("require.managd = true", "in `require`: `managd` is not a known key"),
        ('require.kinds = ["Patch"]', "in `require.kinds[0]`: 'Patch' is not one of its values"),
    ],
)
def test_a_fault_is_told_in_the_terms_of_the_file(text, said):
    with pytest.raises(PolicyError) as error:
        policy(text)
    assert said in str(error.value)
