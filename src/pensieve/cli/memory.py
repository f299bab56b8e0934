"""`pensieve memory`: the actions that read."""

import sys
from argparse import Namespace
from difflib import unified_diff

from pensieve.cli.terminal import (
    client_for,
    harmless,
    print_json,
    print_table,
    sized,
    styled,
    tell,
)
from pensieve.core.errors import InvalidRequestError

_DIFF_STYLES = {"+": "good", "-": "bad", "@": "dim"}


def _when(time: str) -> str:
    return f"{time[:10]} {time[11:16]}"


def list_pages(arguments: Namespace) -> None:
    client = client_for(arguments)
    which = {name: getattr(arguments, name) for name in ("type", "prefix", "order", "deleted")}
    found = client.pages(**which, limit=arguments.limit)
    pages = found["pages"]
    while (wanted := min(arguments.limit, found["total"]) - len(pages)) > 0:
        if not (more := client.pages(**which, limit=wanted, offset=len(pages))["pages"]):
            break
        pages += more
    if arguments.json:
        print_json(found)
        return
    rows = [
        (
            e["title"],
            e["kind"] or "",
            e["rev"],
            e["inbound"],
            _when(e["updated_at"]),
            e["updated_by"],
        )
        for e in pages
    ]
    print_table(("TITLE", "TYPE", "REV", "LINKED", "UPDATED (UTC)", "BY"), rows, (0, -1))
    if len(pages) < found["total"]:
        tell(f"{len(pages):,} of {found['total']:,} pages. --limit shows more.")
    elif not pages:
        is_all = not any(which.values())
        tell("No pages yet. `pensieve memory write` or `import` adds some." if is_all else "None.")


def read(arguments: Namespace) -> None:
    client = client_for(arguments)
    if arguments.rev is None:
        page = client.page(arguments.title, arguments.section)
    else:
        page = client.page_revision(arguments.title, arguments.rev)
    if arguments.json:
        print_json(page)
    elif not sys.stdout.isatty():
        # Exactly the page, so that it can be changed and written back.
        sys.stdout.buffer.write(page["content"].encode())
    else:
        print(harmless("\n".join(page["content"].splitlines())))
        facts = [page["title"], f"revision {page['rev']}"]
        if backlinks := page.get("backlinks"):
            facts.append(f"linked from {', '.join(backlinks[:8])}{', …' * (len(backlinks) > 8)}")
        print(styled(f"\n{' · '.join(facts)}", "dim"))


def recall(arguments: Namespace) -> None:
    found = client_for(arguments).recall(
        " ".join(arguments.question),
        arguments.keyword,
        budget=arguments.budget,
        type=arguments.type,
        cwd=".",
    )
    if arguments.json:
        print_json(found)
        return
    for each in found["passages"]:
        facts = [each["kind"], each["confidence"], f"rev {each['rev']}", each["updated_at"][:10]]
        place = " › ".join(filter(None, (each["title"], each["heading"])))
        print(styled(place, "bold"), styled(f"({', '.join(filter(None, facts))})", "dim"))
        if outcome := each.get("outcome"):
            said = f"Outcome: {outcome.replace('_', ' ')}. {each['outcome_reason']}"
            print(styled(said, "warn" if outcome in ("reverted", "abandoned") else "dim"))
        for stale in each["stale"]:
            state = "has gone" if stale["state"] == "gone" else "has changed"
            print(styled(f"Since this was written, {stale['cites']} {state}.", "warn"))
        print(harmless(each["text"].strip()), end="\n\n")
    if found["leads"]:
        print(styled(f"See also: {', '.join(found['leads'])}", "dim"))
    for note in found["notes"] or ([] if found["passages"] else ["Nothing was recalled."]):
        tell(note)


def search(arguments: Namespace) -> None:
    found = client_for(arguments).search_pages(
        " ".join(arguments.query), limit=arguments.limit, type=arguments.type
    )
    if arguments.json:
        print_json(found)
        return
    for hit in found["hits"]:
        facts = filter(None, (hit["kind"], f"rev {hit['rev']}", hit["updated_at"][:10]))
        print(styled(hit["title"], "bold"), styled(f"({', '.join(facts)})", "dim"))
        print(harmless(f"  {' '.join(hit['snippet'].split())}"))
    if not found["hits"]:
        tell("No page matches.")


def history(arguments: Namespace) -> None:
    if arguments.rev is not None:
        _show_change(arguments)
        return
    found = client_for(arguments).page_history(arguments.title, limit=arguments.limit)
    if arguments.json:
        print_json(found)
        return
    rows = [
        (
            e["title"],
            e["rev"],
            _when(e["at"]),
            _who(e["author"], e["via"]),
            sized(e["size"]),
            e["summary"],
        )
        for e in found["revisions"]
    ]
    print_table(("PAGE", "REV", "TIME (UTC)", "BY", "SIZE", "SUMMARY"), rows, (0, -1))
    if not rows:
        tell("No page has been written yet.")


def _who(author: str, via: str) -> str:
    return author if via == author else f"{author} ({via})"


def _show_change(arguments: Namespace) -> None:
    if not arguments.title:
        raise InvalidRequestError("--rev needs a page's title.")
    one = client_for(arguments).page_revision(arguments.title, arguments.rev)
    if arguments.json:
        print_json(one)
        return
    print(styled(f"{_when(one['at'])} {_who(one['author'], one['via'])}: {one['summary']}", "bold"))
    lines = unified_diff(one["previous"].splitlines(), one["content"].splitlines(), lineterm="")
    for line in list(lines)[2:]:
        style = _DIFF_STYLES.get(line[:1])
        print(styled(line, style) if style else harmless(line))
