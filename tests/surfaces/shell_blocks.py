"""The commands in the manual's `sh` and `console` blocks."""

import re
from typing import NamedTuple

from support import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


class Line(NamedTuple):
    page: str
    block: int
    text: str


def lines():
    found = []
    for page in PAGES:
        blocks = re.findall(r"(?ms)^ *```(sh|console)\n(.*?)^ *```", page.read_text())
        for number, (kind, block) in enumerate(blocks):
            for text in re.sub(r"\\\n *", "", block).splitlines():
                if kind == "sh" or text.startswith("$ "):
                    command = re.sub(r" +# .*", "", text.strip().removeprefix("$ "))
                    found.append(Line(page.name, number, command))
    return found
