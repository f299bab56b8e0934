"""A report, a talk and a budget, which LibreOffice saves in each of its formats."""

import subprocess
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile

from support import need

AUTHOR = "Zoë Marsh"

_NAMESPACES = {
    **{name: name for name in ("office", "text", "table", "style", "meta", "presentation")},
    "draw": "drawing",
    "svg": "svg-compatible",
    "fo": "xsl-fo-compatible",
}
_BOX = 'svg:x="2cm" svg:y="{}cm" svg:width="14cm" svg:height="2cm"'
_NOTES = 'presentation:class="notes" presentation:style-name="Default-notes"'


def flat(kind, body, styles=""):
    declared = " ".join(
        f'xmlns:{prefix}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for prefix, name in _NAMESPACES.items()
    )
    return f"""<?xml version="1.0" encoding="UTF-8"?>
<office:document {declared} xmlns:dc="http://purl.org/dc/elements/1.1/" office:version="1.3"
 office:mimetype="application/vnd.oasis.opendocument.{kind}">
<office:meta><meta:initial-creator>{AUTHOR}</meta:initial-creator>
<dc:creator>{AUTHOR}</dc:creator></office:meta>
{styles}<office:body><office:{kind}>{body}</office:{kind}></office:body></office:document>"""


def _row(*cells):
    inner = "".join(f"<table:table-cell><text:p>{c}</text:p></table:table-cell>" for c in cells)
    return f"<table:table-row>{inner}</table:table-row>"


def _table(name, *rows):
    columns = '<table:table-column table:number-columns-repeated="2"/>'
    return f'<table:table table:name="{name}">{columns}{"".join(rows)}</table:table>'


def _box(words, top, attributes=""):
    inner = f"<draw:text-box><text:p>{words}</text:p></draw:text-box>"
    return f"<draw:frame {attributes} {_BOX.format(top)}>{inner}</draw:frame>"


_PAGE_STYLES = """<office:automatic-styles>
<style:style style:name="New" style:family="paragraph">
<style:paragraph-properties fo:break-before="page"/></style:style>
<style:style style:name="Bold" style:family="text">
<style:text-properties fo:font-weight="bold"/></style:style>
<style:page-layout style:name="Layout"/></office:automatic-styles>
<office:master-styles><style:master-page style:name="Standard" style:page-layout-name="Layout">
<style:header><text:p>Letterhead</text:p></style:header>
<style:footer><text:p>Smallprint</text:p></style:footer>
</style:master-page></office:master-styles>"""

REPORT = flat(
    "text",
    f"""<text:h text:outline-level="1">Harbour survey</text:h>
<text:p>The light<text:span text:style-name="Bold">house</text:span> by the café, маяк.<text:note
 text:note-class="footnote"><text:note-citation>1</text:note-citation><text:note-body>
<text:p>Barnacles</text:p></text:note-body></text:note></text:p>
<text:p>port<text:tab/>starboard<text:line-break/>keel<office:annotation>
<dc:creator>Ivo</dc:creator><text:p>Quibble</text:p></office:annotation></text:p>
{_table("Tides", _row("ebb", "flood"), _row("neap", "spring"))}
<text:p>{_box("Sidebar", 3, 'text:anchor-type="paragraph"')}</text:p>
<text:p text:style-name="New">The breakwater held.</text:p>""",
    _PAGE_STYLES,
)
TALK = flat(
    "presentation",
    f"""<draw:page>{_box("The lighthouse by the café, маяк.", 2)}</draw:page>
<draw:page>{_box("The breakwater held.", 2)}
<draw:frame {_BOX.format(6)}>{_table("Tides", _row("ebb", "flood"))}</draw:frame>
<presentation:notes>{_box("Barnacles", 12, _NOTES)}</presentation:notes>
</draw:page>""",
)
BUDGET = flat(
    "spreadsheet",
    _table("Sites", _row("The lighthouse by the café, маяк."), _row("ebb", "flood"))
    + _table(
        "Repairs",
        _row("The breakwater held."),
        """<table:table-row><table:table-cell office:value-type="float" office:value="48213">
<office:annotation><text:p>Quibble</text:p></office:annotation>
<text:p>48213</text:p></table:table-cell></table:table-row>""",
    ),
)


def convert(files, target, folder):
    """Save files in another format, with one start of LibreOffice."""
    need("soffice")
    profile = f"-env:UserInstallation={(folder / '.profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", target, "--outdir", folder]
    subprocess.run([*command, *files], check=True, capture_output=True, timeout=600)


def zipped(files):
    with ZipFile(data := BytesIO(), "w", ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def pdf(*pages, author=""):
    """Return a PDF with one line of ASCII on each page."""
    kids = " ".join(f"{4 + 2 * n} 0 R" for n in range(len(pages)))
    font = "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>",
        f"<</Author({author})>>",
    ]
    for text in pages:
        drawing = f"BT /F 12 Tf 72 720 Td ({text}) Tj ET"
        objects += [
            f"<</Type/Page/Parent 2 0 R{font}/Contents {len(objects) + 2} 0 R>>",
            f"<</Length {len(drawing)}>>stream\n{drawing}\nendstream",
        ]
    body, table = "%PDF-1.4\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, each in enumerate(objects, 1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{each}\nendobj\n"
    trailer = f"trailer<</Size {len(objects) + 1}/Root 1 0 R/Info 3 0 R>>"
    return f"{body}{table}{trailer}\nstartxref\n{len(body)}\n%%EOF".encode()
