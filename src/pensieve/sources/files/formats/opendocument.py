"""OpenDocument texts, sheets, slides and drawings, zipped or flat.

They share one vocabulary, which is read as a stream, so that a long document can be left early.
"""

from collections.abc import Iterator
from typing import IO, BinaryIO
from xml.parsers.expat import ParserCreate
from zipfile import ZipFile

from pensieve.sources.files.formats.pieces import Author, Piece, Place, UnreadError
from pensieve.sources.files.rules import Skip

_PARTS = ("meta.xml", "styles.xml", "content.xml")
_AUTHORS = ("initial-creator", "creator")
_BLOCKS = frozenset({"p", "h", "footer-decl", "header-decl"})
_SPACES = {"s": " ", "tab": "\t", "line-break": "\n"}
_UNSEEN = frozenset(
    """binary-data tracked-changes note-citation creator creator-initials page-number page-count
    sheet-name title content-validations""".split()
)


def read(file: BinaryIO) -> Iterator[Piece]:
    is_zipped = file.read(2) == b"PK"
    file.seek(0)
    if not is_zipped:
        yield from _Walk().through(file)
        return
    with ZipFile(file) as package:
        if b"encryption-data" in package.read("META-INF/manifest.xml"):
            raise UnreadError(Skip.ENCRYPTED)
        for name in filter(package.namelist().__contains__, _PARTS):
            with package.open(name) as part:
                yield from _Walk().through(part)


class _Walk:
    def __init__(self) -> None:
        self._open: list[str] = []
        self._line: list[str] = []
        self._ready: list[Piece] = []
        self._pages = 0

    def through(self, xml: IO[bytes]) -> Iterator[Piece]:
        parser = ParserCreate(namespace_separator=" ")
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.CharacterDataHandler = self._characters
        while data := xml.read(1 << 16):
            parser.Parse(data)
            yield from self._ready
            self._ready.clear()
        parser.Parse(b"", True)

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        name, parent = name.rpartition(" ")[2], self._open[-1] if self._open else ""
        self._open.append(name)
        if name == "page" and parent in ("presentation", "drawing") and not self._is_embedded():
            self._pages += 1
            self._ready.append(Place(f"{'page' if parent == 'drawing' else 'slide'} {self._pages}"))
        elif name == "table" and parent == "spreadsheet" and not self._is_embedded():
            title = next((value for key, value in attributes.items() if key.endswith(" name")), "")
            self._ready += [Place(f"sheet {title}"), title]
        elif name in _SPACES:
            self._line.append(_SPACES[name])
        elif name in _BLOCKS:
            self._break()

    def _end(self, _: str) -> None:
        name = self._open.pop()
        if name in _AUTHORS and self._open[-1:] == ["meta"]:
            self._ready.append(Author("".join(self._line)))
            self._line.clear()
        elif name == "table-cell":
            self._line.append("\t")
        elif name in _BLOCKS or name == "table-row":
            self._break()

    def _characters(self, text: str) -> None:
        is_author = self._open[-1] in _AUTHORS and self._open[-2:-1] == ["meta"]
        if is_author or self._is_content():
            self._line.append(text.replace("\n", " "))

    def _is_content(self) -> bool:
        inside = set(self._open)
        # Apart from its header and footer, a master page holds prompts such as "Click to edit".
        if "master-styles" in inside and not any(
            n.startswith(("header", "footer")) for n in inside
        ):
            return False
        is_stamp = self._open[-2:] == ["annotation", "date"] or (
            "master-styles" in inside and self._open[-1] in ("date", "time")
        )
        return not (is_stamp or inside.isdisjoint(_BLOCKS)) and inside.isdisjoint(_UNSEEN)

    def _is_embedded(self) -> bool:
        return "object" in self._open

    def _break(self) -> None:
        """End a line. The cells of a row share one."""
        if "table-row" in self._open:
            self._line.append(" ")
            return
        cells = (cell.strip() for cell in "".join(self._line).split("\t"))
        if line := "\t".join(filter(None, cells)):
            self._ready.append(line)
        self._line.clear()
