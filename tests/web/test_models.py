"""Search by meaning: choosing a model, watching it work, and what it adds to search."""

import socket

import pytest
from playwright.sync_api import expect

from pensieve.search.models.catalog import BUILT_IN

from browser import NARROW, clipboard, faults
from fake_embeddings import FakeEmbeddings
from office import pdf
from support import eventually, make_repo, write

pytestmark = pytest.mark.slow

GRANITE, MINILM = BUILT_IN["granite"], BUILT_IN["minilm"]
NOTES = {
    "garage.md": "The car needs new tyres and the car needs oil.",
    "service.md": "The car needs oil.",
    "kitchen.md": "Bake bread with flour.",
}


@pytest.fixture
def server():
    with FakeEmbeddings({"automobile": "car"}, key="sesame") as started:
        yield started


@pytest.fixture
def silent_hub(cli):
    """Keeps a download at its start. List this before `page`."""
    with socket.create_server(("127.0.0.1", 0)) as hub:
        cli.environment["HF_HUB_OFFLINE"] = "0"
        cli.environment["HF_ENDPOINT"] = f"http://127.0.0.1:{hub.getsockname()[1]}"
        yield


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def give_server(page, server, key):
    page.goto("/settings/models")
    page.get_by_label("URL").fill(server.url)
    page.get_by_label("Model name").fill("fake")
    page.get_by_label("Key, if").fill(key)
    press(page, "Use the server")


def to_the_last_step(page, home):
    make_repo(home / "code/shop", {"a.py": "needle = 1"})
    page.goto("/setup/mode")
    page.get_by_role("radio", name="Developer mode").check()
    for name in ("Continue", "Allow and look", "Continue"):
        page.locator(".setup-foot").get_by_text(name, exact=True).click()


def test_a_server_from_a_wrong_key_to_a_search(page, cli, home, server):
    cli.json("search", "car", write(home / "notes", NOTES))
    give_server(page, server, "wrong")
    expect(page.get_by_role("alert")).to_contain_text("key")
    expect(page.get_by_role("switch", name="Search by meaning")).to_be_checked()
    expect(page.get_by_role("link", name="Model problem")).to_be_visible()
    with server.held():
        give_server(page, server, "sesame")
        expect(page.get_by_role("progressbar", name="Embedding text")).to_be_visible()
        assert faults(page) == []
    expect(page.get_by_text("is up to date")).to_be_visible()
    expect(page.get_by_label("Key, if")).to_have_value("")
    assert "sesame" not in (cli.data / "settings.json").read_text()

    page.keyboard.press("Control+k")
    page.keyboard.type("my automobile ")
    expect(page.get_by_text("by words and meaning")).to_be_visible()
    garage = page.get_by_role("option", name="garage.md")
    garage.click()
    press(page, "Find similar")
    expect(page.get_by_text("Similar to garage.md")).to_be_visible()
    expect(page.get_by_role("dialog").get_by_role("option").first).to_contain_text("service.md")
    expect(garage).to_have_count(0)
    assert faults(page) == []
    press(page, "Find similar")
    expect(page.get_by_text("Similar to service.md")).to_be_visible()
    press(page, "Back")
    page.keyboard.press("Escape")
    expect(garage).to_have_attribute("aria-selected", "true")

    page.goto("/settings/privacy")
    expect(page.get_by_text("to the server you chose")).to_be_visible()
    page.get_by_role("switch", name="Search by meaning").click()
    eventually(lambda: cli.client().settings()["search_by_meaning"] == "off")
    page.reload()
    expect(page.get_by_role("switch", name="Search by meaning")).not_to_be_checked()


def test_trying_again_keeps_the_server_and_its_key(page, cli, home, server):
    cli.json("search", "car", write(home / "notes", NOTES))
    server.fail(404, "<b>gone</b>")
    give_server(page, server, "sesame")
    expect(page.get_by_role("alert")).to_contain_text("404")
    server.recover()
    with page.expect_response("**/models/use") as retried:
        press(page, "Try again")
    assert retried.value.request.post_data_json == {"model": server.url, "name": "fake"}
    expect(page.get_by_text("is up to date")).to_be_visible()
    press(page, "Forget the key")
    eventually(lambda: not any("sesame" in f.read_text() for f in cli.data.glob("*.json")))


def test_switching_on_removing_and_media(page, visit, cli):
    files = dict.fromkeys(("ready", *MINILM.files), "")
    folder = write(cli.data / "models" / MINILM.identity, files)
    page.goto("/settings/models")
    expect(page.get_by_role("switch", name="Images")).to_be_disabled()
    press(page, f"Remove {MINILM.title}")
    press(page, "Remove")
    expect(page.get_by_role("group", name=MINILM.title)).not_to_contain_text("downloaded")
    assert not folder.exists()

    entry = page.get_by_label("The model's folder")
    for typed, refusal in (("http://127.0.0.1:9", "That is a server"), ("x", "not a search model")):
        entry.fill(typed)
        entry.press("Enter")
        expect(page.get_by_role("alert")).to_contain_text(refusal)
    visit.excuse("400")

    page.reload()
    expect(page.get_by_text(f"Switching it on downloads {GRANITE.title}")).to_be_visible()
    page.get_by_role("switch", name="Search by meaning").click()
    expect(page.get_by_role("alert")).to_contain_text(f"Cannot download {GRANITE.title}")
    press(page, f"Use {MINILM.title}")
    expect(page.get_by_role("alert")).to_contain_text(f"Cannot download {MINILM.title}")
    for name in ("Images", "Audio", "Video", "Audio"):
        page.get_by_role("switch", name=name).click()
    eventually(lambda: cli.client().settings()["media"] == ["images", "video"])


def test_figures_and_missing_packages(page):
    """These depend on the installation, so the daemon's answer is changed on its way."""

    def change(route):
        offers = route.fetch().json()
        first, second, *_ = offers["models"]
        first["measured"] = {
            "outlines_per_second": 45,
            "memory_bytes": 153_000_000,
            "ndcg": 0.9,
            "descriptions_first": 0.25,
            "descriptions_in_top_ten": None,
        }
        second.update(measured=None, install="pip install <extra>")
        route.fulfill(json=offers)

    page.route("**/api/v1/models", change)
    page.set_viewport_size(NARROW)
    page.goto("/settings/models")
    first, second = (page.get_by_role("group", name=each.title) for each in (GRANITE, MINILM))
    shown = ["45 outlines/s", "153 MB", "0.900", "25%", "not measured"]
    expect(first.get_by_role("definition")).to_have_text(shown)
    expect(second).to_contain_text("not measured")
    second.get_by_role("button", name="Copy the command").click()
    eventually(lambda: clipboard(page) == "pip install <extra>")
    assert faults(page) == []
    page.unroute_all(behavior="wait")


def test_setup_downloads_the_model_that_was_chosen(silent_hub, page, cli, home):
    to_the_last_step(page, home)
    expect(page.get_by_role("radio", name=GRANITE.title)).to_be_checked()
    expect(page.get_by_text("99 MB download")).to_be_visible()
    page.get_by_role("radio", name=MINILM.title).check()
    assert faults(page) == []
    press(page, "Start")
    page.get_by_role("link", name="Continue").click()
    expect(page.get_by_role("heading", name="Pensieve is ready")).to_be_visible()
    expect(page.get_by_text("0 B / 24 MB")).to_be_visible()
    page.get_by_role("link", name="Open Threads").click()
    sidebar = page.get_by_role("navigation", name="Pensieve")
    expect(sidebar.get_by_role("progressbar", name="Downloading a model")).to_be_visible()
    assert list(cli.data.glob("models/granite*")) == []


@pytest.mark.parametrize("mode", ["threads", "words"])
def test_setup_can_download_nothing(page, cli, home, mode):
    if mode == "words":
        to_the_last_step(page, home)
        page.get_by_role("radio", name="Words only").check()
    else:
        page.goto("/setup/start")
    expect(page.get_by_text("Nothing else leaves this machine")).to_be_visible()
    press(page, "Start")
    page.get_by_role("link", name="Continue").click()
    expect(page.get_by_role("heading", name="Pensieve is ready")).to_be_visible()
    page.goto("/settings/models")
    expect(page.get_by_role("switch", name="Search by meaning")).not_to_be_checked()
    assert list(cli.data.glob("models/*")) == []


def test_a_hit_says_where_by_whom_and_what_was_not_read(page, cli, home):
    folder = write(home / "papers", {"broken.pdf": "no PDF", "a.png": "", "b.mp4": "", "c.mp3": ""})
    (folder / "report.pdf").write_bytes(pdf("Preface", "The needle is here", author="<i>Ada</i>"))
    cli.json("search", "needle", folder)
    page.goto("/search?q=needle")
    expect(page.get_by_role("option")).to_contain_text("page 2")
    expect(page.get_by_role("region", name="Preview")).to_contain_text("page 2 · by <i>Ada</i>")
    expect(page.get_by_role("button", name="Find similar")).to_have_count(0)
    search, icons = page.get_by_role("combobox", name="Search"), set()
    search.fill("broken ")
    expect(page.get_by_role("option")).to_contain_text("by name only: ")
    for kind, name in (("image", "a.png"), ("video", "b.mp4"), ("audio", "c.mp3")):
        search.fill(f"kind:{kind[:2]}")
        press(page, f"kind:{kind}")
        icons.add(page.get_by_role("option", name=name).locator("svg").inner_html())
    assert len(icons) == 3


def test_search_is_asked_again_while_the_model_loads(page, cli, home):
    """A server is ready at once, so the first answer is made to look like a local model's."""
    cli.json("search", "car", write(home / "notes", NOTES))
    early = {"hits": [], "notes": [], "indexing": None, "mode": "words", "warming": True}
    page.route("**/api/v1/search?*", lambda route: route.fulfill(json=early), times=1)
    page.goto("/search?q=flour")
    expect(page.get_by_role("option", name="kitchen.md")).to_be_visible()


def test_a_server_that_was_left_can_be_removed(page, cli, home):
    cli.json("search", "car", write(home / "notes", NOTES))
    with FakeEmbeddings({}) as server:
        for name in ("earlier", "later"):
            cli.json("models", "use", server.url, "--name", name)
            cli.json("sync", "--vectors")
        page.goto("/settings/models")
        page.get_by_role("button", name="Remove earlier at").click()
        page.get_by_role("dialog").get_by_role("button", name="Remove").click()
        expect(page.get_by_role("group", name="earlier at")).to_have_count(0)
    assert len(list(cli.data.glob("index/vectors-*-remote-*"))) == 1
