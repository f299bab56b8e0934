"""The Workspace's files in Chromium, on a team's server with each kind of store."""

import os
from base64 import b64decode, b64encode

import pytest
from playwright.sync_api import expect

from browser import NARROW, Visit, faults
from drive_support import FolderPlace, S3Place
from minio_server import running_minio
from support import write
from team_server import TeamServer

pytestmark = pytest.mark.slow

PIXEL = b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)
SCRIPT = "<script>alert(1)</script>"
DRAWING = f'<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9">{SCRIPT}</svg>'


@pytest.fixture(scope="module", params=["folder", "s3"])
def server(request, tmp_path_factory):
    def serving(place):
        return TeamServer(folder, "", "--store", place.address, **place.environment)

    folder = tmp_path_factory.mktemp("drive")
    if request.param == "folder":
        with serving(FolderPlace(folder / "store")) as running:
            yield running
    else:
        with running_minio() as minio, serving(S3Place(minio)) as running:
            yield running


@pytest.fixture(scope="module")
def key(server):
    account = {
        "code": server.link.rpartition("#")[2],
        "name": "ada",
        "password": "long enough pass",
    }
    return server.client().post("/api/v1/entrance/join", json=account).json()["key"]


@pytest.fixture
def visit(browser, server, key):
    made = Visit(browser, server.url)
    made.context.add_init_script(f"localStorage.setItem('key', {key!r})")
    yield made
    made.context.close()
    assert made.complaints == []


def call(server, method, **params):
    return server.http.post(f"/api/v1/workspace/services/files/{method}", json=params).json()


def store(server, files):
    encoded = {path: b64encode(content).decode() for path, content in files.items()}
    batch = [{"path": p, "content": text, "encoding": "base64"} for p, text in encoded.items()]
    assert "files" in call(server, "writeMany", files=batch)


def shot(page, name):
    if folder := os.environ.get("SHOTS"):
        page.screenshot(path=f"{folder}/{name}.png")


def test_a_person_uploads_downloads_and_deletes(visit, server, tmp_path):
    page, big = visit.page, os.urandom(17_000_000)
    write(tmp_path, {"notes.txt": "first", "big é.bin": big, "a\\b": "", "tree/in/side.md": ""})
    page.goto("/workspace/files")
    page.get_by_role("button", name="New folder").click()
    page.get_by_label("The folder's name").fill("mine")
    page.keyboard.press("Enter")
    expect(page.get_by_text("This folder is empty")).to_be_visible()
    for button, names in (
        ("Upload files", ["notes.txt", "big é.bin", "a\\b"]),
        ("Upload a folder", ["tree"]),
    ):
        with page.expect_file_chooser() as choosing:
            page.get_by_role("button", name=button).click()
        choosing.value.set_files([tmp_path / name for name in names])
        expect(page.get_by_role("link", name=names[0])).to_be_visible()
        if "a\\b" in names:
            expect(page.get_by_role("alert")).to_contain_text("it has a backslash")
            expect(page.get_by_role("link", name="big é.bin")).to_be_visible()
            visit.excuse("status of 400")
    with page.expect_download() as fetching:
        page.get_by_role("button", name="Download big é.bin").click()
    assert fetching.value.suggested_filename == "big é.bin"
    assert fetching.value.path().read_bytes() == big
    assert faults(page) == []
    shot(page, "folder")

    dragged = page.evaluate_handle(
        """() => { const data = new DataTransfer();
            data.items.add(new File(["second"], "notes.txt")); return data; }"""
    )
    page.locator(".drive").dispatch_event("drop", {"dataTransfer": dragged})
    expect(page.get_by_role("row", name="notes.txt")).to_contain_text("6 B")
    page.get_by_role("link", name="notes.txt").click()
    expect(page.locator(".code")).to_have_text("second")
    page.get_by_role("link", name="Version 1").click()
    expect(page.locator(".code")).to_have_text("first")
    page.get_by_role("button", name="Delete mine/notes.txt").click()
    page.get_by_role("button", name="Delete", exact=True).click()
    page.get_by_role("button", name="Delete mine/tree/").click()
    shot(page, "delete")
    page.get_by_role("button", name="Delete", exact=True).click()
    expect(page.get_by_role("rowheader")).to_have_text(["big é.bin"])
    assert len(call(server, "list", path="mine", recursive=True)["entries"]) == 1


def test_previews_show_each_kind_and_run_nothing(visit, server):
    page, odd = visit.page, "<img src=x onerror=alert(1)> #?%.html"
    table = f"Stadt;Größe\r\nMünchen;1,5\r\n\r\nKöln;{SCRIPT}\r\n".encode("cp1252")
    files = {"a.md": f"# Title\n\n**bold** {SCRIPT}".encode(), "a.csv": table, "a.png": PIXEL}
    files |= {odd: SCRIPT.encode(), "a.svg": DRAWING.encode(), "a.zip": b"PK\3\4"}
    store(server, {f"p/{name}": content for name, content in files.items()})
    page.goto("/workspace/files?folder=p")

    def opened(name):
        page.get_by_role("link", name=name, exact=True).click()
        return page.locator(".drive-file")

    def back():
        page.get_by_label("Folders").get_by_role("link", name="p", exact=True).click()

    expect(page.get_by_text("Searched by name only")).to_contain_text("not text")
    expect(opened("a.md").locator(".prose strong")).to_have_text("bold")
    assert faults(page) == []
    shot(page, "markdown")
    back()
    expect(opened(odd).locator(".code")).to_have_text(SCRIPT)
    back()
    expect(opened("a.zip")).to_contain_text("No preview")
    for name, width in (("a.png", 1), ("a.svg", 9)):
        back()
        expect(opened(name).get_by_role("img")).to_have_js_property("naturalWidth", width)
    back()
    page.set_viewport_size(NARROW)
    page.emulate_media(color_scheme="dark")
    expect(page.get_by_role("link", name="a.csv")).to_be_visible()
    assert faults(page) == []
    shot(page, "narrow")
    cells = ["Stadt", "Größe", "München", "1,5", "Köln", SCRIPT]
    expect(opened("a.csv").locator("th, td")).to_have_text(cells)
    assert faults(page) == []
    shot(page, "csv")
    for name in (odd, "a.svg"):
        url = call(server, "download", path=f"p/{name}", viaServer=True)["url"]
        with page.expect_download():
            page.evaluate("(url) => { location.href = url; }", url)


@pytest.mark.parametrize("server", ["folder"], indirect=True)
def test_a_long_folder_comes_in_pages(visit, server):
    for start in (0, 151):
        store(server, {f"long/{number:03}": b"" for number in range(start, start + 151)})
    visit.page.goto("/workspace/files?folder=long/")
    visit.page.get_by_role("link", name="Next page").click()
    expect(visit.page.get_by_role("rowheader")).to_have_text(["300", "301"])
