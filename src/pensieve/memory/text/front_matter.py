"""The few fields that we read from a page's front matter.

This is no YAML parser, on purpose: `sources: [[A]], [[B]]` is what agents write, and is not YAML.
"""

import re
from dataclasses import dataclass

_BLOCK = re.compile(
    r"\A\ufeff?(?:[ \t]*+\n)*+---[ \t]*\n(.*?)^(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.S | re.M
)
_FIELD = re.compile(r"""^["']?(\w+)["']?[ \t]*:(.*(?:\n(?:[ \t-].*|(?=\n)))*)""", re.M)
_ITEM = re.compile(r"""\s*+("[^"\n]*+"|'[^'\n]*+'|(?:\[\[[^\[\]\n]*+\]\]|[^,\n])++)""")
_COMMENT = re.compile(r"(?<!\S)#\s.*")


@dataclass(frozen=True, slots=True)
class FrontMatter:
    type: str | None = None
    confidence: str | None = None
    tags: tuple[str, ...] = ()
    sources: tuple[str, ...] = ()


def with_plain_line_ends(content: str) -> str:
    """Every character stays at its place."""
    return content.replace("\r\n", " \n").replace("\r", "\n")


def body_start(content: str) -> int:
    block = _BLOCK.match(with_plain_line_ends(content))
    return block.end() if block else int(content.startswith("\ufeff"))


def front_matter(content: str) -> FrontMatter:
    if not (block := _BLOCK.match(with_plain_line_ends(content))):
        return FrontMatter()
    fields = {name.lower(): value for name, value in _FIELD.findall(_COMMENT.sub("", block[1]))}
    kind, confidence, tags, sources = (
        _values(fields.get(name, "")) for name in ("type", "confidence", "tags", "sources")
    )
    return FrontMatter(_single(kind), _single(confidence), tags, sources)


def _single(values: tuple[str, ...]) -> str | None:
    return ", ".join(values).lower()[:100] or None


def _values(value: str) -> tuple[str, ...]:
    value = value.strip()
    is_link = value.startswith("[[") and not value.startswith("[[[")
    if value.startswith("-"):
        items = [line.strip().removeprefix("-") for line in value.split("\n")]
    elif value.startswith("[") and value.endswith("]") and not is_link:
        items = _ITEM.findall(value[1:-1])
    else:
        items = _ITEM.findall(value)
    unquoted = (item.strip().strip("\"'").strip() for item in items)
    return tuple(item for item in unquoted if item not in ("", "null", "~"))
