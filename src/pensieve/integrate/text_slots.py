"""The slots in other files: a server in TOML, the instructions block, and a whole file."""

import json
import re
from typing import Any

from pensieve.agents.editing import paragraphs, toml
from pensieve.integrate.command import is_plain_server
from pensieve.integrate.receipts import Receipt
from pensieve.integrate.slots import Server, Slot

START, END = "<!-- pensieve:start -->", "<!-- pensieve:end -->"
_MARKERS = re.compile(rf"^[ \t]*({START}|{END})[ \t]*(?=\r?$)", re.MULTILINE)


class TomlServer(Server):
    def __init__(self, servers_key: str, wanted: dict[str, Any]) -> None:
        self._parent, self.wanted = servers_key, wanted

    def _entry(self, text: str) -> Any:
        servers = toml.parse(text).get(self._parent, {})
        if not isinstance(servers, dict):
            raise ValueError(f"{self._parent} is not a table")
        return servers.get("pensieve")

    def put(self, text: str, receipt: Receipt) -> str:
        edited = toml.put(text, self._parent, "pensieve", self.wanted)
        return self._checked(text, edited, (self.find(text) or {}) | self.wanted)

    def drop(self, text: str, receipt: Receipt) -> str:
        return self._checked(text, toml.delete(text, self._parent, "pensieve"), None)

    def replaceable_source(self, text: str) -> str | None:
        where = toml.span(text, self._parent, "pensieve")
        return text[slice(*where)] if where and is_plain_server(self.find(text)) else None

    def restore(self, text: str, source: str) -> str:
        # An empty `env` may have been there before, and is no setting.
        has_settings = bool(self.settings_in(text))
        bare = toml.without_inner_tables(text, self._parent, "pensieve") if has_settings else text
        start, end = toml.span(bare, self._parent, "pensieve") or (0, 0)
        return self._checked(text, bare[:start] + source + bare[end:], self.find(source))

    def _checked(self, text: str, edited: str, expected: object) -> str:
        if self.find(edited) != expected or self._rest(edited) != self._rest(text):
            raise ValueError("the edit would change something else in it")
        return edited

    def _rest(self, text: str) -> str:
        values = toml.parse(text)
        values.setdefault(self._parent, {}).pop("pensieve", None)
        # As text, because nan is not equal to itself.
        return json.dumps(values, sort_keys=True, default=str)


class Block(Slot):
    name = "the instructions block"

    def __init__(self, instructions: str) -> None:
        self.wanted = f"{START}\n{instructions.strip()}\n{END}"

    def _span(self, text: str) -> tuple[int, int]:
        """It is empty if there is no block."""
        markers = list(_MARKERS.finditer(text))
        if markers and [each[1] for each in markers] != [START, END]:
            raise ValueError(f"it does not have one {START} followed by one {END}")
        return (markers[0].start(), markers[1].end()) if markers else (0, 0)

    def find(self, text: str) -> str | None:
        return text[slice(*self._span(text))].replace("\r\n", "\n") or None

    def _is_still(self, found: str, value: str) -> bool:
        """A Markdown formatter adds blank lines and wraps the rest anew."""
        return found.split() == value.split()

    def _is_current(self, found: str) -> bool:
        return self._is_still(found, self.wanted)

    def put(self, text: str, receipt: Receipt) -> str:
        if self.find(text) is None:
            return paragraphs.appended(text, self.wanted)
        return self.restore(text, self.wanted.replace("\n", paragraphs.newline_of(text)))

    def drop(self, text: str, receipt: Receipt) -> str:
        return paragraphs.cut(text, *self._span(text))

    def replaceable_source(self, text: str) -> str:
        return text[slice(*self._span(text))]

    def restore(self, text: str, source: str) -> str:
        start, end = self._span(text)
        return text[:start] + source + text[end:]


class WholeFile(Slot):
    name = "the skill"

    def __init__(self, wanted: str) -> None:
        self.wanted = wanted

    def find(self, text: str) -> str | None:
        return text.replace("\r\n", "\n") or None

    def put(self, text: str, receipt: Receipt) -> str:
        return str(self.wanted)

    def drop(self, text: str, receipt: Receipt) -> str:
        # With no receipt too: an empty SKILL.md would be an error in every agent.
        receipt.is_new = True
        return ""


class ExtensionFile(WholeFile):
    name = "the extension's file"


class LinkTarget(WholeFile):
    """Its text is where a link leads, so that a link has a receipt like any other slot."""

    name = "the link"
