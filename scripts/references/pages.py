"""Puts each reference between the marks in its page."""

import json
from contextlib import chdir, closing
from pathlib import Path

from pensieve.app.application import Application
from pensieve.app.commons import Hosting
from pensieve.app.team import Team
from pensieve.core.paths import DataFolder
from pensieve.core.settings import Settings
from pensieve.core.sign_in import SignIns
from pensieve.server.http import Server
from pensieve.server.mcp.server import build_server
from pensieve.server.mcp.team import build_team_server
from pensieve.server.team.http import TeamServer
from pensieve.server.team.options import Options
from scripts.references import commands, python, routes, tools
from scripts.references.markdown import table

DOCS = Path(__file__).resolve().parents[2] / "docs"
_START = "<!-- Written from the code by `python -m scripts.references`. -->\n\n"
_END = "\n<!-- End of what is written from the code. -->\n"


def pages(references: dict[str, str]) -> dict[Path, str]:
    """Each page as it should be."""
    filled = {}
    for name, reference in references.items():
        before, rest = (DOCS / name).read_text(encoding="utf-8").split(_START)
        filled[DOCS / name] = before + _START + reference + _END + rest.split(_END)[1]
    return filled


def of_definitions() -> dict[str, str]:
    return {"commands.md": commands.reference(), "settings.md": _settings()}


def of_servers(scratch: Path) -> dict[str, str]:
    own, shared = DataFolder(scratch / "own"), DataFolder(scratch / "team")
    own.create()
    shared.create()
    options = Options("127.0.0.1", 1, [], None, None, 0, [], False, None, None)
    with (
        chdir(scratch),
        closing(Application(own)) as app,
        closing(Team(shared, None, Hosting(is_team=True), meaning=False)) as team,
    ):
        api = Server(app, "token", SignIns(own, "token"), 0, bool)._build_api().openapi()
        team_api = TeamServer(team, options, "token", bool).api.openapi()
        usual, every = (build_server(app, all_tools=each) for each in (False, True))
        return {
            "routes.md": routes.reference(api, team_api),
            "mcp-tools.md": tools.reference(usual, every, build_team_server(team.commons)),
            "python.md": python.reference(list(routes.operations(api))),
        }


def _settings() -> str:
    rows = (
        [f"`{name}`", f"`{json.dumps(field.default)}`", field.description or ""]
        for name, field in Settings.model_fields.items()
    )
    return table(["Setting", "Default", "Meaning"], rows)
