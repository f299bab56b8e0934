"""The instructions, the skills and Pi's extension. The plugin takes its own from here too."""

import json
import re
from collections.abc import Sequence
from pathlib import Path

SEARCH_SKILL = "pensieve-search"
MEMORY_SKILL = "pensieve-memory"
SKILLS = (
    SEARCH_SKILL,
    "pensieve-teammates",
    "pensieve-plan",
    "pensieve-wrap-up",
    MEMORY_SKILL,
    "pensieve-workspace",
)

_FOLDER = Path(__file__).with_name("content")


def instructions() -> str:
    return (_FOLDER / "instructions.md").read_text(encoding="utf-8")


def skill(name: str) -> str:
    return (_FOLDER / "skills" / name / "SKILL.md").read_text(encoding="utf-8")


def purpose_of(name: str) -> str:
    """Return the first sentence of a skill's description."""
    return str(re.findall(r"^description: (.*?\.)", skill(name), re.MULTILINE)[0])


def pi_extension(command: Sequence[str]) -> dict[str, str]:
    """Return its files by name. Pi loads `index.ts`, so that comes last."""
    sources = sorted((_FOLDER / "pi").glob("*.ts"), key=lambda each: (each.stem == "index", each))
    return {
        "command.json": json.dumps({"command": list(command)}, ensure_ascii=False) + "\n",
        **{each.name: each.read_text(encoding="utf-8") for each in sources},
    }
