"""Agents, tools and calls in Chromium, and a project's whole way from an empty folder."""

import json
import re

import pytest
import yaml
from fake_oauth import Served, Service
from playwright.sync_api import expect

from broker_support import KEY, document, kennel, recording
from browser import NARROW, Visit, faults
from weather_server import weather

pytestmark = pytest.mark.slow

PASSWORD = "several unrelated words"
MARKUP = "<img src=x onerror=alert(1)>"
REPORT = """
import { Connector, DogApi, Tables, Weather } from "@pensieve/sdk";

const breeds = await Connector.create(DogApi).listBreeds({ limit: 2 });
const { celsius } = await Connector.create(Weather).getForecast({ city: "Oslo" });
const tables = Connector.create(Tables);
const { table } = await tables.createTable({
  name: "Walks",
  fields: [
    { key: "breed", label: "Breed", type: "text" },
    { key: "celsius", label: "Temperature", type: "number" },
  ],
});
const records = breeds.map(({ name }) => ({ breed: name, celsius }));
await tables.insertRecords({ tableId: table.id, records });
"""
TWIN = """
from pensieve.sdk import Connector, DogApi, Weather

print(Connector.create(DogApi).list_breeds(limit=1))
print(Connector.create(Weather).get_forecast(city="Oslo"))
"""


def press(page, name):
    top = page.locator("dialog, body:not(:has(dialog))")
    top.get_by_role("button", name=name, exact=True).click()


def fill(page, **values):
    for label, value in values.items():
        page.get_by_label(label.replace("_", " "), exact=True).fill(value)


def register(page, name, way="OpenAPI"):
    page.goto("/workspace/tools")
    press(page, "Register a tool")
    page.get_by_role("radio", name=way).check()
    fill(page, Name=name)


def test_from_an_empty_folder_to_the_grid(browser, team, cli):
    (folder := cli.home / "project").mkdir()
    visit = Visit(browser, team.url)
    page = visit.page
    page.goto(team.link)
    fill(page, Name="admin", Password=PASSWORD, The_same_again=PASSWORD)
    press(page, "Create the account")
    page.get_by_role("navigation").first.wait_for()

    def run(*arguments):
        return cli.run(*arguments, cwd=folder)

    with cli.start("setup", "--server", team.url, "--no-browser", cwd=folder, text=True) as setup:
        try:
            page.goto(next(filter(None, (re.search(r"http\S+\?\S+", s) for s in setup.stderr)))[0])
            page.get_by_label("New agent's name").fill("reporter")
            press(page, "Allow")
            assert setup.wait(60) == 0
        finally:
            setup.kill()

    with Served().serve(kennel()) as dogs, Served().serve(weather().streamable_http_app()) as sky:
        register(page, "dog-api")
        fill(page, Document_URL=f"{dogs.base}/openapi.json")
        page.get_by_label("Credential").select_option("header")
        fill(page, Header="X-API-Key", Key=KEY)
        press(page, "Register")
        expect(page.get_by_role("alert")).to_contain_text("private address")
        page.get_by_label("Allow private addresses").check()
        press(page, "Register")
        page.get_by_text("No agent can call it yet").wait_for()
        press(page, "Grant")
        page.get_by_role("radio", name="Only some").check()
        page.get_by_role("checkbox", name="listBreeds").check()
        press(page, "Grant")
        page.get_by_role("link", name="reporter").wait_for()
        for words in (
            ("add", "weather", "--mcp", f"{sky.base}/mcp", "--allow-private"),
            ("grant", "weather", "reporter"),
        ):
            team.cli.json("tools", *words)

        assert run("sdk", "sync").returncode == 0
        (folder / "report.ts").write_text(REPORT)
        (folder / "twin.py").write_text(TWIN)
        for script in ("report.ts", "twin.py"):
            done = run("run", script)
            assert done.returncode == 0, done.stderr
        assert re.search("Akita.*\n.*11.5", done.stdout)
        assert not [f for f in folder.rglob("*") if f.is_file() and KEY.encode() in f.read_bytes()]
        page.goto("/workspace/tables")
        page.get_by_role("link", name="Walks").click()
        expect(page.get_by_role("grid")).to_contain_text(
            re.compile("Akita.*11.5.*Beagle.*11.5", re.S)
        )

        asked = {"toolId": "dog-api", "method": "listBreeds"}
        call = {"jsonrpc": "2.0", "id": 1, "method": "agent.sdk.tool.invoke", "params": asked}
        stranger = team.http.post("/api/v1/access/tokens", json={"name": "stranger"}).json()
        with team.client(stranger["token"]) as client:
            assert client.post("/rpc", json=call).json()["error"]["code"] == -32001
            assert client.get("/api/v1/workspace/calls").status_code == 403
        page.goto("/workspace/tools/dog-api")
        press(page, "Revoke reporter")
        page.get_by_text("No agent can call it yet").wait_for()
        refused = run("run", "twin.py")
        assert (refused.returncode, "Tool is not connected" in refused.stderr) == (1, True)

    page.goto("/workspace/calls")
    page.get_by_label("Outcome").select_option("refused")
    expect(page.locator(".logged > summary")).to_contain_text(["reporter", "stranger"])
    assert KEY not in team.log.read_text()
    visit.context.close()
    # The browser asks the callback for an icon while `setup` ends, or after.
    visit.excuse("403", "/callback", "favicon", "ERR_CONNECTION_", "ERR_EMPTY_RESPONSE")
    assert visit.complaints == []


def test_the_pages(visit, page, cli, tmp_path):
    for name, words in (
        ("calls", "No call yet"),
        ("tools", "No tool yet"),
        ("agents", "No agent yet"),
    ):
        page.goto(f"/workspace/{name}")
        page.get_by_text(words).wait_for()
    press(page, "New agent")
    fill(page, Name=MARKUP)
    press(page, "Create")
    token = page.locator("dialog pre").inner_text()
    press(page, "Done")
    page.get_by_role("button", name="New token").wait_for()
    assert token not in page.content()
    assert faults(page) == []

    with recording() as service:
        service.answer = lambda request: (200, {}, {"path": request.path, "said": MARKUP})
        listing = {"operationId": "list", "summary": MARKUP}
        listing["parameters"] = [{"name": "q", "in": "query", "required": True}]
        paths = {"/things": {"get": listing, "trace": {}}}
        (file := tmp_path / "api.yaml").write_text(
            yaml.safe_dump(document(paths, service.url)), "utf-16"
        )
        register(page, "")
        page.get_by_role("radio", name="A file").check()
        page.get_by_label("Document file").set_input_files(file)
        assert faults(page) == []
        press(page, "Register")
        page.get_by_text("1 operation cannot be offered").click()
        press(page, "Grant")
        press(page, "Grant")
        page.get_by_text("Every method, and any").wait_for()
        assert faults(page) == []

        page.get_by_role("button", name="GET /things").click()
        press(page, "Describe")
        fill(page, Description="Give q.")
        press(page, "Save")
        page.locator("dialog .plain").get_by_text("Give q.").wait_for()
        fill(page, Arguments="{}")
        press(page, "Call")
        expect(page.get_by_role("alert")).to_contain_text("'q' is a required property")
        fill(page, Arguments='{"q": "a b"}')
        press(page, "Call")
        expect(page.locator(".result")).to_contain_text("/things?q=a%20b")
        assert faults(page) == []
        press(page, "Close")

    press(page, "Edit")
    fill(page, Name="Other things")
    press(page, "Save")
    page.get_by_role("heading", name="other-things").wait_for()
    page.set_viewport_size(NARROW)
    assert faults(page) == []
    page.get_by_role("link", name="Calls").last.click()
    expect(page.locator(".logged > summary")).to_contain_text(["Succeeded", "Invalid"])
    assert faults(page) == []
    assert service.url in json.dumps(cli.client()._get("/about")["connections"])
    page.go_back()
    press(page, "Delete the tool")
    press(page, "Delete")
    page.get_by_text("No tool yet").wait_for()
    visit.excuse("400")


def test_signing_in_to_an_mcp_server(visit, page):
    with Service() as service:
        register(page, "tracker", "MCP server")
        fill(page, Server_URL=service.url)
        page.get_by_label("Credential").select_option("oauth")
        press(page, "Register")
        press(page, "Sign in")
        press(page, "Allow")
        page.get_by_role("heading", name="4 methods").wait_for()
        assert "code=" not in page.url
        visit.excuse(service.base, "404")
