"""`search`, `similar`, `read` and `open`."""

from __future__ import annotations

import os
import sys
from argparse import Namespace

from pensieve.cli.terminal import client_for, harmless, print_json, short_path, styled, tell
from pensieve.core.errors import NotFoundError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pensieve.client.calls.base import Json
    from pensieve.client.client import Client

_SILENT_SECONDS = 0.5
_MOST_STDIN_BYTES = 100_000


def search(arguments: Namespace) -> None:
    client, query = client_for(arguments), arguments.query
    if query == "-":
        query = sys.stdin.buffer.read(_MOST_STDIN_BYTES).decode(errors="replace")
    if arguments.path and not os.path.exists(os.path.expanduser(arguments.path)):
        hint = " Put a query of several words in quotes." if arguments.path.isidentifier() else ""
        raise NotFoundError(f"There is no folder {arguments.path}.{hint}")

    def ask(wait: float | None) -> Json:
        options = {"kind": arguments.kind, "limit": arguments.limit, "scope": arguments.scope}
        return client.search(query, arguments.path, cwd=os.getcwd(), wait=wait, **options)

    results = ask(0 if arguments.no_wait else _SILENT_SECONDS if arguments.path else None)
    if results["indexing"] and arguments.path and not arguments.no_wait:
        from pensieve.cli.progress import with_progress

        results = with_progress(client, lambda: ask(None))
    if arguments.json:
        print_json(results)
    else:
        _print_results(results, client)


def similar(arguments: Namespace) -> None:
    client, text = client_for(arguments), arguments.text
    if text == "-":
        text = sys.stdin.buffer.read(_MOST_STDIN_BYTES).decode(errors="replace")
    options = {name: getattr(arguments, name) for name in ("filters", "kind", "limit", "scope")}
    id = arguments.id and _full_id(arguments.id)
    results = client.similar(id, text=text, cwd=os.getcwd(), **options)
    if arguments.json:
        print_json(results)
    else:
        _print_results(results, client)


def _print_results(results: Json, client: Client) -> None:
    width = os.get_terminal_size().columns if sys.stdout.isatty() else 0
    for hit in results["hits"]:
        if hit["kind"] in ("session", "memory"):
            _print_session_hit(hit, width)
        elif hit["kind"] == "person":
            name, id = styled(hit["title"], "bold"), styled(f"[{hit['id']}]", "dim")
            print(f"{name} {id}  {_snippet(hit, None)}".rstrip())
        elif width and hit["snippet"]:
            print(f"{_place(hit)}\n    {_snippet(hit, width - 5)}")
        else:
            print(f"{_place(hit)}  {_snippet(hit, None)}".rstrip())
    if not results["hits"] and not results["indexing"]:
        now = {} if results["unindexed"] or results["notes"] else client.status()
        is_empty = now and not (now["sources"] or now["setup"])
        tell(
            "Nothing is indexed yet. Run `pensieve setup`, or add a folder after the query."
            if is_empty
            else "No hits."
        )
    if results["unindexed"] and not any(hit["session"] for hit in results["hits"]):
        tell(f"{results['unindexed']} is not indexed. `pensieve repo index` indexes its files.")
    if progress := results["indexing"]:
        total = (
            f"{progress['done']:,} of {progress['total']:,} files"
            if progress["total"]
            else "listing files"
        )
        tell(f"Still indexing ({total}), so hits may be missing.")
    for note in results["notes"]:
        tell(note)


def _print_session_hit(hit: Json, width: int) -> None:
    outcome = (hit["outcome"] or "").replace("_", " ")
    facts = filter(
        None, (hit["project"], hit["time"][:10], hit["archived"] and "archived", outcome)
    )
    head = styled(hit["id"], "path") + styled(f" [{', '.join(facts)}]", "dim")
    if not width:
        print(f"{head}  {_snippet(hit, None)}".rstrip())
        return
    print(head)
    if hit["title"].rstrip("…") not in hit["snippet"]:
        print("    " + styled(hit["title"][: width - 5], "bold"))
    print(f"    {_snippet(hit, width - 5)}")


def _place(hit: Json) -> str:
    is_folder = hit["kind"] in ("folder", "repo")
    place = styled(short_path(hit["path"]) + os.sep * is_folder, "path")
    if hit["id"] != hit["path"]:
        place += ":" + styled(str(hit["line"]), "line")
    unread = hit["unread"] and f"by name only: {hit['unread']}"
    edited = hit["edited"] and "edited since indexed"
    labels = filter(None, (hit["locator"], hit["branch"], unread, edited))
    has_title = hit["source"].startswith("connections/") or hit["kind"] == "table"
    is_titled = has_title and hit["snippet"] != f"# {hit['title']}"
    title = f" {hit['title']}" if is_titled else ""
    return place + "".join(styled(f" [{label}]", "dim") for label in labels) + styled(title, "bold")


def _snippet(hit: Json, width: int | None) -> str:
    text = hit["snippet"]
    if width and len(text) > width:
        text = text[: width - 1] + "…"
    pieces, position = [], 0
    for start, end in hit["highlights"]:
        if start < len(text):
            pieces += [harmless(text[position:start]), styled(text[start:end], "match")]
            position = end
    return "".join(pieces) + harmless(text[position:])


def _full_id(typed: str) -> str:
    if typed.startswith(("session:", "memory:", "person:", "page:", "file:", "table:")):
        return typed
    return os.path.abspath(os.path.expanduser(typed))


def read(arguments: Namespace) -> None:
    window = {"start": arguments.start, "lines": arguments.lines}
    excerpt = client_for(arguments).read(_full_id(arguments.id), scope="all", **window)
    if arguments.json:
        print_json(excerpt)
    elif excerpt["heading"]:
        print(styled(excerpt["heading"], "dim"), harmless(excerpt["text"]), sep="\n")
        if excerpt["abridged"]:
            tell("For this turn uncut, add --start 1.")
        elif excerpt["last_line"] < excerpt["total_lines"]:
            tell(f"More: --start {excerpt['last_line'] + 1}")
    elif not excerpt["total_lines"]:
        tell(f"{excerpt['path']} has no indexed text.")
    else:
        digits = len(str(excerpt["last_line"]))
        for number, line in enumerate(excerpt["text"].split("\n"), excerpt["first_line"]):
            print(f"{styled(f'{number:>{digits}}', 'line')}  {harmless(line)}".rstrip())
        if excerpt["edited"]:
            tell("The file has been edited since this was indexed.")


def open_hit(arguments: Namespace) -> None:
    opened = client_for(arguments).open(_full_id(arguments.id), scope="all")
    if arguments.json:
        print_json(opened)
