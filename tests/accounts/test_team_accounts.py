"""People on a team's server: links, passwords, roles."""

from functools import partial

import pytest

from pensieve.app.accounts import attempts
from pensieve.app.accounts.bearers import SESSION_IDLE_SECONDS
from pensieve.app.accounts.records import Role
from pensieve.app.accounts.rules import Visitor
from pensieve.core.access import OWNER, Right
from pensieve.core.errors import (
    ConflictError,
    ForbiddenError,
    InvalidRequestError,
    MissingScopeError,
    SignInError,
    TooManyRequestsError,
    UnauthorizedError,
)

from support import eventually

HERE, GOOD = Visitor("192.0.2.1"), "a long enough password"


def code_of(link):
    return getattr(link, "link", link).partition("#")[2]


def test_racers_on_two_replicas_make_one_first_admin(replica, race):
    replicas = [replica(), replica()] * 3
    codes = [code_of(each.links.for_first_admin("")) for each in replicas[:2]] * 3
    joins = [
        partial(each.entrance.join, code, f"racer {number}", GOOD, HERE)
        for number, (each, code) in enumerate(zip(replicas, codes, strict=True))
    ]
    assert sum(isinstance(each, SignInError) for each in race(*joins)) == 5
    assert [each.role for each in replicas[0].members.everyone(OWNER)] == ["admin"]
    assert replicas[1].links.for_first_admin("") is None


def test_an_invitation_outlives_mistakes_and_works_once(accounts, person, clock):
    _, ada = person("Ada")
    with pytest.raises(MissingScopeError):
        accounts.links.invite(ada, "", "", Role.MEMBER)
    used, late, withdrawn = (accounts.links.invite(OWNER, "", "", Role.MEMBER) for _ in range(3))
    join = partial(accounts.entrance.join, code_of(used), visitor=HERE)
    for name in ("ＡＤＡ", "Owner", "shared"):
        with pytest.raises(ConflictError, match="taken"):
            join(name, GOOD)
    for name, password in [(" ", GOOD), ("b\0b", GOOD), ("b\u202eob", GOOD), ("bob", "short")]:
        with pytest.raises(InvalidRequestError):
            join(name, password)
    assert not accounts.bearers.identify(join("bob", GOOD)).may(Right.ADMIN)
    accounts.links.withdraw(OWNER, withdrawn.id)
    assert [each.id for each in accounts.links.invitations(OWNER)] == [late.id]
    for link, days in ((used, 0), (withdrawn, 0), (late, 8)):
        clock.now += days * 86_400
        with pytest.raises(SignInError):
            accounts.entrance.join(code_of(link), "eve", GOOD, HERE)


def test_sign_in_forgives_spelling_and_tells_nobody_who_exists(accounts, person):
    code = code_of(accounts.links.invite(OWNER, "", "", Role.MEMBER))
    accounts.entrance.join(code, "Zoë", "crème brûlée \ud83d", HERE)
    key = accounts.entrance.sign_in(" zoe\u0308 ", "cre\u0300me brûlée \ud83d", HERE)
    assert accounts.bearers.identify(key).name == "Zoë"
    person("gone")
    accounts.members.change(OWNER, "gone", disabled=True)
    answers = set()
    for name in ("Zoë", "nobody", "gone", "", "\0\ud800"):
        with pytest.raises(UnauthorizedError) as refusal:
            accounts.entrance.sign_in(name, "the password of gone", HERE)
        answers.add(str(refusal.value))
    assert len(answers) == 1


@pytest.mark.parametrize("name", ["ada", "nobody"])
def test_guesses_sent_together_to_two_replicas_are_counted(replica, person, race, clock, name):
    person("ada")
    guesses = [partial(replica().entrance.sign_in, name, "guess", HERE) for _ in range(2)] * 7
    kinds = [type(each) for each in race(*guesses)]
    assert (kinds.count(UnauthorizedError), kinds.count(TooManyRequestsError)) == (10, 4)
    right = partial(replica().entrance.sign_in, "ada", "the password of ada")
    assert right(Visitor("192.0.2.2"))
    clock.now += attempts.WINDOW_SECONDS
    assert right(HERE)


def test_guesses_from_many_addresses_or_at_many_names_are_limited(accounts, person, monkeypatch):
    monkeypatch.setattr(attempts, "MOST_OF_A_NAME", 3)
    monkeypatch.setattr(attempts, "MOST_FROM_AN_ADDRESS", 3)
    person("ada")
    for tries in (
        [("ada", f"192.0.2.{number}") for number in range(4)],
        [(f"name {number}", f"2001:db8::{number}") for number in range(4)],
    ):
        for (name, address), error in zip(
            tries, [UnauthorizedError] * 3 + [TooManyRequestsError], strict=True
        ):
            with pytest.raises(error):
                accounts.entrance.sign_in(name, "guess", Visitor(address))
    accounts.entrance.join(code_of(accounts.links.reset(OWNER, "", "ada")), "", GOOD, HERE)
    assert all(accounts.entrance.sign_in("ada", GOOD, HERE) for _ in range(5))


def test_a_new_password_signs_other_browsers_out(accounts, person):
    (key, ada), old = person("ada"), "the password of ada"
    other, link = (
        accounts.entrance.sign_in("ada", old, HERE),
        accounts.links.reset(OWNER, "", "ADA"),
    )
    with pytest.raises(ForbiddenError, match="current password"):
        accounts.entrance.change_password(ada, "not it", GOOD, HERE)
    accounts.entrance.change_password(ada, old, GOOD, HERE)
    assert [bool(accounts.bearers.identify(each)) for each in (key, other)] == [True, False]
    with pytest.raises(SignInError):
        accounts.links.purpose(code_of(link))
    link = accounts.links.reset(OWNER, "", ada.account)
    newest = accounts.entrance.join(code_of(link), "ignored", old, HERE)
    assert (accounts.bearers.identify(key), accounts.bearers.identify(newest).name) == (None, "ada")
    with pytest.raises(UnauthorizedError):
        accounts.entrance.sign_in("ada", GOOD, HERE)


def test_a_browser_stays_signed_in_while_it_is_used(accounts, person, clock):
    key, ada = person("ada")

    def last_use():
        return accounts.tokens.visible_to(ada)[0].used_at

    for _ in range(2):
        eventually(lambda: last_use() and last_use().timestamp() == clock.now)
        clock.now += SESSION_IDLE_SECONDS - 1
        assert accounts.bearers.identify(key)
    clock.now += SESSION_IDLE_SECONDS + 1
    assert accounts.bearers.identify(key) is None


def test_demoting_and_disabling_reach_tokens_and_links_at_once(accounts, replica, person):
    person("root", Role.ADMIN)
    (key, ada), identify = person("ada", Role.ADMIN), replica().bearers.identify
    token = accounts.tokens.create(ada, "bot", ["admin", "files"]).token
    way_back = accounts.links.invite(ada, "", "", Role.ADMIN)
    accounts.members.change(OWNER, "ada", role=Role.MEMBER)
    assert (identify(token).rights, identify(key).may(Right.ADMIN)) == ({Right.FILES}, False)
    with pytest.raises(SignInError):
        accounts.links.purpose(code_of(way_back))
    accounts.members.change(OWNER, "ada", disabled=True)
    assert (identify(token), identify(key)) == (None, None)
    accounts.members.change(OWNER, "ada", disabled=False)
    assert (identify(token).name, identify(key)) == ("bot", None)


def test_two_admins_cannot_remove_each_other(accounts, person, race):
    (_, ada), (_, bob) = person("ada", Role.ADMIN), person("bob", Role.ADMIN)
    outcomes = race(
        partial(accounts.members.change, ada, "bob", disabled=True),
        partial(accounts.members.change, bob, "ada", role=Role.MEMBER),
    )
    assert sum(isinstance(each, ConflictError) for each in outcomes) == 1
    everyone = accounts.members.everyone(OWNER)
    assert sum(each.role == "admin" and not each.disabled for each in everyone) == 1
