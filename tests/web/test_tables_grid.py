"""The list of tables and the grid, in Chromium."""

import pytest
from playwright.sync_api import expect

from pensieve.client.table_link import TableLink

from browser import NARROW, faults

pytestmark = pytest.mark.slow
MARKUP = "<img src=x onerror=alert(1)>"
FIELDS = [
    {"key": "task", "label": "Errand", "type": "text", "required": True},
    {"key": "cost", "label": "Cost", "type": "number"},
    {"key": "done", "label": "Done", "type": "boolean"},
    {"key": "due", "label": "When", "type": "datetime"},
    {"key": "haste", "label": "Haste", "type": "select", "options": ["later", "urgent"]},
]
RECORDS = [
    {"task": "Pay the rent", "cost": 900, "done": False, "haste": "urgent"},
    {"task": MARKUP, "cost": 15.5, "due": "2026-08-26T09:00:00.123Z", "haste": "later"},
    {"task": "Buy stamps", "cost": 4, "done": True},
]


@pytest.fixture
def cli(shared_cli):
    """One daemon serves them all."""
    return shared_cli


@pytest.fixture(autouse=True)
def call(cli):
    link = TableLink(*cli.client()._connection.address())
    for table in link.call("listTables", {})["tables"]:
        link.call("deleteTable", {"tableId": table["id"]})
    return lambda method, **params: link.call(method, params)


@pytest.fixture
def todo(call, page):
    call("createTable", name="Todo", fields=FIELDS)
    call("insertRecords", tableId="Todo", records=RECORDS)
    page.goto("/workspace/tables")
    page.get_by_role("link", name="Todo").click()
    expect(cell(page, 3, 0)).to_have_text("Buy stamps")
    return lambda: [each["values"] for each in call("queryRecords", tableId="Todo")["records"]]


def cell(page, row, column):
    return page.locator(f'[aria-rowindex="{row + 1}"]').get_by_role("gridcell").nth(column)


def enter(page, row, column, text):
    cell(page, row, column).click()
    page.keyboard.type(text)
    page.keyboard.press("Enter")


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def test_sorting_filtering_and_exporting(page, todo):
    expect(cell(page, 2, 0)).to_have_text(MARKUP)
    button(page, "Cost").click()
    expect(cell(page, 1, 0)).to_have_text("Buy stamps")
    button(page, "Filter").click()
    page.get_by_label("Field", exact=True).select_option("cost")
    page.get_by_label("Test").select_option("gt")
    page.get_by_label("Value").fill("10")
    expect(page.get_by_text("2 of 3 records")).to_be_visible()
    page.reload()
    expect(cell(page, 2, 0)).to_have_text("Pay the rent")
    with page.expect_download() as download:
        button(page, "Export as CSV").click()
    lines = download.value.path().read_text().splitlines()
    assert [line.split(",")[1] for line in lines[1:]] == ["15.5", "900"]
    page.get_by_label("Find in the table").fill("URG")
    expect(page.get_by_text("1 of 3 records")).to_be_visible()
    assert faults(page) == []
    page.emulate_media(color_scheme="dark")
    page.set_viewport_size(NARROW)
    assert faults(page) == []


def test_editing_with_the_keyboard(visit, page, todo):
    editor = page.locator(".cell-editor")
    enter(page, 1, 1, "12x")
    expect(page.get_by_text('"12x" is not a number')).to_be_visible()
    page.keyboard.press("Backspace")
    page.keyboard.press("Tab")
    expect(editor).to_have_count(0)
    page.keyboard.press("Enter")
    expect(cell(page, 1, 2)).to_have_text("Yes")
    for key in ("ArrowRight", "ArrowDown", "Enter", "Enter"):
        page.keyboard.press(key)
    expect(editor).to_have_count(0)
    for key in ("End", "F2", "u", "Tab"):
        page.keyboard.press(key)
    expect(editor).to_have_count(0)
    first, second, third = todo()
    assert (first["cost"], first["done"], third["haste"]) == (12, True, "urgent")
    assert second["due"] == RECORDS[1]["due"]
    page.get_by_role("button", name="Undo").click()
    expect(cell(page, 3, 4)).to_have_text("")

    button(page, "Add a record").click()
    page.keyboard.type("Feed the cat")
    assert faults(page) == []
    page.keyboard.press("Control+Enter")
    expect(cell(page, 4, 0)).to_have_text("Feed the cat")
    cell(page, 1, 0).click()
    for key in ("Space", "ArrowDown", "ArrowDown", "Shift+Space", "Delete"):
        page.keyboard.press(key)
    button(page, "Delete").click()
    expect(cell(page, 1, 0)).to_have_text("Feed the cat")
    assert len(todo()) == 1
    visit.excuse("400")


def test_an_edit_never_silently_overwrites_another(visit, page, call, todo):
    def meanwhile(values):
        cell(page, 1, 0).dblclick()
        page.keyboard.type("!")
        call("updateRecords", tableId="Todo", records=[{"id": 1, "values": values}])
        page.keyboard.press("Enter")
        expect(page.locator(".cell-editor")).to_have_count(0)

    meanwhile({"cost": 950})
    assert [*todo()[0].values()][:2] == ["Pay the rent!", 950]
    meanwhile({"task": "Theirs"})
    expect(page.get_by_role("dialog")).to_contain_text("Pay the rent!!")
    assert faults(page) == []
    button(page, "Keep theirs").click()
    expect(cell(page, 1, 0)).to_have_text("Theirs")
    meanwhile({"task": "Theirs again"})
    assert todo()[0]["task"] == "Theirs again"
    button(page, "Use mine").click()
    expect(cell(page, 1, 0)).to_have_text("Theirs!")
    visit.excuse("409")


def test_importing_asks_what_the_file_leaves_open(page, call):
    page.goto("/workspace/tables")
    expect(page.get_by_text("No tables yet")).to_be_visible()
    content = "Sightings\n\nBird;Seen\nTern;01/02/2026\nAuk;02/03/2026\n"
    file = {"name": "Birds.csv", "mimeType": "text/csv", "buffer": content.encode()}
    page.locator("input[type=file]").set_input_files(file)
    expect(page.get_by_role("alert")).to_contain_text('"01/02/2026" could be')
    page.get_by_label("Dates", exact=True).select_option("dmy")
    page.get_by_label("How to read Bird").select_option("select")
    expect(button(page, "Import 2 records")).to_be_enabled()
    assert faults(page) == []
    button(page, "Import 2 records").click()
    expect(cell(page, 1, 1)).to_have_text("1 Feb 2026")

    button(page, "Add a field").click()
    page.keyboard.type("Seen by")
    page.keyboard.press("Enter")
    expect(page.get_by_role("columnheader", name="Seen by")).to_be_visible()
    fields = call("getTable", tableId="Birds")["table"]["fields"]
    assert [(f["key"], f["options"]) for f in fields[::2]] == [
        ("bird", ["Tern", "Auk"]),
        ("seen_by", None),
    ]
    for name in ("Rename or delete the table", "Delete table", "Delete table"):
        button(page, name).click()
    expect(page.get_by_text("No tables yet")).to_be_visible()


def test_scrolling_through_more_rows_than_a_page_can_be_tall(page, cli, tmp_path):
    (path := tmp_path / "Many.csv").write_text("n\n" + "".join(f"{n}\n" for n in range(260_000)))
    table = cli.client().import_table(path)["table"]["id"]
    page.goto(f"/workspace/tables/{table}?sort=n&desc=1")
    cell(page, 1, 0).get_by_text("259,999").click()
    page.keyboard.press("Control+End")
    expect(cell(page, 260_000, 0)).to_have_text("0")
    expect(cell(page, 260_000, 0)).to_be_in_viewport(ratio=0.9)
    page.get_by_role("grid").evaluate("grid => grid.scrollTop /= 2")
    expect(cell(page, 130_000, 0)).to_have_text("130,000")
    assert page.get_by_role("row").count() < 60
    expect(page.get_by_text("search leaves out the last 249,951")).to_be_visible()
