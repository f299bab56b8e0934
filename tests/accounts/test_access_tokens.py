"""Agents and their tokens."""

from contextlib import suppress
from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sqlalchemy import select, text

from pensieve.app.accounts.bearers import SHARED
from pensieve.app.accounts.records import Role
from pensieve.app.accounts.rules import EVERYDAY, MEMORY, checked_name, expiry, rights_to_give
from pensieve.core.access import OWNER, Principal, Right
from pensieve.core.database import is_sqlite, writing
from pensieve.core.errors import (
    ConflictError,
    InvalidRequestError,
    MissingScopeError,
    NotFoundError,
)
from pensieve.core.schema import metadata

from support import eventually


def test_a_token_acts_as_its_agent_until_any_replica_revokes_it(replica, database):
    one, other = replica(is_team=False), replica(is_team=False)
    made = one.tokens.create(OWNER, " Nightly  report ")
    [agent] = one.agents.visible_to(OWNER)
    acting = Principal(made.id, "Nightly report", EVERYDAY, None, agent.id)
    assert other.bearers.identify(made.token) == acting
    assert eventually(lambda: one.tokens.visible_to(OWNER)[0].used_at)
    with database.connect() as connection:
        stored = [connection.execute(select(each)).all() for each in metadata.tables.values()]
    assert made.token[-30:] not in str(stored)
    assert one.tokens.create(OWNER, "NIGHTLY REPORT").agent == agent.id
    one.tokens.revoke(OWNER, made.id)
    assert other.bearers.identify(made.token) is None


def test_a_token_has_no_more_rights_or_time_than_its_maker(accounts, person, clock):
    _, member = person("ada")
    with pytest.raises(MissingScopeError, match="admin"):
        accounts.tokens.create(member, "bot", ["admin"])
    with pytest.raises(InvalidRequestError, match="no scope 'find'"):
        accounts.tokens.create(member, "bot", ["find"])
    lent = accounts.tokens.create(member, "lent", ["MANAGE, memory:read"], "1d")
    child = accounts.tokens.create(accounts.bearers.identify(lent.token), "child", expires="1y")
    assert (child.scopes, child.expires_at) == (["memory:read"], lent.expires_at)
    with pytest.raises(MissingScopeError, match="manage"):
        accounts.tokens.create(accounts.bearers.identify(child.token), "grandchild")
    clock.now += 86_401
    assert [accounts.bearers.identify(each.token) for each in (lent, child)] == [None, None]


def test_members_reach_only_their_own_and_an_admin_acts_as_nobody_else(accounts, person):
    (_, ada), (_, bob), (_, admin) = person("ada"), person("bob"), person("root", Role.ADMIN)
    made = accounts.tokens.create(ada, "bot")
    assert accounts.agents.visible_to(bob) == []
    assert [each.kind for each in accounts.tokens.visible_to(bob)] == ["session"]
    for refused in (
        partial(accounts.tokens.revoke, bob, made.id),
        partial(accounts.tokens.revoke, bob, "\0"),
        partial(accounts.agents.delete, bob, made.agent),
        partial(accounts.agents.rename, bob, made.agent, "mine"),
        partial(accounts.agents.get, bob, "\0\ud800"),
        partial(accounts.tokens.create, bob, "x", agent=made.agent),
        partial(accounts.tokens.create, admin, "x", agent=made.agent),
    ):
        with pytest.raises(NotFoundError):
            refused()
    assert accounts.agents.create(bob, "bot").id != made.agent
    assert [each.owner_name for each in accounts.agents.visible_to(admin)] == ["ada", "bob"]
    accounts.tokens.revoke(admin, made.id)
    assert accounts.bearers.identify(made.token) is None


def test_a_personal_daemon_admits_nobody_from_a_team(accounts, replica, person):
    key, admin = person("root", Role.ADMIN)
    secrets = (key, accounts.tokens.create(admin, "bot", ["admin"]).token)
    assert [replica(is_team=False).bearers.identify(each) for each in secrets] == [None, None]


def test_renaming_and_deleting_an_agent(accounts):
    made, heard = accounts.tokens.create(OWNER, "one"), []
    accounts.agents.on_delete(lambda _, id: heard.append(id))
    accounts.agents.create(OWNER, "two")
    for clash in (
        accounts.agents.create,
        lambda *_: accounts.agents.rename(OWNER, made.agent, "TWO"),
    ):
        with pytest.raises(ConflictError):
            clash(OWNER, "Two")
    accounts.agents.rename(OWNER, made.agent, "three")
    assert accounts.bearers.identify(made.token).name == "three"
    accounts.agents.delete(OWNER, made.agent)
    assert (heard, accounts.tokens.visible_to(OWNER)) == ([made.agent], [])
    assert accounts.bearers.identify(made.token) is None


def test_racing_makers_share_one_agent(accounts, race):
    made = race(*[partial(accounts.tokens.create, OWNER, "ci")] * 6)
    assert len({each.agent for each in made}) == 1


def test_the_shared_token_is_for_the_wiki(replica):
    bearers = replica(shared="sixteen letters!\n").bearers
    assert (bearers.identify("sixteen letters!"), SHARED.rights) == (SHARED, MEMORY)
    assert [bearers.identify(each) for each in ("", "sixteen letters", "pensieve_\0")] == [None] * 3
    with pytest.raises(InvalidRequestError, match="16 characters"):
        replica(shared="too short")


def test_a_look_up_does_not_wait_for_a_long_write(accounts, database):
    made = accounts.tokens.create(OWNER, "reader")
    with writing(database) as connection:
        if not is_sqlite(database):
            connection.execute(text("SELECT 1 FROM tokens FOR UPDATE"))
        assert accounts.bearers.identify(made.token).name == "reader"
    assert eventually(lambda: accounts.tokens.visible_to(OWNER)[0].used_at)


@pytest.mark.parametrize(
    ("typed", "end"),
    [("12h", 43_200), (" 2 W ", 1_209_600), ("Never", None), ("1970-01-02", 86_400)],
)
def test_expiries(typed, end):
    assert expiry(typed, 0) == end


@given(st.text("0129-:T dwy\0\u0301\u202eé\t", max_size=12) | st.dates().map(str))
def test_any_text_is_a_future_expiry_and_a_tidy_name_or_is_refused(typed):
    with suppress(InvalidRequestError):
        assert (expiry(typed, 2e9) or 3e9) > 2e9
    with suppress(InvalidRequestError):
        name = checked_name(typed, "A name")
        assert checked_name(name, "A name") == name


@given(st.frozensets(st.sampled_from(Right)), st.none() | st.lists(st.sampled_from(Right)))
def test_no_request_gives_a_right_that_the_maker_lacks(held, asked):
    with suppress(MissingScopeError):
        assert rights_to_give(Principal("", "", held), asked, frozenset(Right)) <= held
