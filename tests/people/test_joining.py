import random
from unicodedata import normalize

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pensieve.people.identity import Identity, best_name
from pensieve.people.joining import Decision, join, you_among
from pensieve.people.names import full_name, is_bot_account

NOREPLY = "users.noreply.github.com"


def git(name, email, **more):
    return Identity("git", "", name, email, **more)


def slack(id, name, email="", **more):
    return Identity("slack", id, name, email, **more)


def github(login, name=""):
    return Identity("github", login, name)


def by_id(identities):
    return {each.id: each for each in identities}


def people(identities, *decisions):
    """Each person as the places of their identities in the list."""
    place = {each.id: at for at, each in enumerate(identities)}
    return sorted(sorted(map(place.get, ids)) for ids in join(by_id(identities), decisions))


def decided(kind, kept, moved):
    return Decision(kind, tuple(each.id for each in kept), tuple(each.id for each in moved))


@pytest.mark.parametrize(
    "identities",
    [
        [git("ada", "ada@a.dev"), slack("U1", "Countess", "ADA@a.dev")],
        [git("ada", "new@a.dev", aliases=("old@a.dev",)), slack("U1", "Countess", "old@a.dev")],
        [git("ada", f"7+adaq@{NOREPLY}"), github("AdaQ"), git("a", f"adaq@{NOREPLY}")],
        [git("Ada Quill", f"7+before@{NOREPLY}"), git("Ada Quill", f"7+after@{NOREPLY}")],
        [git("ada", f"7+user@{NOREPLY}"), github("user")],
        [git("Zoë O'Neil-Ruiz", "z@a.dev"), git("zoe oneil ruiz", "z@b.dev")],
        [git("Søren Łęcki", "s@a.dev"), slack("U1", "SOREN LECKI"), git("Lecki, Soren", "l@b.dev")],
        [git("山田 太郎", "t@a.dev"), git("山田太郎", "t@b.dev")],
        [git("Ada Quill", "a@a.dev"), git("Ada Quill", "aquill")],
        [git("Ada Quill", "a@a.dev"), Identity("jira", name="Ada Quill")],
        [git("me", "root@localhost", is_me=True), slack("U1", "Ada", is_me=True)],
    ],
)
def test_one_person(identities):
    assert people(identities) == [list(range(len(identities)))]


@pytest.mark.parametrize(
    "identities",
    [
        [git("Sam", "sam@a.dev"), git("Sam", "sam@b.dev"), slack("U1", "Sam")],
        [git("Sam L.", "sam@a.dev"), git("Sam L.", "sam@b.dev")],
        [git("root", "a@a.dev"), git("root", "b@b.dev")],
        [git("Your Name", "a@a.dev"), git("Your Name", "b@b.dev")],
        [git("System Administrator", "a@a.dev"), git("System Administrator", "b@b.dev")],
        [git("Ada Quill", "noreply@github.com"), slack("U1", "Bo Lind", "noreply@github.com")],
        [git("Ada Quill", "noreply@github.com"), git("Ada Quill", "ada@a.dev")],
        [slack("U1", "Ada Quill", "ops@a.dev"), slack("U2", "Bo Lind", "ops@a.dev")],
        [slack("U1", "Wei Zhang"), slack("U2", "Wei Zhang"), git("Wei Zhang", "w@a.dev")],
        [git("Wei Zhang", f"1+wz@{NOREPLY}"), git("Wei Zhang", f"2+weiz@{NOREPLY}")],
        [github("ada"), slack("ada", "")],
    ],
)
def test_different_people(identities):
    assert people(identities) == [[at] for at in range(len(identities))]


def test_an_address_decides_between_namesakes():
    accounts = [slack("U1", "Wei Zhang", "w1@a.dev"), slack("U2", "Wei Zhang", "w2@a.dev")]
    assert people([*accounts, git("Wei Zhang", "w2@a.dev")]) == [[0], [1, 2]]


def test_a_split_holds_when_a_new_identity_would_bridge_it():
    one, other = git("Ada Quill", "a@a.dev"), git("Ada Quill", "a@b.dev")
    bridge = slack("U1", "Ada Quill", "a@b.dev")
    assert people([one, other, bridge], decided("split", [one], [other])) == [[0], [1, 2]]


def test_splitting_off_a_bridge_leaves_the_rest_together():
    rest, bridge = (
        [git("aq", "a@a.dev"), git("Ada Quill", "q@b.dev")],
        slack("U1", "Ada Quill", "a@a.dev"),
    )
    assert people([*rest, bridge], decided("split", rest, [bridge])) == [[0, 1], [2]]


def test_what_is_split_from_you_is_not_you():
    mine, shared = git("Ada", "a@a.dev", is_me=True), git("Pair", "pair@a.dev", is_me=True)
    for kept, moved in ((mine, shared), (shared, mine)):
        known, decisions = by_id([mine, shared]), [decided("split", [kept], [moved])]
        assert you_among(join(known, decisions), known, decisions) == [kept.id]


def test_the_name_shown_is_the_best_written():
    assert best_name([git("ada", "a@a.dev", uses=90), git("Ada Quill", "a@b.dev")]) == "Ada Quill"
    assert best_name([github("adaq")]) == "adaq"
    assert best_name([git("Ada Quill", "noreply@github.com")]) == "noreply@github.com"


def test_bots_are_told_from_people():
    for id in ("renovate[bot]", "app/dependabot", "github-actions", "deploy-bot"):
        assert is_bot_account("github", id, "")
    assert is_bot_account("slack", "B0123ABCD", "Deploys")
    assert not is_bot_account("github", "talbot", "Ann Abbot")


_NAMES = st.sampled_from(["", "Sam", "root", "Ada Quill", "ada quill", "Bo Lind", "Cy Moss"])
_EMAILS = st.sampled_from(["a@a.dev", "b@a.dev", "c@a.dev", "noreply@github.com", f"1+x@{NOREPLY}"])
_IDENTITIES = st.lists(
    st.builds(git, _NAMES, _EMAILS)
    | st.builds(slack, st.sampled_from(["U1", "U2", "U3"]), _NAMES, _EMAILS | st.just(""))
    | st.builds(github, st.sampled_from(["x", "y"]), _NAMES),
    min_size=2,
    max_size=10,
    unique_by=lambda each: each.id,
)


@st.composite
def _histories(draw):
    """Identities, and decisions that a user could have made of the first few of them."""
    identities, decisions = draw(_IDENTITIES), []
    known = by_id(identities[: draw(st.integers(2, len(identities)))])
    for _ in range(draw(st.integers(0, 4))):
        one, *others = draw(st.permutations(join(known, decisions)))
        if len(one) > 1 and (not others or draw(st.booleans())):
            ids, cut = draw(st.permutations(one)), draw(st.integers(1, len(one) - 1))
            decisions.append(Decision("split", tuple(ids[:cut]), tuple(ids[cut:])))
        else:
            decisions.append(Decision("merge", tuple(one), tuple(others[0])))
    return identities, decisions


@given(_histories(), st.integers())
def test_everyone_is_in_one_person_whatever_the_order(history, seed):
    identities, decisions = history
    joined = join(by_id(identities), decisions)
    assert sorted(id for ids in joined for id in ids) == sorted(by_id(identities))
    assert join(by_id(random.Random(seed).sample(identities, len(identities))), decisions) == joined


@given(_histories())
def test_the_latest_decision_holds_whatever_is_seen_later(history):
    identities, decisions = history
    person = {id: at for at, ids in enumerate(join(by_id(identities), decisions)) for id in ids}
    for last in decisions[-1:]:
        (kept,), (moved,) = ({person[id] for id in ids} for ids in (last.kept, last.moved))
        assert (kept == moved) == (last.kind == "merge")


@given(_IDENTITIES)
def test_nobody_is_joined_without_something_in_common(identities):
    def traits(each):
        return {*each.addresses, *each.logins, full_name(each.name)} - {""}

    for places in people(identities):
        theirs = [identities[at] for at in places]
        for each in theirs * (len(theirs) > 1):
            assert not each.is_anonymous
            assert any(traits(each) & traits(other) for other in theirs if other is not each)


@given(st.text("abéÅñßøŁя ,.-'"))
def test_a_full_name_is_the_same_in_capitals_and_with_its_accents_apart(name):
    assert full_name(name) == full_name(name.upper()) == full_name(normalize("NFD", name))
