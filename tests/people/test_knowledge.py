"""Experts, gaps and the rest on a history whose answers are known, through every surface."""

import json
from collections import Counter

import known_history as known
import pytest
from known_history import BOT, FIONA, MAYA, ME, PRIYA, SAM, WALTER, commit_as, functions

from pensieve.app.views import Caller
from pensieve.core.errors import InvalidRequestError, NotFoundError, OutOfScopeError
from pensieve.people.areas import divide
from pensieve.people.footprint import unexplored
from pensieve.people.gaps import risks

from support import eventually


@pytest.fixture(scope="module")
def shop(shared_app, tmp_path_factory):
    folder = known.make(tmp_path_factory.mktemp("code").resolve() / "shop")
    shared_app.search("token", folder)
    return folder


@pytest.fixture
def ask(shared_app, shop):
    def call(question, *before, folder="", **options):
        answer = getattr(shared_app.inner.knowledge, question)
        return answer(*before, Caller(path=str(shop / folder)), **options)

    return call


def names(people):
    return [each.name for each in people]


def test_a_topic_that_matches_nothing_is_said_to(ask):
    found = ask("experts", "xqzzy blorft")
    assert (found.people, found.complete) == ([], True)
    assert found.notes == ["Nothing matched that topic. Try other words, or a path."]


def test_line_counts_agree_with_git_blame(shared_app, shop, ask):
    assert ask("gaps").complete
    files = shared_app.inner.owners.files(shared_app.inner.library.sources.at(str(shop)))
    assert {"vendor/oauth/client.py", "src/auth/schema.py"}.isdisjoint(files)
    assert len(files) == 11
    for path, tally in files.items():
        assert tally == Counter(each for each in known.blame_by_git(shop, path) if each != BOT[1])


@pytest.mark.parametrize(
    ("topic", "expected"),
    [
        ("token refresh", [PRIYA]),
        ("how are refunds reconciled", [WALTER, PRIYA]),
        ("rank results", [SAM]),
        ("parcel tracking", [MAYA]),
        ("cart", [ME]),
        ("src/shipping", [MAYA, SAM]),
        ("kubernetes", []),
        ("praman", []),
    ],
)
def test_experts(ask, topic, expected):
    assert [(each.name, each.email) for each in ask("experts", topic).people] == expected


@pytest.mark.parametrize(
    ("topic", "folder", "expected"),
    [
        ("token refresh", "", []),
        ("kubernetes token", "", ["weak match"]),
        ("billing", "src", ["`billing/` asks about the folder"]),
        ("nowhere/cart", "", ["no such path", "weak match"]),
    ],
)
def test_a_doubtful_reading_of_a_topic_is_said(ask, topic, folder, expected):
    notes = ask("experts", topic, folder=folder).notes
    assert all(part in note for part, note in zip(expected, notes, strict=True))


def test_moved_code_stays_its_authors_and_a_leaver_is_marked(ask, shop):
    sam = ask("experts", "geocode postal address").people[0]
    assert (sam.name, sam.is_active) == (SAM[0], True)
    assert (sam.files[0].path, sam.files[0].line) == (str(shop / "src/shipping/labels.py"), 13)
    assert not ask("experts", "invoice").people[0].is_active


def test_the_gap_is_the_leavers_area(ask):
    (gap,) = ask("gaps").gaps
    assert (gap.area, gap.lines, gap.inactive_share) == ("src/billing", 30, 0.967)
    assert (gap.active_people, names(gap.ask)) == (0, [PRIYA[0]])


def test_the_people_of_a_repo_have_their_areas_and_no_bot_is_among_them(ask):
    people = {each.name: each for each in ask("people_of").people}
    assert people.keys() == {each[0] for each in (PRIYA, WALTER, SAM, MAYA, ME, FIONA)}
    assert (people[PRIYA[0]].lines, people[PRIYA[0]].commits) == (25, 4)
    assert (people[PRIYA[0]].areas, people[FIONA[0]].areas) == (["src/auth", "src/billing"], ["."])


def test_your_footprint_what_is_next_to_it_and_what_was_shipped(ask):
    (own,) = ask("footprint").repos
    assert (own.lines, own.commits, [each.area for each in own.areas]) == (12, 1, ["src/orders"])
    near = {each.area: each.owners[0].name for each in ask("unexplored").areas}
    owners = {"auth": PRIYA, "billing": WALTER, "search": SAM, "shipping": MAYA}
    assert near == {f"src/{area}": who[0] for area, who in owners.items()}
    shipped = {each.name: each for each in ask("shipped", days=45).people}
    assert shipped.keys() == {PRIYA[0], SAM[0], MAYA[0]}
    assert [each.subject for each in shipped[PRIYA[0]].latest] == [
        "Hash passwords",
        "Reword an error",
    ]


def test_a_scope_of_one_folder_tells_nothing_of_the_rest(ask, shop, shared_app):
    assert ask("gaps", folder="src/auth").gaps == []
    assert ask("experts", "invoice", folder="src/auth").people == []
    assert ask("experts", "../billing", folder="src/auth").people == []
    assert names(ask("people_of", folder="src/billing").people) == [WALTER[0], PRIYA[0], FIONA[0]]
    assert SAM[0] not in names(ask("shipped", folder="src/auth").people)
    assert shared_app.search(SAM[0], shop / "src/auth").hits == []
    with pytest.raises(OutOfScopeError):
        ask("owners_of", str(shop / "src/billing"), folder="src/auth")


def test_bad_questions(ask, shop):
    with pytest.raises(InvalidRequestError):
        ask("experts", "  ")
    with pytest.raises(OutOfScopeError):
        ask("gaps", repo="elsewhere")
    with pytest.raises(NotFoundError):
        ask("owners_of", str(shop / "nothing.py"))


@pytest.mark.slow
def test_activity_goes_by_the_repos_last_person_and_overlaps_by_shared_files(app, home):
    folder = known.start(home / "old")
    commit_as(folder, WALTER, 3000, {"core/a.py": functions("alpha")})
    commit_as(folder, SAM, 2000, {"edge/b.py": functions("beta")})
    commit_as(folder, ME, 1990, {"edge/b.py": functions("beta", "mine")})
    commit_as(folder, BOT, 1, {"pins.txt": "a==1\n"})
    commit_as(folder, MAYA, -9000, {"clock/c.py": functions("gamma")})
    (gap,) = app.inner.knowledge.gaps(caller := Caller(path=str(folder))).gaps
    assert (gap.area, len(gap.ask)) == ("core", 1)
    (sam,) = app.inner.knowledge.overlaps(caller).people
    assert (sam.name, sam.is_active, sam.paths) == (SAM[0], True, [str(folder / "edge/b.py")])


def test_areas_hold_each_file_once_and_a_small_gap_is_not_lost_in_its_parent():
    files = {f"big/{n}/x.py": {"here": 5000} for n in range(9)} | {"top.py": {"here": 1}}
    files |= {"small/old/y.py": {"gone": 200}, "small/new/z.py": {"here": 300}}
    parts = divide(files)
    assert sorted(path for part in parts for path in part.paths) == sorted(files)
    assert {"", "big/0", "small"} < {part.folder for part in parts}
    worst = risks(files, "", "here".__eq__, lambda _: Counter(), "me")[0]
    assert (worst.part.folder, worst.is_gap, worst.ask) == ("small/old", True, ["here"])


@pytest.mark.parametrize(
    ("active", "expected"),
    [({"me": 30, "sam": 1}, ["sam"]), ({"me": 30}, ["me"]), ({}, ["maya"])],
)
def test_you_are_the_one_to_ask_only_where_nobody_else_has_worked(active, expected):
    files = {"old/a.py": {"gone": 200, **active}, "new/b.py": {"me": 900, "maya": 50}}
    assert risks(files, "", "gone".__ne__, lambda _: Counter(), "me")[0].ask == expected


def test_the_files_at_the_top_are_nobodys_neighbour():
    parts = divide({".mailmap": {"me": 1}, "mine/a.py": {"me": 50}, "theirs/b.py": {"sam": 50}})
    assert [each.next_to for each in unexplored(parts, "me", [])] == ["mine"]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("by:sam", {"src/search/ranking.py", "src/search/spelling.py", "src/shipping/labels.py"}),
        ("by:praman@home.example refund", {"src/billing/refunds.py"}),
        ("by:nunez geocode", set()),
        ("by:sam parcel", set()),
        ('by:walter "no way to"', set()),
        ("by:me", {"src/orders/cart.py"}),
        ("by:fiona ext:py", set()),
        ("-by:sam in:src/s", set()),
        ("by:nobody token", set()),
    ],
)
def test_by(shared_app, shop, query, expected):
    assert set(shared_app.titles(query, shop)) == expected


def test_by_points_at_their_line(shared_app, shop):
    (hit,) = shared_app.search("by:priya refund", shop).hits
    assert (hit.line, "no way to" in hit.snippet) == (4, True)
    assert [each.line for each in shared_app.search("by:sam in:shipping", shop).hits] == [13]


@pytest.mark.slow
def test_by_applies_before_the_cut_off(app, home):
    folder = known.start(home / "many")
    loud = {f"w{n}.py": "widget = widget(widget)\n" * 9 for n in range(45)}
    commit_as(folder, MAYA, 9, loud)
    later = {path: f"{text}other_{path[:-3]} = 1\n" for path, text in loud.items()}
    commit_as(folder, SAM, 8, later | {"quiet.py": functions("unrelated") + "# a widget\n"})
    assert app.titles("by:sam widget", folder, limit=1) == ["quiet.py"]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("person:sam", [SAM]),
        ("kind:person Nunez", [MAYA]),
        ("person:wal", [WALTER]),
        ("person:refund", []),
        ("person:priya invoice", [PRIYA]),
        ("person:sam person:maya", [SAM, MAYA]),
        ('person:"p. raman"', [PRIYA]),
        ("kind:person refund", [WALTER, PRIYA]),
        ("kind:person rank in:search", [SAM]),
        ("priya raman", [PRIYA]),
        ("Walter", [WALTER]),
        ("sam@acme.dev", [SAM]),
        ("dependabot", []),
        ("priya kind:code", []),
    ],
)
def test_people_as_hits(shared_app, shop, query, expected):
    hits = shared_app.search(query, shop).hits
    assert [hit.title for hit in hits if hit.kind == "person"] == [name for name, _ in expected]
    assert not expected or hits[0].kind == "person"


def test_a_persons_hit_can_be_read_and_other_kinds_follow_it(shared_app, shop):
    person, *_, code = shared_app.search("kind:person,code invoice", shop).hits
    assert (person.title, code.kind) == (WALTER[0], "code")
    assert "inactive" in shared_app.inner.reader.read(person.id, Caller("all")).text
    assert PRIYA[0] in shared_app.titles("kind:person", shop)


def test_a_name_that_the_code_defines_finds_the_code(app, home):
    folder = known.start(home / "site")
    commit_as(folder, ("Page Turner", "pt@acme.dev"), 1, {"a.py": "class Page:\n    pass\n"})
    assert app.titles("Page", folder) == ["a.py"]
    assert app.titles("Page Turner", folder)[0] == "Page Turner"


def test_the_edit_hook_names_a_files_authors_once(shared_app, shop):
    def edit(path, session="one", **options):
        call = {"tool_name": "Edit", "tool_input": {"file_path": path, "new_string": "x = 1"}}
        body = json.dumps({"session_id": session, "cwd": str(shop)} | call).encode()
        reply = shared_app.inner.hooks.answer("edit", "claude", body, None, options.get("until"))
        return json.loads(reply)["hookSpecificOutput"]["additionalContext"] if reply else ""

    told = edit("src/billing/refunds.py")
    assert "\nsrc/billing/refunds.py > Walter Okafor (92%, inactive since " in told
    assert "Priya Raman (8%)" in told
    quiet = ("billing/refunds", "billing/invoices", "orders/cart", "auth/schema", "new")
    assert [edit(f"src/{each}.py") for each in quiet] == [""] * len(quiet)
    assert edit("src/auth/tokens.py", "late", until=0) == ""
    # The warning that "one" is in this file too does not wait for its authors.
    assert eventually(lambda: PRIYA[0] in edit("src/orders/cart.py", "late"))


@pytest.mark.slow
def test_the_commands_and_the_client(cli, shop):
    assert cli.json("who", "token refresh", shop)["people"][0]["email"] == PRIYA[1]
    listed = cli.run("who", "refunds.py", cwd=shop / "src/billing").stdout.splitlines()
    assert listed[1].startswith("Walter Okafor  inactive since ")
    assert [gap["area"] for gap in cli.json("gaps", shop)["gaps"]] == ["src/billing"]
    assert cli.run("gaps", cwd=shop).stdout.splitlines()[1].endswith(PRIYA[0])
    assert "No area" in cli.run("gaps", shop / "src/auth").stderr
    assert "in quotes" in cli.run("who", "token", "refresh").stderr
    id = cli.json("search", "person:sam", shop)["hits"][0]["id"]
    assert SAM[1] in cli.run("read", id).stdout
    client = cli.client()
    assert client.owners(shop / "src/search")["people"][0]["lines"] == 18
    assert len(client.authors(shop)["people"]) == 6
    assert len(client.unexplored(shop)["areas"]) == 4
