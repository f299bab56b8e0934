"""Rewrites the Claude Code plugin and its marketplace from the skills, instructions and hooks."""

import shutil
from pathlib import Path

from pensieve.integrate.plugin import generated

ROOT = Path(__file__).resolve().parent.parent

shutil.rmtree(ROOT / "plugin" / "skills", ignore_errors=True)
for name, text in generated().items():
    (ROOT / name).parent.mkdir(parents=True, exist_ok=True)
    (ROOT / name).write_text(text, encoding="utf-8", newline="\n")
