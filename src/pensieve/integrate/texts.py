"""The instructions and the skills. `integrate` and the plugin both take them from here."""

import re
from pathlib import Path

SEARCH_SKILL = "pensieve-search"
SKILLS = (SEARCH_SKILL, "pensieve-teammates", "pensieve-plan", "pensieve-wrap-up")

_FOLDER = Path(__file__).with_name("content")


def instructions() -> str:
    return (_FOLDER / "instructions.md").read_text(encoding="utf-8")


def skill(name: str) -> str:
    return (_FOLDER / "skills" / name / "SKILL.md").read_text(encoding="utf-8")


def purpose_of(name: str) -> str:
    """Return the first sentence of a skill's description."""
    return str(re.findall(r"^description: (.*?\.)", skill(name), re.MULTILINE)[0])
