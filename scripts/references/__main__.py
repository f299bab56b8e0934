"""Rewrites the manual's references to commands, routes, MCP tools, Python methods and settings."""

import os
import tempfile
from pathlib import Path

from scripts.references.pages import of_definitions, of_servers, pages

with tempfile.TemporaryDirectory() as folder:
    # The application that is asked for its routes must find nobody's sessions.
    os.environ.update(HOME=folder, USERPROFILE=folder)
    for file, text in pages(of_definitions() | of_servers(Path(folder))).items():
        file.write_text(text, encoding="utf-8", newline="\n")
