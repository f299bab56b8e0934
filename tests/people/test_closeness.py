import pytest

from pensieve.people.closeness import Contact, closeness, file_contacts, item_contacts, ties_of
from pensieve.people.roles import inferred_role
from pensieve.sources.connections.items import Collected

DAY, NOW = 86_400, 2_000_000_000


def scores(contacts):
    return {person: closeness(ties) for person, ties in ties_of(contacts, NOW).items()}


def files(person, count, days_ago=0):
    return [Contact(person, "files", f"{n}.py", "", NOW - days_ago * DAY) for n in range(count)]


def test_recent_work_counts_for_more_than_much_old_work():
    found = scores(files("new", 3, days_ago=5) + files("old", 30, days_ago=700))
    assert 1 > found["new"] > found["old"] > 0


def test_several_ways_of_working_together_beat_more_of_one():
    ways = [Contact("wide", kind, "1", "", NOW) for kind in ("reviewed_you", "direct")]
    found = scores(files("wide", 3) + ways + files("deep", 12))
    assert found["wide"] > found["deep"]


def test_a_file_that_everyone_edits_says_little():
    crowd = dict.fromkeys(["you", *map(str, range(50))], NOW)
    pair = file_contacts({"you": NOW, "ada": NOW}, "you", "a", "", NOW)
    found = scores([*pair, *file_contacts(crowd, "you", "b", "", NOW)])
    assert found["ada"] > 3 * found["0"]
    assert "you" not in found


def test_a_commit_from_the_future_counts_as_one_from_now():
    assert scores(files("ada", 1, days_ago=-(10**9))) == scores(files("ada", 1))


@pytest.mark.parametrize(
    ("facts", "yours", "theirs", "reasons"),
    [
        ({"is_pull_request": True}, "author", "reviewer", ["Reviewed one of your pull requests"]),
        (
            {"is_pull_request": True},
            "reviewer",
            "author",
            ["You reviewed one of their pull requests"],
        ),
        ({"is_pull_request": True}, None, "author", []),
        ({}, "assignee", "author", ["On one ticket, page or review with you"]),
        ({"kind": "message"}, "commenter", "author", ["In one Slack thread with you"]),
        ({"kind": "message"}, "recipient", "author", ["One direct conversation"]),
    ],
)
def test_reasons_are_in_words(facts, yours, theirs, reasons):
    item = Collected(**{"id": "1", "kind": "ticket", "service": "slack", "title": "T"} | facts)
    roles = {"ada": {theirs}} | ({"you": {yours}} if yours else {})
    ties = ties_of(item_contacts(item, roles, "you"), NOW)
    assert [tie.text for tie in ties.get("ada", [])] == reasons


@pytest.mark.parametrize(
    ("commits", "role"),
    [
        ([["app/cart.py", "tests/test_cart.py", "tests/test_tax.py"]] * 3, "Python developer"),
        ([["e2e/buy.spec.ts"]] * 3, "Test engineer"),
        ([["docs/guide.md"]] * 3 + [[f"{n}.go" for n in range(40)]], "Documentation writer"),
        ([["main.tf"], [".github/workflows/ci.yml"], ["Dockerfile"]], "Infrastructure engineer"),
        ([["Cart.tsx", "package.json"], ["site.css"], ["a.rs"]], "Frontend developer"),
        ([["a.go"], ["b.rs"], ["c.java"]], "Developer"),
        ([["a.py"]] * 2, ""),
        ([["package.json"]] * 9, ""),
    ],
)
def test_a_role_is_inferred_only_from_enough_commits(commits, role):
    assert inferred_role(commits) == role
