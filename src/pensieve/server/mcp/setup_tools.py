"""The tools with which an agent takes the user through setup. They are offered until it is done."""

from typing import Literal

from mcp.server import MCPServer

from pensieve.app.application import Application
from pensieve.app.setup import RECOMMENDED
from pensieve.core.errors import InvalidRequestError
from pensieve.search.snippets import printable
from pensieve.server.mcp.support import tool

PREFIX = "setup_"
_MOST_CANDIDATES = 100
_GUIDE = """Ask the user these, in order, and wait for each answer.
1. Which mode? Threads mode keeps and searches their agent sessions, with secrets masked, and
indexes no files. Developer mode also indexes their repos and documents. All of it stays on this
machine. For Threads mode, call setup_start and you are done.
2. May Pensieve look through their home folder for repos and documents? Only on a yes, call
setup_scan and show them the list.
3. Which of those do they want, and is any folder missing? Call setup_add_source for each that is.
4. Call setup_start with the ids that they chose, or with none for the recommended ones."""


def add_setup_tools(server: MCPServer, application: Application) -> None:
    setup = application.setup

    def refuse_once_done() -> None:
        if setup.is_done:
            raise InvalidRequestError(
                "Setup is done. The user can change it with `pensieve setup`."
            )

    @tool(server)
    def setup_guide() -> str:
        """Pensieve reads no sessions until it is set up. Get the questions to ask the user."""
        refuse_once_done()
        return _GUIDE

    @tool(server)
    def setup_scan() -> str:
        """With the user's consent, list the sessions, repos and folders found."""
        refuse_once_done()
        found = setup.scan().candidates
        lines = [
            f"[{' x'[each.recommended]}] {printable(each.id)}  {each.files} files, "
            f"{each.bytes / 1e6:.1f} MB"
            for each in found[:_MOST_CANDIDATES]
        ]
        if len(found) > _MOST_CANDIDATES:
            lines.append(f"And {len(found) - _MOST_CANDIDATES} more: `pensieve setup` lists all.")
        return "\n".join(lines) or "Nothing was found."

    @tool(server, read_only=False)
    def setup_add_source(path: str) -> str:
        """Add a folder that the scan missed."""
        refuse_once_done()
        return f"Added {printable(setup.add(path))}."

    @tool(server, read_only=False)
    def setup_start(mode: Literal["threads", "developer"], sources: list[str] | None = None) -> str:
        """Finish setup, as the user chose. sources: ids from setup_scan."""
        refuse_once_done()
        if mode == "developer":
            sources = [*(sources or [RECOMMENDED]), *application.settings.current().setup_sources]
        chosen = setup.start(mode, sources or [])
        names = ", ".join([*(each.name for each in chosen.agents), *chosen.sources])
        return f"Set up in {mode} mode. Reading now: {printable(names) or 'nothing yet'}."
