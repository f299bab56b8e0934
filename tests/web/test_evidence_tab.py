"""The Evidence tab in Chromium: on a daemon with a folder, and on a team's server with MinIO."""

import json
import shlex
from base64 import b64decode

import pytest
from playwright.sync_api import expect

from pensieve.evidence.format.bodies import Gap
from pensieve.evidence.format.records import Kind
from pensieve.evidence.ports import Role
from pensieve.evidence.remote.finding import Place
from pensieve.evidence.remote.sink import RemoteSink

from browser import NARROW, Visit, clipboard, faults
from evidence_support import COLLECTOR, Script, locked_bucket, made_up_change, running_sink
from minio_server import running_minio
from support import eventually
from team_server import TeamServer

pytestmark = pytest.mark.slow

TAG = "<img src=x onerror=alert(1)>"
PIXEL = b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)
PAGE = f"<script>alert(2)</script>{TAG}".encode()
DRAWING = f'<svg xmlns="http://www.w3.org/2000/svg" onload="alert(3)">{TAG}</svg>'.encode()
PAYLOADS = [
    ("text/html", PAGE, TAG),
    ("image/svg+xml", DRAWING, TAG),
    ("image/png", b"not a picture " + PAGE, TAG),
    ("application/json", json.dumps({TAG: {"output": f"line\n{TAG}"}}).encode(), f"{TAG}.output"),
    ("text/x-diff", f"@@ -1 +1 @@\n-old\n+{TAG}\n".encode(), TAG),
    ("text/plain", f"{TAG} in UTF-16".encode("utf-16"), f"{TAG} in UTF-16"),
    ("text/plain", "rm \u202etxt.sh \x1b[31mred".encode(), "rm ⟨U+202E⟩txt.sh red"),
    ("text/plain", b"W" * 200_001, "Download it for the rest"),
    ("application/octet-stream", b"\0\1\2", "It is not text"),
]


def hostile_run():
    script = Script("hostile").start(harness=TAG, session=TAG).command(f"echo '{TAG}' {'W' * 300}")
    for media_type, content, _ in [*PAYLOADS, ("image/png", PIXEL, "")]:
        script.add(Kind.LOG, {"name": TAG}, content, media_type)
    gaps = (Gap(missing="transcript", reason=TAG),)
    return script.commit(made_up_change("hostile"), gaps).end(gaps, outcome=TAG)


def check_that_it_stays_text(page):
    def is_inert():
        assert page.locator(":is(main, dialog) :is(img, iframe, [onload], script)").count() == 0

    page.set_viewport_size(NARROW)
    page.goto("/evidence")
    page.get_by_role("link", name=f"hostile {TAG}").click()
    expect(page.get_by_role("region", name="Gaps")).to_contain_text(f"transcript: {TAG}")
    page.get_by_role("link", name="echo").wait_for()
    is_inert()
    assert faults(page) == []

    page.get_by_role("link", name="echo").click()
    payload = page.get_by_role("region", name="Payload")
    expect(payload).to_contain_text("ok")
    for media_type, _, shown in PAYLOADS:
        before = payload.get_by_text("sha256:").inner_text()
        page.keyboard.press("j")
        expect(payload.get_by_text("sha256:")).not_to_have_text(before)
        expect(payload).to_contain_text(media_type)
        expect(payload).to_contain_text(shown)
        is_inert()
        if media_type == "text/html":
            with page.expect_download() as download:
                payload.get_by_role("button", name="Download").click()
            assert download.value.suggested_filename.endswith(".bin")
            assert download.value.path().read_bytes() == PAGE
    page.keyboard.press("j")
    expect(payload.get_by_role("img", name="A picture of 1 by 1 pixels")).to_be_visible()


def shown_command(page):
    page.get_by_role("heading", name="Check it yourself").locator("..").get_by_role(
        "button"
    ).click()
    return shlex.split(eventually(lambda: clipboard(page)))[1:]


def test_an_empty_folder_says_what_to_do_and_then_shows_what_arrives(page, cli):
    cli.json("setup", "threads")
    page.goto("/evidence")
    for name, title in (
        ("Commits", "No commit has evidence yet"),
        ("Landings", "No landing is on record"),
        ("Findings", "No finding is on record"),
        ("Releases", "No release is on record"),
        ("Custody", "No hold, extension or disposal"),
        ("Runs", "No evidence yet"),
    ):
        page.get_by_role("navigation", name="Evidence").get_by_role("link", name=name).click()
        expect(page.get_by_text(title)).to_be_visible()
        expect(page.get_by_text("Non-conforming: this store is a folder")).to_be_visible()
    expect(page.get_by_text("pensieve wrap -- make test")).to_be_visible()
    assert faults(page) == []

    assert cli.run("wrap", "--run", "first", "--", "git", "--version").returncode == 0
    page.get_by_role("link", name="first").click()
    verdict = json.loads(cli.run(*shown_command(page), "--json").stdout)
    assert (verdict["intact"], verdict["conforming"]) == (True, False)
    page.get_by_role("link", name="Log").first.click()
    expect(page.get_by_role("region", name="Payload")).to_contain_text("git version")
    expect(page.get_by_role("region", name="Payload")).to_contain_text("Not locked")


def test_on_a_folder_markup_is_text_and_no_flaw_looks_sound(page, visit, cli):
    change, loss = made_up_change("holed"), (Gap(missing="patch", reason="Lost."),)
    holed = Script("holed").start().command("first").command("second").commit(change).end()
    del holed.submissions[1]
    changed = Script("changed").start().command("make", b"as it was recorded")
    retries = Script("retried", 1).start().end(loss), Script("retried", 2).start().end()
    with running_sink(cli.data) as sink:
        for script in (hostile_run(), holed, changed, *retries):
            script.send(sink)
    files = (each for each in (cli.data / "evidence/store").rglob("*") if each.is_file())
    [stored] = (each for each in files if b"as it was recorded" in each.read_bytes())
    stored.chmod(0o600)
    stored.write_bytes(stored.read_bytes().replace(b"recorded", b"reworded"))
    cli.json("setup", "threads")

    page.goto("/evidence")
    expect(page.get_by_role("link", name="retried")).to_contain_text("1 earlier attempt not sealed")
    expect(page.get_by_role("link", name="changed")).to_contain_text("Not closed")
    page.get_by_role("link", name="holed").click()
    expect(page.get_by_role("region", name="Gaps")).to_contain_text("1 record never arrived")
    expect(page.get_by_text("1 record missing here.")).to_be_visible()
    expect(page.locator("main .tone-good")).to_have_count(0)

    for sha, said in ((change.sha[:7], "Records missing"), ("0" * 40, "No run claims this commit")):
        page.goto("/evidence")
        page.get_by_label("Go to a run or commit").fill(sha)
        page.keyboard.press("Enter")
        expect(page.get_by_role("heading", name=f"Commit {sha}")).to_be_visible()
        expect(page.get_by_text(said)).to_be_visible()

    page.goto("/evidence/runs?run=changed")
    page.get_by_role("link", name="make").click()
    expect(page.get_by_role("dialog").get_by_role("alert")).to_contain_text("cannot be read")
    expect(page.get_by_role("dialog")).not_to_contain_text("reworded")
    page.goto("/evidence/runs?identity=nobody")
    page.get_by_role("link", name="Show all").click()
    expect(page.get_by_role("link", name="holed")).to_be_visible()
    visit.excuse("Failed to load resource")
    check_that_it_stays_text(page)


@pytest.fixture
def team(tmp_path):
    with running_minio() as minio:
        with pytest.MonkeyPatch.context() as patch:
            store = locked_bucket(minio, patch)
        with TeamServer(tmp_path, "", "--evidence-store", store, **minio.environment) as server:
            yield server


def test_a_team_joins_at_the_tab_and_sees_a_conforming_store(browser, team):
    visit = Visit(browser, team.url)
    page = visit.page
    page.goto(team.link.replace("#", "?tab=evidence#"))
    page.get_by_label("Name").fill("ada")
    for label in ("Password", "The same again"):
        page.get_by_label(label).fill("long enough pass")
    page.get_by_role("button", name="Create the account").click()
    expect(page.get_by_text("pensieve evidence enrol create")).to_be_visible()
    expect(page.get_by_text("The store is conforming")).to_be_visible()

    credential = team.cli.json("evidence", "enrol", "create", COLLECTOR.identity)["credential"]
    with RemoteSink(Place(team.url, credential), Role.COLLECTOR) as sink:
        for script in (hostile_run(), Script("sound").start().end()):
            sink.submit(script.submissions)
    page.get_by_role("link", name="sound").click()
    team.cli.environment["PENSIEVE_EVIDENCE_TOKEN"] = team.token
    assert team.cli.json(*shown_command(page))["conforming"]

    methods = set()
    page.on("request", lambda each: methods.add(each.method))
    check_that_it_stays_text(page)
    expect(page.get_by_role("region", name="Payload")).to_contain_text("Until ")
    visit.context.close()
    assert (visit.complaints, methods) == ([], {"GET"})
