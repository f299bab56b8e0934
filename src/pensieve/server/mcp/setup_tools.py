"""The tools with which an agent takes the user through setup. They are offered until it is done."""

from typing import Literal

from mcp.server import MCPServer

from pensieve.app.application import Application
from pensieve.app.meaning.choice import MEDIA_MODEL, lacking
from pensieve.app.meaning.models import Offers
from pensieve.app.setup import MEMORY, RECOMMENDED
from pensieve.core.agent_settings import refusal
from pensieve.core.errors import InvalidRequestError
from pensieve.search.models.catalog import BUILT_IN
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
4. Should images, video or audio be found by what they show or say? By default they are found by
name. Any of them takes a download of {media_size:,.0f} MB, and is slow without a GPU.{media_lack}
5. Which search model? It is downloaded from Hugging Face once, and runs on this machine.
{models}
6. Call setup_start with their choices. Leave sources out for the recommended ones.
In either mode, end by telling them that their tickets can become to-dos. Only they can connect a
tracker: `pensieve connections login jira` (or linear, or asana), or Settings → Sources.
Also offer a shared memory: a wiki that their agents recall from and write to, with a journal of
their sessions. Only they can switch it on: `pensieve setup memory`, or Settings → Memory."""


def _guide(offers: Offers) -> str:
    def lack(command: str | None) -> str:
        return f" The user must first run, in Pensieve's clone: {command}" if command else ""

    models = (
        f"- {each.name}{' (the default)' * each.chosen}: {each.download_bytes / 1e6:,.0f} MB. "
        f"Languages: {each.languages}.{lack(each.install)}"
        for each in offers.models
        if each.name in BUILT_IN
    )
    return _GUIDE.format(
        media_size=MEDIA_MODEL.download_bytes / 1e6,
        media_lack=lack(offers.media_install),
        models="\n".join(models),
    )


def _check_model(name: str, mode: str) -> None:
    """Only the user names a folder, or a server, which would be sent their text."""
    if mode == "threads":
        raise InvalidRequestError("Threads mode runs no model, so leave model out.")
    if name not in BUILT_IN:
        raise InvalidRequestError(f"model must be one of {', '.join(BUILT_IN)}.")
    if problem := lacking(BUILT_IN[name]):
        raise InvalidRequestError(problem)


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
        return _guide(application.models.offers())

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
    def setup_start(
        mode: Literal["threads", "developer"],
        sources: list[str] | None = None,
        media: list[Literal["images", "video", "audio"]] | None = None,
        model: str | None = None,
    ) -> str:
        """Finish setup, as the user chose. sources: ids from setup_scan. model: a name from
        setup_guide."""
        refuse_once_done()
        if MEMORY in map(str.lower, sources or ()):
            raise refusal(MEMORY)
        if model:
            _check_model(model, mode)
            # Before the mode, which would start the download of the default one.
            application.management.update_settings({"search_model": model})
        if mode == "developer":
            sources = [*(sources or [RECOMMENDED]), *application.settings.current().setup_sources]
        chosen = setup.start(mode, [*(sources or []), *(media or [])])
        names = ", ".join([*(each.name for each in chosen.agents), *chosen.sources])
        done = f"Set up in {mode} mode. Reading now: {printable(names) or 'nothing yet'}."
        return f"{done}\nTell the user: {chosen.problem}" if chosen.problem else done
