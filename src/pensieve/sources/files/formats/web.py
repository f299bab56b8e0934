"""Saved web pages: the text that a browser would show."""

from collections.abc import Iterator
from html.parser import HTMLParser
from typing import BinaryIO

from bs4.dammit import UnicodeDammit

from pensieve.sources.files.formats.pieces import Author, Piece

_UNSEEN = frozenset({"script", "style", "template"})
_BLOCKS = frozenset(
    """address article aside blockquote body br button caption dd details div dt figcaption footer
    form h1 h2 h3 h4 h5 h6 header hr label li main nav ol option p pre section summary table text
    title tr ul""".split()
)


def read(file: BinaryIO) -> Iterator[Piece]:
    return pieces_of(decode_page(file.read()))


def decode_page(data: bytes) -> str:
    return UnicodeDammit(data, user_encodings=["utf-8"], is_html=True).unicode_markup or ""


def pieces_of(markup: str) -> Iterator[Piece]:
    page = _Page()
    page.feed(markup)
    page.close()
    page.end_line()
    return iter(page.pieces)


class _Page(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.pieces: list[Piece] = []
        self._line: list[str] = []
        self._open: set[str] = set()

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag == "meta" and (dict(attrs).get("name") or "").lower() == "author":
            self.pieces.append(Author(dict(attrs).get("content") or ""))
        self._separate(tag)
        self._open.add(tag)

    def handle_endtag(self, tag: str) -> None:
        self._separate(tag)
        self._open.discard(tag)

    def handle_data(self, data: str) -> None:
        if self._open.isdisjoint(_UNSEEN):
            self._line.append(data)

    def _separate(self, tag: str) -> None:
        if tag in _BLOCKS:
            self.end_line()
        # A footnote's number is a link or a superscript, and no part of the word beside it.
        elif tag in ("td", "th", "a", "sup"):
            self._line.append("" if "pre" in self._open else " ")

    def end_line(self) -> None:
        text, self._line = "".join(self._line), []
        if text.strip():
            self.pieces.append(text if "pre" in self._open else " ".join(text.split()))
