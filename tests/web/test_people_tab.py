"""The People tab, on the demo and on a crowd."""

import base64
import hashlib
import re
import subprocess
import time
from itertools import combinations

import pytest
from known_history import ME, SAM, commit_as, start
from playwright.sync_api import expect

from pensieve.app.demo.sample import Sample
from pensieve.core.paths import DataFolder
from pensieve.sources.connections.items import Collected, Participant

from browser import NARROW, WIDE, faults
from support import git, write
from tour import show

pytestmark = pytest.mark.slow

DEVELOPER = {"mode": "developer", "search_by_meaning": "off"}
MARKUP = '&lt;img src=x onerror=alert(1) "Ada" ' + "long " * 40
PNG = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJ"
    "AAAADUlEQVR42mNkYPhfDwAChwGA60e6kgAAAABJRU5ErkJggg=="
)


def listed(page):
    return page.locator(".person-line strong")


def boxes(page, selector):
    return [each.bounding_box() for each in page.locator(selector).all()]


def overlap(one, other):
    return all(
        one[start] < other[start] + other[size] and other[start] < one[start] + one[size]
        for start, size in (("x", "width"), ("y", "height"))
    )


def test_the_closest_is_nearest_and_largest_and_stays_put(demo):
    show(demo, "people")
    expect(demo.locator(".node")).to_have_count(12)
    you, *others = before = boxes(demo, ".node")

    def away(box):
        middles = ((b["x"] + b["width"] / 2, b["y"] + b["height"] / 2) for b in (you, box))
        return abs(complex(*next(middles)) - complex(*next(middles)))

    assert others[0] == min(others, key=away) == max(others, key=lambda box: box["width"])
    assert away(others[-1]) > 2 * away(others[0])
    demo.reload()
    expect(demo.locator(".node")).to_have_count(12)
    assert boxes(demo, ".node") == before
    demo.locator(".node", has_text="Priya").hover()
    expect(demo.locator(".why")).to_contain_text("Reviewed 3 of your pull requests")
    demo.locator(".node", has_text="Walter").click()
    expect(demo.get_by_text("inferred from commits")).to_be_visible()
    expect(demo.get_by_text("inactive", exact=True)).to_have_count(2)


def test_a_person_is_reached_by_keys_alone(demo):
    show(demo, "sessions")
    demo.keyboard.press("2")
    expect(listed(demo).first).to_have_text("Priya Fennel")
    demo.keyboard.press("/")
    demo.keyboard.type("tomas infra")
    expect(listed(demo)).to_have_text(["Tomás Juniper"])
    expect(demo).to_have_url("/people?q=tomas+infra")
    demo.keyboard.press("Enter")
    expect(demo.get_by_role("link", name="Tomás Juniper")).to_be_focused()
    demo.keyboard.press("Enter")
    expect(demo.get_by_text("tj@home.example.com")).to_be_visible()
    demo.keyboard.press("Escape")
    expect(demo).to_have_url("/people?q=tomas+infra")


def test_a_merge_and_a_split_can_be_undone(demo):
    show(demo, "person")
    splits = demo.get_by_role("button", name="Split off")
    demo.get_by_role("button", name="Merge with").click()
    demo.get_by_role("button", name="ines@laptop.example.com").click()
    expect(splits).to_have_count(4)
    demo.reload()
    expect(demo.get_by_text("Fit the gallery on a phone")).to_be_visible()
    demo.get_by_role("button", name="Undo").click()
    expect(splits).to_have_count(3)

    # One of these gives the person their id, so the page must follow those that are left.
    for at in range(3):
        splits.nth(at).click()
        expect(splits).to_have_count(2)
        expect(demo.get_by_text("is now a separate person")).to_be_visible()
        demo.keyboard.press("z")
        expect(splits).to_have_count(3)


def test_a_hit_opens_the_persons_page(demo):
    demo.goto("/search?q=Priya+Fennel")
    expect(demo.locator(".hit").first).to_contain_text("priya@example.com")
    expect(demo.get_by_role("region", name="Preview")).to_contain_text("You both edited")
    demo.keyboard.press("Enter")
    expect(demo.get_by_role("heading", name="How you work together")).to_be_visible()


def test_threads_mode_neither_shows_nor_loads_the_developers_tabs(visit, cli):
    cli.json("setup", "threads")
    fetched = []
    visit.page.on("request", lambda request: fetched.append(request.url))
    page = visit.sign_in(cli.client().sign_in_link()["link"])
    tabs = page.locator(".sidebar > a")
    last = ["Sessions", "Memory", "Workspace", "Evidence", "Settings"]
    expect(tabs).to_have_text(["Threads", *last])
    page.goto("/people")
    expect(page.get_by_text("This tab is part of Developer mode")).to_be_visible()
    lazy = r"/(people|map|insights)(/view\.js|\.css)|vendor/(force|three|plot)"
    assert not [url for url in fetched if re.search(lazy, url)]

    cli.client().update_settings(DEVELOPER)
    expect(tabs).to_have_text(["Threads", "People", "Map", "Insights", *last])
    expect(page.get_by_text("Nobody else yet")).to_be_visible()
    assert faults(page) == []


def test_a_crowd_stays_readable_and_names_stay_text(page, cli, home):
    names = [*(f"Wilhelmina{n:03} Wolfeschlegel" for n in range(300)), MARKUP]
    authors = [ME, *((name, f"{n}@acme.dev") for n, name in enumerate(names))]
    stream = "".join(
        f"commit refs/heads/main\ncommitter {name} <{email}> {int(time.time()) - 999 + n} +0000\n"
        f"data 1\nx\nM 644 inline a.py\ndata 3\n{n:03}\n"
        for n, (name, email) in enumerate(authors)
    )
    repo = start(home / "crowd")
    subprocess.run(["git", "fast-import", "--quiet"], cwd=repo, input=stream.encode(), check=True)
    git(repo, "reset", "-q", "--hard")
    cli.client().update_settings(DEVELOPER)
    cli.client().index(repo)
    page.goto("/people")
    expect(page.get_by_text("301 people")).to_be_visible()
    expect(listed(page).first).to_have_text(MARKUP.strip())
    for size in (NARROW, WIDE):
        page.set_viewport_size(size)
        expect(page.locator(".network.is-tight")).to_have_count(int(size == NARROW))
        assert faults(page) == []
        shapes = boxes(page, ".node, .node-name")
        assert len(shapes) > 10
        assert not [pair for pair in combinations(shapes, 2) if overlap(*pair)]
    page.get_by_label("Filter people").fill("wilhelmina000")
    expect(listed(page)).to_have_text([names[0]])
    page.goto("/people/300@acme.dev")
    expect(page.get_by_role("heading", level=1)).to_have_text(MARKUP.strip())
    page.set_viewport_size(NARROW)
    assert faults(page) == []


def test_a_copied_picture_takes_the_place_of_initials(visit, cli):
    url = "https://avatars.slack-edge.com/ada.png"
    people = (
        Participant("author", "slack", "U0ADA", "Ada Quill", picture=url),
        Participant("commenter", "slack", "U0BO", "Bo Lind"),
    )
    cli.client().update_settings(DEVELOPER)
    cli.run("stop")
    Sample(items=(Collected("1", "message", "slack", "Hi", people=people),)).save(
        DataFolder(cli.data)
    )
    name = hashlib.sha256(url.encode()).hexdigest()[:24]
    write(cli.data, {f"people/{name}.picture": PNG})
    page = visit.sign_in(cli.client().sign_in_link()["link"])
    page.goto("/people")
    expect(page.get_by_role("link", name="Ada Quill").locator("canvas")).to_be_visible()
    initials = page.get_by_role("link", name="Bo Lind").locator(".avatar")
    expect(initials).to_have_attribute("data-initials", "BL")


def test_a_picture_is_shown_beside_blame_too(visit, cli, home):
    url = "https://avatars.slack-edge.com/sam.png"
    sam = Participant("author", "slack", "U0SAM", *SAM, picture=url)
    commit_as(repo := start(home / "shop"), SAM, 1, {"a.py": "x = 1\n"})
    cli.client().update_settings(DEVELOPER)
    cli.client().index(repo)
    cli.run("stop")
    item = Collected("1", "message", "slack", "Hi", people=(sam,))
    Sample(items=(item,)).save(DataFolder(cli.data))
    write(cli.data, {f"people/{hashlib.sha256(url.encode()).hexdigest()[:24]}.picture": PNG})
    page = visit.sign_in(cli.client().sign_in_link()["link"])
    page.goto("/insights")
    expect(page.locator("#shipped .person-link canvas")).to_be_visible()


def test_a_persons_page_opens_in_threads_mode(page, cli, home):
    commit_as(repo := start(home / "shop"), SAM, 1, {"a.py": "x = 1\n"})
    cli.json("search", "x", repo)
    page.goto(f"/people/{SAM[1]}")
    expect(page.get_by_role("heading", level=1)).to_have_text(SAM[0])
    expect(page.get_by_label("All people")).to_have_count(0)
    assert faults(page) == []
