import json
import shutil
import sys
import time
from dataclasses import asdict

import pytest
from known_history import BOT, MAYA, ME, PRIYA, SAM, WALTER, commit_as, start

from pensieve.app.views import Caller
from pensieve.core.errors import InvalidRequestError, NotFoundError
from pensieve.mcp_client.records import Server
from pensieve.sources.connections.items import Collected, Participant

from support import App, eventually, git

ALL = Caller("all")
MAYA_AT_HOME, NICKNAME = ("maya nunez", "m@home.example"), ("mn", "mn@laptop.example")
OUTSIDER = ("Sam Other", "other@elsewhere.example")


def make_shop(home):
    shop = start(home / "shop")
    git(shop, "remote", "add", "origin", "https://github.com/acme/shop.git")
    commit_as(shop, WALTER, 700, {"billing/tax.py": "1", "cart/cart.py": "1"})
    commit_as(shop, SAM, 20, {"search/rank.py": "1"}, "Rank by stock (#12)")
    for days in (9, 8, 7):
        commit_as(shop, MAYA, days, {"cart/cart.py": f"{days}", "cart/coupon.py": f"{days}"})
    commit_as(shop, NICKNAME, 6, {"cart/notes.py": "1"})
    commit_as(shop, BOT, 5, {"cart/cart.py": "pinned"})
    commit_as(shop, ("Maya Núñez", "noreply@github.com"), 4, {"README.md": "Shop"})
    commit_as(shop, ME, 3, {"cart/cart.py": "mine", "cart/coupon.py": "mine"})
    return shop


def make_secret(home):
    secret = start(home / "secret")
    commit_as(secret, MAYA_AT_HOME, 30, {"plans/merger.py": "1"}, "Plan the merger")
    commit_as(secret, OUTSIDER, 29, {"plans/merger.py": "2"})
    commit_as(secret, ME, 28, {"plans/merger.py": "3"})
    return secret


def collect(app, name, *items):
    """Keep items as a connection's, whose server is then of no account."""
    app.inner.registry.add(name, Server(command=(sys.executable, "-c", "")))
    app.inner.collector.wait()
    app.inner.collector._store.put(name, items)
    eventually(lambda: any(each.connection == name for each in app.inner.collector.items()))


def exchange(id, service, title, *people, **more):
    kind = "message" if service == "slack" else "ticket"
    return Collected(id, kind, service, title, updated=time.time(), people=people, **more)


def add_conversations(app):
    me = Participant("recipient", "slack", "U0ME", "Alex", is_me=True)
    maya = Participant("author", "slack", "U0MAYA", "Maya", MAYA[1], "Head of Checkout")
    robot = Participant("commenter", "slack", "B0123ABCD", "Deploys")
    collect(app, "chat", exchange("1", "slack", "About your raise", maya, me, robot, private=True))
    author = Participant("author", "github", "praman", PRIYA[0])
    reviewer = Participant("reviewer", "github", "alexd", is_me=True)
    facts = {"url": "https://github.com/acme/shop/pull/7", "status": "open", "place": "acme/shop"}
    pull = exchange(
        "7", "github", "Add gift cards", author, reviewer, is_pull_request=True, **facts
    )
    collect(app, "code-host", pull)


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    home = tmp_path_factory.mktemp("team").resolve()
    app = App(home / "data")
    app.configure(people_pictures=False, pull_requests=False)
    app.shop, app.secret = make_shop(home), make_secret(home)
    for repo in (app.shop, app.secret):
        app.choose(repo, "on")
    add_conversations(app)
    yield app
    app.close()


@pytest.fixture
def shop(app, home):
    app.choose(repo := make_shop(home), "on")
    return repo


def names(app, caller=ALL, words=""):
    return [each.name for each in app.inner.people.network(caller, words).people]


def handles(app, name):
    return [each.handle for each in app.inner.people.profile(name, ALL).identities]


def test_the_closest_come_first_and_bots_and_shared_addresses_are_nobody(team):
    network = team.inner.people.network(ALL)
    assert (network.you.name, network.you.is_you, network.pending) == (ME[0], True, False)
    assert names(team) == [MAYA[0], PRIYA[0], OUTSIDER[0], WALTER[0], "mn", SAM[0]]
    assert [each.closeness > 0 for each in network.people] == [True] * 4 + [False] * 2
    assert [each.name for each in network.people if not each.is_active] == [WALTER[0]]
    assert handles(team, "you") == [ME[1], "@alexd", "U0ME"]


def test_a_profile_joins_git_and_slack_and_quotes_nothing_private(team):
    profile = team.inner.people.profile("maya", ALL)
    assert (profile.person.role, profile.person.role_is_inferred) == ("Head of Checkout", False)
    assert {each.text: each.examples for each in profile.person.reasons} == {
        "You both edited 3 files": ["cart/coupon.py", "cart/cart.py", "plans/merger.py"],
        "One direct conversation": [],
    }
    assert [(e.name, e.commits, e.areas) for e in profile.repos] == [
        ("shop", 3, ["cart"]),
        ("secret", 1, ["plans"]),
    ]
    assert [each.service for each in profile.identities] == ["git", "git", "slack"]


def test_pull_requests_come_from_items_and_from_squashed_commits(team):
    def pulls(name):
        return [
            (e.title, e.state, e.url) for e in team.inner.people.profile(name, ALL).pull_requests
        ]

    assert pulls("@praman") == [("Add gift cards", "open", "https://github.com/acme/shop/pull/7")]
    assert pulls(SAM[1]) == [("Rank by stock", "merged", "https://github.com/acme/shop/pull/12")]


def test_a_caller_sees_nothing_from_outside_its_scope(team):
    people, caller = team.inner.people, Caller("auto", str(team.shop))
    profile, everywhere = people.profile("maya", caller), people.profile("maya", ALL)
    said = json.dumps([asdict(profile), asdict(people.network(caller))])
    for outside in ("secret", "merger", "home.example", "Checkout", "direct", "U0", OUTSIDER[0]):
        assert outside not in said
    assert profile.person.id == everywhere.person.id
    assert (profile.person.role, profile.person.role_is_inferred) == ("Python developer", True)
    assert PRIYA[0] in names(team, caller)
    assert PRIYA[0] not in names(team, Caller("auto", str(team.secret)))
    assert people.find(MAYA_AT_HOME[1], caller) == []
    assert [each.emails for each in people.find("maya", caller)] == [(MAYA[1],)]
    with pytest.raises(NotFoundError):
        people.profile(people.find("other", ALL)[0].id, caller)


def test_ownership_names_people_as_the_callers_own_repos_do(team):
    def authors(caller):
        found = team.inner.knowledge.people_of(caller, str(team.secret)).people
        return {each.name for each in found}

    assert MAYA[0] in names(team)
    assert authors(ALL) == {MAYA[0], OUTSIDER[0], ME[0]}
    assert authors(Caller("auto", str(team.secret))) == {MAYA_AT_HOME[0], OUTSIDER[0], ME[0]}


def test_a_history_that_has_left_memory_is_not_read_again_for_the_network(team):
    before, owners = names(team), team.inner.owners
    (followed := owners.followed(team.inner.library.sources.at(str(team.shop)))).unload()
    assert names(team) == before
    assert followed.loaded == (None, None)


def test_a_scope_of_one_folder_has_only_its_authors(team):
    assert names(team, Caller(path=str(team.shop / "search"))) == [SAM[0]]


def test_names_are_found_in_any_spelling_and_a_doubt_is_said(team):
    def found(name, **options):
        return sorted(each.name for each in team.inner.people.find(name, ALL, **options))

    assert found("NUNEZ") == found("núñ") == found("m@home.example") == [MAYA[0]]
    assert found("núñ", is_whole=True) == found("") == found("%") == found("dependabot") == []
    assert found("sam") == [SAM[0], OUTSIDER[0]]
    with pytest.raises(InvalidRequestError, match="fits 2 people"):
        team.inner.people.profile("sam", ALL)
    assert names(team, words="checkout") == [MAYA[0]]
    assert names(team, words="sam secret") == [OUTSIDER[0]]


@pytest.mark.slow
def test_ownership_counts_a_merged_person_once(app, shop):
    def owners():
        return sorted(e.name for e in app.inner.knowledge.owners_of(str(shop / "cart"), ALL).people)

    assert owners() == [ME[0], "mn"]
    app.inner.people.merge("you", "mn", ALL)
    assert owners() == [ME[0]]


@pytest.mark.slow
def test_edits_and_ids_outlast_a_rebuild_and_new_identities(app, shop):
    before = app.inner.people.profile("maya", ALL).person.id
    merged = app.inner.people.merge("maya", "mn", ALL)
    app.close()
    shutil.rmtree(app.data / "index")
    for days in range(5):
        commit_as(shop, MAYA_AT_HOME, 900 + days, {"old.py": f"{days}"})
    app.open()
    people = app.inner.people
    profile = people.profile("mn", ALL)
    assert profile.person.id == merged.person == before
    assert handles(app, before) == [MAYA_AT_HOME[1], MAYA[1], NICKNAME[1]]
    assert [(each.kind, each.handles) for each in profile.edits] == [
        ("merge", [MAYA[1], NICKNAME[1]])
    ]

    split = people.split(before, [profile.identities[0].id], ALL)
    assert handles(app, split.person) == [MAYA[1], NICKNAME[1]]
    people.undo(split.edit)
    people.undo(merged.edit)
    assert handles(app, before) == [MAYA_AT_HOME[1], MAYA[1]]
    assert b"laptop.example" not in b"".join(f.read_bytes() for f in app.data.glob("pensieve.db*"))


def test_a_bad_edit_is_refused_and_changes_nothing(team):
    people, before = team.inner.people, names(team)
    (only,) = people.profile("walter", ALL).identities
    for identities in ([], [only.id], ["nobody's"]):
        with pytest.raises(InvalidRequestError):
            people.split("walter", identities, ALL)
    with pytest.raises(InvalidRequestError, match="already"):
        people.merge("maya", MAYA[1], ALL)
    with pytest.raises(NotFoundError):
        people.merge("maya", OUTSIDER[1], Caller("auto", str(team.shop)))
    with pytest.raises(NotFoundError):
        people.undo("nothing")
    with pytest.raises(InvalidRequestError, match="limit"):
        people.network(ALL, limit=0)
    assert names(team) == before


def test_with_no_history_there_is_only_you_and_a_note(app, home):
    assert app.inner.people.network(ALL).you.name == "You"
    app.choose(start(home / "empty"), "on")
    network = app.inner.people.network(ALL)
    (note,) = network.notes
    assert network.people == []
    assert note.startswith("empty is incomplete: it has no commits")


@pytest.mark.slow
def test_a_picture_is_copied_while_connected_and_goes_with_the_connection(app):
    asked, url = [], "https://avatars.slack-edge.com/ada.png"
    app.inner.people._pictures._fetch = lambda url: asked.append(url) or b"\x89PNG\r\n\x1a\n"
    app.configure(people_pictures=False)
    ada = Participant("author", "slack", "U0ADA", "Ada Quill", picture=url)
    collect(app, "chat", exchange("1", "slack", "Hello", ada))
    assert not app.inner.people.profile("ada", ALL).pending
    assert asked == []

    app.configure(people_pictures=True)
    eventually(lambda: app.inner.people.profile("ada", ALL).person.picture)
    assert app.inner.people.picture(app.inner.people.find("ada", ALL)[0].id, ALL)[:4] == b"\x89PNG"
    assert asked == [url]
    app.inner.collector.drop("chat")
    eventually(lambda: not list((app.data / "people").iterdir()))


@pytest.mark.slow
def test_the_client_reaches_every_route(cli, home):
    client = cli.client()
    client.index(make_shop(home))
    assert [each["name"] for each in client.people("maya", limit=1)["people"]] == [MAYA[0]]
    merged = client.merge_people("Maya Núñez", "mn")
    identities = client.person(merged["person"])["identities"]
    split = client.split_person("maya", identities[1]["id"])
    assert len(client.person("maya")["identities"]) == 1
    client.undo_people_edit(split["edit"])
    assert client.person("mn")["identities"] == identities
    with pytest.raises(NotFoundError):
        client.person("nobody ?#%")
    with pytest.raises(InvalidRequestError):
        client.person("../status")
