import re
from itertools import product

import pytest
from known_history import SAM, commit_as, start
from playwright.sync_api import expect

from browser import faults
from subjects import notes_on, text_on
from support import write

pytestmark = pytest.mark.slow

_LAYOUT_MS = 180_000
_LABELS = """() => [...document.querySelectorAll(".map-labels > *")]
    .filter((each) => each.style.visibility === "visible")
    .map((each) => each.getBoundingClientRect().toJSON())"""
_COUNT_DRAWS = """const { drawArrays } = WebGL2RenderingContext.prototype;
    window.draws = 0;
    WebGL2RenderingContext.prototype.drawArrays = function (...all) {
        draws++;
        drawArrays.apply(this, all);
    };"""
_DRAWS_IN_TEN_FRAMES = """async () => {
    const before = window.draws;
    for (let frame = 0; frame < 10; frame++) await new Promise(requestAnimationFrame);
    return window.draws - before;
}"""


def show(page, address="/map"):
    page.emulate_media(reduced_motion="reduce")
    page.goto(address)
    expect(page.locator(".map-foot")).to_contain_text("laid out", timeout=_LAYOUT_MS)
    return page.locator(".map-stage")


def drawn(page, count):
    stage = page.locator(".map-stage")
    expect(stage).to_have_attribute("data-drawn", str(count), timeout=_LAYOUT_MS)


def middle_of(element):
    box = element.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def test_labels_keep_apart_as_it_turns_and_it_draws_only_then(demo):
    demo.add_init_script(_COUNT_DRAWS)
    show(demo)
    expect(demo.locator(".map-foot")).to_contain_text("by their words, as no search model is on")
    expect(demo.locator(".map-label").first).to_be_visible()
    seen = []
    for _ in range(3):
        seen.append(boxes := demo.evaluate(_LABELS))
        assert len(boxes) > 3
        for at, a in enumerate(boxes):
            for b in boxes[:at]:
                is_beside = a["right"] <= b["left"] or b["right"] <= a["left"]
                assert is_beside or a["bottom"] <= b["top"] or b["bottom"] <= a["top"]
        demo.locator("canvas").press("ArrowRight")
        demo.evaluate(_DRAWS_IN_TEN_FRAMES)
    assert seen[0] != seen[1] != seen[2]
    assert demo.evaluate("draws") > 0
    assert any(demo.evaluate(_DRAWS_IN_TEN_FRAMES) == 0 for _ in range(20))


def test_a_hit_is_lit_and_can_be_reached_by_key_and_by_pointer(demo):
    show(demo)
    demo.keyboard.press("/")
    demo.keyboard.type("thundering herd kind:session")
    first = demo.locator(".map-item").first
    expect(first).to_contain_text("jitter")
    demo.keyboard.press("ArrowDown")
    demo.keyboard.press("Enter")
    expect(demo.get_by_label("Preview").locator("mark").first).to_contain_text("thundering")

    ring = demo.locator(".map-ring:not(.is-faint)")
    expect(ring).to_be_visible()
    demo.evaluate(_DRAWS_IN_TEN_FRAMES)
    demo.mouse.move(*middle_of(ring))
    expect(demo.get_by_role("tooltip")).to_contain_text("jitter")
    demo.keyboard.press("Escape")
    expect(first).to_be_focused()
    demo.keyboard.press("j")
    expect(ring).to_be_visible()
    demo.evaluate(_DRAWS_IN_TEN_FRAMES)
    demo.mouse.dblclick(*middle_of(ring))
    expect(demo).to_have_url(re.compile("/sessions/"))


def test_a_double_click_opens_a_point_that_its_panel_comes_to_cover(demo):
    show(demo, "/map?only=agents")
    spot = demo.locator(".map-ring.is-faint")
    box = demo.locator("canvas").bounding_box()
    for x, y in product(range(0, 300, 14), range(100, int(box["height"]) - 100, 14)):
        demo.mouse.move(box["x"] + box["width"] - 400 + x, box["y"] + y)
        if spot.count():
            break
    demo.mouse.dblclick(*middle_of(spot), delay=60)
    expect(demo).to_have_url(re.compile("/sessions/"))


def test_blame_opens_at_the_hit(page, cli, home):
    text = "".join(f"filler_{number} = {number}\n" for number in range(900))
    commit_as(repo := start(home / "shop"), SAM, 1, {"long.py": f"{text}needle = 1\n"})
    commit_as(repo, SAM, 1, notes_on("garden"))
    cli.client().update_settings({"mode": "developer", "search_by_meaning": "off"})
    cli.client().index(repo)
    show(page, "/map?q=needle")
    page.locator(".map-item", has_text="long.py").click(timeout=_LAYOUT_MS)
    page.get_by_text("Blame", exact=True).click()
    expect(page.locator(".map-run .is-current")).to_have_text("needle = 1")
    expect(page.locator(".map-run .is-current")).to_be_in_viewport()


def test_sources_are_hidden_or_shown_alone_and_each_colouring_accounts_for_all(demo):
    stage = show(demo)
    expect(stage).to_have_attribute("data-drawn", re.compile(r"\d"))
    everything = int(stage.get_attribute("data-drawn"))
    codex = demo.get_by_role("link", name="Codex")
    sessions = int(codex.locator(".count").inner_text())
    demo.get_by_role("button", name="Hide Codex").click()
    drawn(demo, everything - sessions)
    codex.click()
    drawn(demo, sessions)
    codex.click()
    demo.get_by_role("button", name="Show Codex").click()
    drawn(demo, everything)

    legend = demo.locator(".map-legend")
    samples = {"Type": "Code", "Folder": "storefront", "Author": "(you)", "Recency": "Older"}
    for colouring, entry in samples.items():
        demo.get_by_label("Colour by").get_by_text(colouring).click()
        expect(legend).to_contain_text(entry)
        assert sum(map(int, legend.locator(".count").all_inner_texts())) == everything
    older = legend.get_by_role("button", name="Older")
    older.click()
    expect(demo.locator(".map-item")).to_have_count(int(older.locator(".count").inner_text()))


def test_inside_a_repo(demo):
    show(demo)
    demo.get_by_role("link", name="billing-api").click()

    def part(title):
        return demo.locator("section", has=demo.get_by_role("heading", name=title))

    expect(part("Owners")).to_contain_text("Walter")
    expect(part("Overlaps with you")).to_contain_text("Priya")
    demo.get_by_label("Who knows about").fill("ledger")
    demo.keyboard.press("Enter")
    expect(part("Who knows about").get_by_role("button").first).to_contain_text("Walter")
    part("Knowledge gaps").get_by_role("button", name="billing/ledger").click()
    demo.locator(".map-item", has_text="billing-api/billing/ledger").first.click()
    demo.get_by_text("Blame", exact=True).click()
    expect(demo.locator(".map-run").first).to_contain_text("Walter")
    assert faults(demo) == []


def test_it_starts_empty_follows_the_files_and_obeys_the_switches(page, cli, home):
    cli.client().update_settings({"mode": "developer", "search_by_meaning": "off"})
    page.goto("/map")
    expect(page.get_by_text("Nothing is on the Map yet")).to_be_visible(timeout=_LAYOUT_MS)
    notes = write(home / "notes", notes_on("billing", "garden"))
    cli.client().index(notes)
    drawn(page, 10)
    write(notes, {"<img src=x onerror=alert(1)>.txt": text_on("garden", "new")})
    drawn(page, 11)
    page.get_by_label("Search the map").fill("ext:txt")
    expect(page.locator(".map-item")).to_contain_text("<img src=x")

    def switch(settings, name):
        page.goto(f"/settings/{settings}")
        (button := page.get_by_role("button", name=f"{name} on the Map")).click()
        expect(button).to_have_attribute("aria-pressed", "false")
        page.goto("/map")

    switch("file-types", ".txt")
    drawn(page, 10)
    expect(page.locator(".map-foot")).to_contain_text("1 switched off")
    switch("sources", "notes")
    expect(page.get_by_text("has its map switch off")).to_be_visible()
    assert cli.client().settings()["off_map"] == [f"files/{notes}"]
    assert len(cli.client().topics(notes)["topics"]) == 2
    assert cli.client().map(afresh=True, wait=120)["basis"] == "words"


def test_without_webgl_it_says_so_and_the_lists_still_work(demo):
    page = demo.context.new_page()
    page.add_init_script("HTMLCanvasElement.prototype.getContext = () => null")
    show(page)
    expect(page.get_by_text("This browser cannot draw the Map")).to_be_visible()
    page.locator(".map-legend").get_by_role("button").first.click()
    expect(page).to_have_url(re.compile("topic="))
    page.locator(".map-item").first.click()
    expect(page.get_by_label("Preview")).to_be_visible()
    page.close()
