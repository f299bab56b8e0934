"""Rewrites the table in docs/settings.md from the settings' definitions."""

import json
import re
from pathlib import Path

from pensieve.core.settings import Settings

PAGE = Path(__file__).resolve().parent.parent / "docs" / "settings.md"


def table() -> str:
    rows = [
        f"| `{name}` | `{json.dumps(field.default)}` | {field.description} |\n"
        for name, field in Settings.model_fields.items()
    ]
    return "".join(["| Setting | Default | Meaning |\n|---|---|---|\n", *rows])


if __name__ == "__main__":
    PAGE.write_text(re.sub(r"\| Setting \|.*\n(?:\|.*\n)*", lambda _: table(), PAGE.read_text()))
