"""Tables as people save them, and our own exports."""

import csv
import io
import random
import subprocess
import unicodedata
import zipfile
from datetime import date, datetime

import pytest
import xlsxwriter
from python_calamine import CalamineWorkbook
from tables_support import FIELDS, PRIORITIES

from pensieve.core.errors import InvalidRequestError

from support import need

CLEAN = """\
name,postcode,placed,amount,paid
Zoë Müller,01067,2026-01-15,1234.5,true
"Smith, John",75001,2026-02-03,-19.99,false
José Álvarez,29001,2026-03-28,,true
"""
RECORDS = [
    dict(zip(("name", "postcode", "placed", "amount", "paid"), values, strict=True))
    for values in [
        ("Zoë Müller", "01067", "2026-01-15", 1234.5, True),
        ("Smith, John", "75001", "2026-02-03", -19.99, False),
        ("José Álvarez", "29001", "2026-03-28", None, True),
    ]
]
GERMAN = """\
Bestellungen;;;;\r
Stand:;1.4.2026;;;\r
;;;;\r
Name;Postcode;Placed;Amount;Paid\r
Zoë Müller;01067;15.01.2026;1.234,50 €;Yes\r
\r
Smith, John;75001;03.02.26;-19,99 €;No\r
José Álvarez;29001;28.3.2026;n/a;YES\r
Summe;;;1.214,51 €;\r
"""
SAVED = {
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16 with no mark": CLEAN.encode("utf-16-le"),
    "windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "with units": CLEAN.replace("paid\n", "paid\n,,,$,-\n"),
    "with one unit": CLEAN.replace("paid\n", "paid\n,,,$,\n"),
    "with accents apart": unicodedata.normalize("NFD", CLEAN),
    "with a trailing minus": CLEAN.replace("-19.99", "19.99-"),
    "fenced": f"```csv\n{CLEAN}```\n",
    "old mac": CLEAN.replace("\n", "\r"),
    "marked and declared": f"\ufeffsep=,\n{CLEAN}",
    "german": GERMAN.encode("cp1252"),
    "padded": CLEAN.replace(",", " , ").replace('Smith ,  John" ', 'Smith, John"'),
    "headings again": CLEAN.replace("José", "name,postcode,placed,amount,paid\nJosé"),
    "american": CLEAN.replace("2026-01-15", "1/15/2026")
    .replace("2026-02-03", "2/3/26")
    .replace("2026-03-28", '"March 28th, 2026"')
    .replace("1234.5", '"$1,234.50"')
    .replace("-19.99", "($19.99)"),
}


def workbook(**sheets):
    with xlsxwriter.Workbook(
        content := io.BytesIO(), {"default_date_format": "d/m/yy h:mm"}
    ) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for at, row in enumerate(rows):
                sheet.write_row(at, 1, row)
    return content.getvalue()


@pytest.mark.parametrize("content", [CLEAN, *SAVED.values()], ids=["clean", *SAVED])
def test_a_file_as_people_save_it_imports_as_the_clean_one(lone_agent, content):
    assert lone_agent.imported(content) == RECORDS


def test_what_is_skipped_is_counted(lone_agent):
    assert lone_agent.import_file(GERMAN, preview=True).notes == [
        "Rows above the headings, skipped: 2.",
        "Empty rows, skipped: 2.",
        "Rows of totals, skipped (line 9): 1.",
        '"Postcode" is text, since "01067" on line 5 looks like a code.',
        '"Amount" is in €, and is kept without the sign.',
        'Cells that say "n/a", taken as empty: 1.',
    ]
    notes = lone_agent.import_file("n\nabout 1\n2\n3\n", preview=True).notes
    assert notes == ['"n" is text, since "about 1" on line 2 is not a number.']
    (note,) = lone_agent.import_file("on,n\n46037,46037\n46081,7\n", preview=True).notes
    assert note.startswith('"on" is read as numbers. If they are dates')


@pytest.mark.parametrize(
    ("content", "words", "option", "value"),
    [
        (
            "a\n01/02/2026",
            "could be 2026-02-01 .* or 2026-01-02",
            {"dateOrder": "dmy"},
            "2026-02-01",
        ),
        ("a;b\n1.234;x", "Line 2, .* could be 1234.0 .* or 1.234", {"decimal": "comma"}, 1234),
        ('a,b\n"1,234",x', "could be", {"decimal": "comma"}, 1.234),
        (
            "a\n2026-07-01 2:30 pm",
            "no offset",
            {"timezone": "Europe/Paris"},
            "2026-07-01T12:30:00.000Z",
        ),
        ("1,x\n2,y", "Line 1 looks like a record", {"headerRow": 0}, 1),
        ("a,b\nx,y\nx,y\nx,y,z", "Line 4 has 3 cells", {"separator": ";"}, "x,y"),
    ],
)
def test_an_open_question_names_its_cause_and_its_option(lone_agent, content, words, option, value):
    (name,) = option
    with pytest.raises(InvalidRequestError, match=f"{words}.* Set {name} "):
        lone_agent.import_file(content)
    assert lone_agent.import_file(content, preview=True).question.option == name
    assert next(iter(lone_agent.imported(content, **option)[0].values())) == value


@pytest.mark.parametrize(
    ("content", "values"),
    [
        ("a,b\n01/02/2026,13/02/2026", ["2026-02-01", "2026-02-13"]),
        ("a;b\n1.234;0,5", [1234, 0.5]),
        ("a,b\n01.02.2026,1.234", ["2026-02-01", 1.234]),
        ("a,b,c,d\n+4915112345678,12345678901234567890,1.2.10,12E3", None),
        ("a,b\n\ufa19,\u2126", None),
        ("a,b\n(none),\nx,y", ["(none)", None]),
        ("a,b,c\n5%,1e-3,1 000", [0.05, 0.001, 1000]),
        (",a,a,A\n0,x,y,z", [0, "x", "y", "z"]),
        ("country,2020,2021\nPeru,1,2", ["Peru", 1, 2]),
        ("a\n1,5\n2,25", [1.5]),
        ('a\n"Tue, 25 Aug 2026 09:00:00 +0200"', ["2026-08-25T07:00:00.000Z"]),
        ('a,b\n"x" ,5" disk', ["x", '5" disk']),
    ],
)
def test_types_are_worked_out_without_changing_a_value(lone_agent, content, values):
    assert list(lone_agent.imported(content)[0].values()) == (
        values or content.split()[1].split(",")
    )


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", "no rows"),
        ('a,b\n"open,1\nx,2\n', "Line 2 cannot be read as CSV"),
        ('[{"a": 1}]', "JSON"),
        (b"%PDF-1.7\n" + bytes(range(256)) * 9, "not text|not a table"),
        (",".join(f"c{n}" for n in range(201)), "200 fields"),
    ],
)
def test_what_is_no_table_is_refused(lone_agent, content, words):
    with pytest.raises(InvalidRequestError, match=words):
        lone_agent.import_file(content)


def test_adding_to_a_table_matches_labels_and_keys_and_is_all_or_nothing(agent):
    table = agent.make()
    good = "PRIORITY,what to do,Cost,day,extra\nUrgent,007,01,46037,x\n"
    with pytest.raises(InvalidRequestError, match='no field for "extra"'):
        agent.import_file(good, table=table)
    with pytest.raises(InvalidRequestError, match=r'Line 3, column "PRIORITY": "high" is not one'):
        agent.import_file(f"{good}high,,,,\n", table=table, type=["extra=skip"])

    def leave(_):
        raise InvalidRequestError("Gone.")

    with pytest.raises(InvalidRequestError, match="Gone"):
        agent.import_file(CLEAN, leave)
    assert [each["recordCount"] for each in agent("listTables")["tables"]] == [0]
    (record,) = agent.imported(good, table=table, type=["extra=skip"])
    assert [*record.values()] == ["007", 1, None, "2026-01-15", None, "urgent"]


TEXTS = [
    *("=1+1", "+1", "-1", "@SUM(A1)", "\t=1", "\r=1", "\n=1", " =1", "＝1", "'=1", "''-", "'a"),
    *('a"b', "a,b;=c", "a\r\nb", " a ", " ", "007", "N/A", "_x000D_", "\x01", "{=1}", "Total"),
    *("http://example.com", "<r><t>a</t></r>", "<r></r></is><f>1+1</f><is><r></r>", "😀"),
]


def awkward_table(agent):
    chance = random.Random(5)
    pools = {
        "cost": [0, -1, 1.234, 0.1 + 0.2, 1e21, -1e-9, 2**45, 123456789012345.67],
        "done": [True, False],
        "day": ["0001-01-01", "1900-02-28", "2026-08-26", "9999-12-31"],
        "due": ["2026-08-26T00:00:00Z", "2026-08-26T23:59:59.999Z", "2026-01-01T00:00:00.000001Z"],
        "priority": PRIORITIES,
    }
    records = [
        {"task": text, **{key: chance.choice([*pool, None]) for key, pool in pools.items()}}
        for text in TEXTS * 3
    ]
    fields = [FIELDS[0] | {"label": "=cmd"}, *FIELDS[1:]]
    return agent.make(records, fields), fields


@pytest.mark.parametrize("format", ["csv", pytest.param("xlsx", marks=pytest.mark.slow)])
def test_an_export_imports_back_to_the_same_values(lone_agent, format):
    table, fields = awkward_table(lone_agent)
    content, values = lone_agent.export(table, format=format), lone_agent.values(table)
    assert lone_agent.imported(content, table=lone_agent.make(fields=fields)) == values
    assert [[*each.values()] for each in lone_agent.imported(content)] == [
        [*each.values()] for each in values
    ]


def test_no_exported_cell_or_heading_is_a_formula(lone_agent):
    table, _ = awkward_table(lone_agent)
    text = io.StringIO(lone_agent.export(table).decode("utf-8-sig"), newline="")
    assert [row for row in csv.reader(text) if row[0].lstrip().startswith((*"=+-@",))] == []
    content = io.BytesIO(lone_agent.export(table, format="xlsx"))
    assert b"<f>" not in zipfile.ZipFile(content).read("xl/worksheets/sheet1.xml")
    content.seek(0)
    assert CalamineWorkbook.from_filelike(content).get_sheet_by_index(0).to_python()[1][0] == "=1+1"


@pytest.mark.slow
def test_an_export_has_the_filter_and_order_of_a_query(agent):
    table = agent.make({"cost": n % 97, "task": f"t{n % 13}"} for n in range(5000))
    where = {"field": "cost", "op": "lt", "value": 30}
    for order in (None, [{"field": "task", "direction": "desc"}, {"field": "cost"}]):
        rows = csv.reader(io.StringIO(agent.export(table, where=where, orderBy=order).decode()))
        assert [row[:2] for row in rows][1:] == [
            [each["task"], str(each["cost"])]
            for each in agent.values(table, where=where, orderBy=order)
        ]


@pytest.mark.slow
def test_a_workbook_with_several_sheets(lone_agent):
    rows = [[], ["Orders"], [], ["when", "day", "n", "ok"]]
    rows += [[datetime(2026, 1, 5, 9, 30), date(2026, 1, 2), 1.234, True]]
    alone = workbook(Notes=[["Read me"], ["From the shop"]], Orders=rows)
    result = lone_agent.import_file(alone, timezone="UTC")
    assert (result.record_count, result.sheets) == (1, ["Notes", "Orders"])
    assert 'Sheets with only a few lines of remarks, skipped: "Notes".' in result.notes
    content = workbook(Empty=[], Notes=[["by", "on"], ["Ada", "Monday"]], Orders=rows)
    with pytest.raises(InvalidRequestError, match=r"Set sheet \(--sheet\) to Notes or Orders"):
        lone_agent.import_file(content)
    with pytest.raises(InvalidRequestError, match=r"Row 5, .* Set timezone"):
        lone_agent.import_file(content, sheet="Orders", headerRow=4)
    assert lone_agent.imported(content, sheet="Orders", timezone="-05:00", decimal="comma") == [
        {"when": "2026-01-05T14:30:00.000Z", "day": "2026-01-02", "n": 1.234, "ok": True}
    ]
    with pytest.raises(InvalidRequestError, match="workbook cannot be read"):
        lone_agent.import_file(content[:2000])


@pytest.mark.slow
def test_a_sheet_that_would_fill_the_memory_is_refused(lone_agent):
    with xlsxwriter.Workbook(content := io.BytesIO()) as book:
        (sheet := book.add_worksheet()).write("A1", "a")
        sheet.write("XFD1048576", "z")
    with pytest.raises(InvalidRequestError, match=r"Cell limit exceeded|over 3 GB"):
        lone_agent.import_file(content.getvalue())


@pytest.mark.slow
def test_files_that_libreoffice_saved(lone_agent, tmp_path):
    need("soffice")

    def saved(source, kind):
        command = ["soffice", f"-env:UserInstallation=file://{tmp_path}/profile", "--headless"]
        command += ["--convert-to", kind, "--outdir", tmp_path / "out", source]
        subprocess.run(command, check=True, capture_output=True, timeout=120)
        return (tmp_path / "out" / f"{source.stem}.{kind.partition(':')[0]}").read_bytes()

    source = tmp_path / "orders.xlsx"
    source.write_bytes(lone_agent.export(lone_agent.import_file(CLEAN).table.id, format="xlsx"))
    for kind in ("ods", "xls", "csv:Text - txt - csv (StarCalc):59,34,1"):
        assert lone_agent.imported(saved(source, kind)) == RECORDS, kind
    (source := tmp_path / "awkward.csv").write_bytes(
        lone_agent.export(awkward_table(lone_agent)[0])
    )
    assert b"table:formula" not in saved(source, "fods")
