"""Every reader passes the same tests, on files built here or saved by LibreOffice."""

import json
import random
import struct
from email.message import EmailMessage
from html import escape
from pathlib import Path
from typing import NamedTuple
from xml.sax.saxutils import quoteattr

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pensieve.app.views import Caller
from pensieve.sources.files import formats
from pensieve.sources.files.extraction import extract
from pensieve.sources.files.formats.registry import READERS
from pensieve.sources.files.owners import owner_of
from pensieve.sources.files.rules import Skip

import iwork
import office
from office import AUTHOR, zipped
from support import write

FIRST, SECOND = "The lighthouse by the café, маяк.", "The breakwater held."


class Sample(NamedTuple):
    locator: str | None
    """Of the second sentence."""
    words: str = "café маяк"
    has_author: bool = True
    absent: str = ""


def mail():
    message = EmailMessage()
    message["From"], message["Subject"] = f"{AUTHOR} <zoe@example.invalid>", FIRST
    message.set_content(f"<p>{SECOND}</p><style>hidden</style>", "html", cte="base64")
    message.add_attachment(b"hidden", "application", "zip", filename="soundings.zip")
    return bytes(message)


def notebook():
    picture = {"data": {"image/png": "hidden", "text/plain": ["soundings"]}}
    cells = [
        {"source": [FIRST, "\n![](data:image/png;base64,hidden)"]},
        {"source": f"print({SECOND!r})", "outputs": [picture, {"ename": "Oops", "evalue": "reef"}]},
    ]
    return json.dumps({"metadata": {"authors": [{"name": AUTHOR}]}, "cells": cells})


def book(**more):
    package = f"""<package xmlns:dc="urn:dc"><dc:creator>{AUTHOR}</dc:creator>
    <item id="y" href="a.html"/><item id="x" href="z%20z.html"/>
    <itemref idref="x"/><itemref idref="y"/></package>"""
    container = '<container><rootfile full-path="b/p.opf"/></container>'
    parts = {"b/p.opf": package, "b/a.html": SECOND, "b/z z.html": FIRST}
    return zipped({"META-INF/container.xml": container, **parts, **more})


def table():
    rows = [mark + text.encode().ljust(60) for mark, text in ((b" ", FIRST), (b" ", SECOND))]
    header = struct.pack("<4xIHH20x11s5xB15x", 3, 65, 61, b"NOTE", 60)
    return header + b"\r" + b"".join(rows) + b"*hidden".ljust(61)


BUILT = {
    "a.pdf": (office.pdf("The lighthouse", SECOND, author=r"Zo\353 Marsh"), Sample("page 2", "")),
    "a.fodt": (office.REPORT, Sample(None)),
    "a.fodp": (office.TALK, Sample("slide 2")),
    "a.fods": (office.BUDGET, Sample("sheet Repairs", "café маяк 48213 Quibble")),
    "a.epub": (book(), Sample("section 2")),
    "a.dbf": (table(), Sample(None, has_author=False, absent="hidden")),
    "a.eml": (mail(), Sample(None, "café маяк soundings", absent="hidden")),
    "a.ipynb": (notebook(), Sample("cell 2", "маяк soundings reef", absent="hidden")),
    "a.pages": (iwork.pages(FIRST, SECOND), Sample(None, has_author=False)),
    "a.key": (iwork.keynote(FIRST, SECOND), Sample("slide 2", "маяк", False, "Placeholder")),
    "a.numbers": (iwork.numbers(A=FIRST, B=SECOND), Sample("sheet B", has_author=False)),
    "a.html": (
        f'<meta charset="cp1251"><meta name=Author content="Zo&euml; Marsh"><script>hidden</script>'
        f"<p>{FIRST}<p>The <b>break</b>water held.".encode("cp1251", "xmlcharrefreplace"),
        Sample(None, absent="hidden"),
    ),
    "a.doc": (
        rb"{\rtf1\ansicpg1252{\info{\author Zo\'eb Marsh}}The lighthouse caf"
        b"\xe9"
        rb"\u-10179?\u-8704?\par The breakwater held.{\*\footnote soundings}}",
        Sample(None, "café soundings"),
    ),
    "a.srt": (
        f"1\r\n00:00:01,000 --> 00:00:02,000\r\n{FIRST}\r\n\r\n"
        f"2\r\n00:12:30,500 --> 00:12:33,000\r\n<i>{SECOND}</i>\r\n".encode("utf-16"),
        Sample("12:30", has_author=False),
    ),
    "a.vtt": (
        f"WEBVTT\n\nNOTE hidden\n\n00:01.000 --> 00:02.000\n<v Ivo>{FIRST}\n\n"
        f"hidden\n01:02:03.000 --> 01:02:04.000 line:0\n{SECOND}\n",
        Sample("1:02:03", "маяк Ivo", False, "hidden"),
    ),
}
_BODY = "café маяк ebb flood starboard keel Barnacles Sidebar"
_PAGE = f"{_BODY} Letterhead Smallprint"
SAVED = {
    **{
        f"report.{each}": Sample(None, f"{_PAGE} Quibble")
        for each in "odt ott fodt doc docx dotx docm rtf".split()
    },
    "report.pdf": Sample("page 2", _PAGE),
    "report.html": Sample(None, _PAGE),
    "report.epub": Sample("section 1", _BODY),
    "report.uot": Sample(None, _PAGE, has_author=False),
    **{
        f"talk.{each}": Sample("slide 2", "café маяк ebb flood Barnacles")
        for each in "odp otp fodp odg ppt pps pptx ppsx potx".split()
    },
    "talk.uop": Sample(None),
    **{
        f"budget.{each}": Sample("sheet Repairs", "café маяк ebb flood 48213 Quibble")
        for each in "ods ots xls xlt xlsx xlsm".split()
    },
    "budget.fods": Sample("sheet Repairs", "café маяк ebb flood 48213"),
    "budget.uos": Sample(None),
}
SAMPLES = [
    *(pytest.param("built", name, sample, id=name) for name, (_, sample) in BUILT.items()),
    *(pytest.param("saved", *each, id=each[0], marks=pytest.mark.slow) for each in SAVED.items()),
]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    return write(tmp_path_factory.mktemp("built"), {name: each[0] for name, each in BUILT.items()})


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    flat = {"report.fodt": office.REPORT, "talk.fodp": office.TALK, "budget.fods": office.BUDGET}
    sources, folder = write(tmp_path_factory.mktemp("flat"), flat), tmp_path_factory.mktemp("saved")
    for name in SAVED:
        stem, extension = name.split(".")
        office.convert(sources.glob(f"{stem}.*"), extension, folder)
    return folder


def read(path):
    return extract(str(path), READERS[path.suffix[1:]])


def test_every_reader_is_registered_and_has_a_sample():
    modules = {path.stem for path in Path(formats.__file__).parent.glob("*.py")}
    sampled = {READERS.get(name.split(".")[1]) for name in BUILT | SAVED} - {None}
    assert modules - {"__init__", "registry", "pieces", "microsoft"} == sampled


@pytest.mark.parametrize(("where", "name", "sample"), SAMPLES)
def test_a_document_is_found_by_its_content(shared_app, request, where, name, sample):
    folder = request.getfixturevalue(where)

    def hits(query):
        return shared_app.search(f"{query} ext:{name.split('.')[1]}", folder).hits

    (hit,) = hits("breakwater")
    assert (hit.title, hit.kind, hit.locator, hit.unread) == (name, "doc", sample.locator, None)
    assert hit.author == (AUTHOR if sample.has_author else owner_of(hit.path))
    assert len(hits("by:marsh")) == sample.has_author
    assert [word for word in ("lighthouse", *sample.words.split()) if not hits(word)] == []
    lines = shared_app.inner.reader.read(hit.path, Caller("all")).text.split("\n")
    assert SECOND in lines[hit.line - 1]
    assert not any(word in line for word in sample.absent.split() for line in lines)


@pytest.mark.parametrize(("where", "name", "sample"), SAMPLES)
def test_a_spoilt_document_gives_text_or_a_reason(request, tmp_path, where, name, sample):
    data, chance = (request.getfixturevalue(where) / name).read_bytes(), random.Random(name)
    for _ in range(8):
        cut, length = chance.randrange(len(data)), chance.choice([1, 20, len(data)])
        spoilt = data[:cut] + chance.randbytes(min(length, 20)) + data[cut + length :]
        found = read(write(tmp_path, {name: spoilt}) / name)
        assert bool(found.sections) != bool(found.skip and found.skip.phrase)


def test_locked_documents(tmp_path):
    lock = '<e><CipherReference URI="b/z%20z.html"/></e>'
    files = {
        "a.odt": zipped({"META-INF/manifest.xml": "<manifest:encryption-data/>"}),
        "a.epub": book(**{"META-INF/encryption.xml": lock}),
        "a.pages": zipped({".iwpv2": "", "Index/Document.iwa": "?"}),
        "a.eml": "Content-Type: multipart/encrypted; boundary=b\n\n--b--",
    }
    assert {read(write(tmp_path, files) / name).skip for name in files} == {Skip.ENCRYPTED}


@pytest.mark.slow
def test_locked_pdf_and_word_files(saved, tmp_path):
    options = {
        "EncryptFile": {"type": "boolean", "value": "true"},
        "DocumentOpenPassword": {"type": "string", "value": "open"},
    }
    office.convert([saved / "report.odt"], f"pdf:writer_pdf_Export:{json.dumps(options)}", tmp_path)
    data = bytearray((saved / "report.doc").read_bytes())
    data[data.index(b"\xec\xa5") + 11] |= 1  # The flag that Word sets when there is a password.
    write(tmp_path, {"report.doc": bytes(data)})
    assert {read(tmp_path / name).skip for name in ("report.pdf", "report.doc")} == {Skip.ENCRYPTED}


def test_reading_stops_once_there_is_enough(tmp_path):
    body = "<text:p>A paragraph of filler.</text:p>" * 10_000 + "<not well formed"
    path = write(tmp_path, {"a.fodt": office.flat("text", body)}) / "a.fodt"
    assert read(path).skip == Skip.DAMAGED
    assert 1000 < len(extract(str(path), "opendocument", 1000).sections[0].text) < 1100


_WORD = st.text(st.characters(categories=["Lu", "Ll", "Lo"], include_characters="&"), min_size=1)
_LINE = st.lists(_WORD, min_size=1, max_size=4).map(" ".join)
_LINES = st.lists(_LINE, min_size=1, max_size=5)


@pytest.fixture(scope="module")
def sections(tmp_path_factory):
    folder = tmp_path_factory.mktemp("any")

    def of(name, content):
        found = read(write(folder, {name: content}) / name)
        return [(each.label, each.text.removesuffix("\n")) for each in found.sections]

    return of


@given(
    st.lists(st.tuples(st.integers(0, 3599), _LINE), min_size=1, max_size=5),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from(["", "\n", "\n \n"]),
)
def test_each_cue_keeps_its_words_and_time(sections, cues, ending, gap):
    text = gap.join(
        f"{n}\n00:{at // 60:02}:{at % 60:02},250 --> 01:00:00,000\n{escape(line)}\n"
        for n, (at, line) in enumerate(cues, 1)
    )
    expected = [(f"{at // 60}:{at % 60:02}", line) for at, line in cues]
    assert sections("a.srt", text.replace("\n", ending)) == expected


@given(_LINES, st.integers(1, 300))
def test_iwork_text_survives_any_split_into_blocks(sections, lines, block):
    assert sections("a.pages", iwork.pages(*lines, block=block)) == [("", "\n".join(lines))]


@given(_LINES, st.integers(0, 9), _WORD.filter(lambda name: len(name) < 50))
def test_markup_inside_a_word_does_not_part_it(sections, lines, at, name):
    def marked(block, span):
        halves = [(escape(line[:at]), escape(line[at:])) for line in lines]
        return [f"<{block}>{a}<{span}>{b}</{span}></{block}>" for a, b in halves]

    paragraphs, expected = marked("text:p", "text:span"), [("", "\n".join(lines))]
    assert sections("a.html", "".join(marked("li", "em"))) == expected
    assert sections("a.fodt", office.flat("text", "".join(paragraphs))) == expected
    cells = "".join(f"<table:table-cell>{each}</table:table-cell>" for each in paragraphs)
    row = f"<table:table-row>{cells}</table:table-row>"
    sheet = office.flat(
        "spreadsheet", f"<table:table table:name={quoteattr(name)}>{row}</table:table>"
    )
    assert sections("a.fods", sheet) == [(f"sheet {name}", f"{name}\n" + "\t".join(lines))]
