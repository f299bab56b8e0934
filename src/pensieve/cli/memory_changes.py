"""`pensieve memory`: the actions that change a page."""

from __future__ import annotations

import os
import shlex
import subprocess
import sys
import tempfile
from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from pensieve.cli.terminal import client_for, harmless, report, tell
from pensieve.client.pages.encoding import decoded
from pensieve.core.errors import InvalidRequestError, PensieveError, TooLargeError
from pensieve.core.programs import startable
from pensieve.core.quoting import split_words
from pensieve.core.text import counted
from pensieve.memory.text.files import MOST_PAGE_BYTES

if TYPE_CHECKING:
    from pensieve.client.calls.base import Json

_MOST_FILE_BYTES = 2 * MOST_PAGE_BYTES + 2


def _text_of(file: str) -> str:
    if file == "-" and sys.stdin.isatty():
        tell("Type the text, and end it with Ctrl-D.")
    with sys.stdin.buffer if file == "-" else open(file, "rb") as source:
        data = source.read(_MOST_FILE_BYTES + 1)
    if len(data) > _MOST_FILE_BYTES:
        raise TooLargeError(f"That is too large: a page may have {MOST_PAGE_BYTES:,} bytes.")
    return decoded(data)[0]


def _report(arguments: Namespace, written: Json) -> None:
    title, rev, advice = written["title"], written["rev"], written["advice"]
    lines = [f"{title} is {'now' if written['changed'] else 'unchanged,'} at revision {rev}."]
    for name, label in (
        ("dangling", "It links to pages that do not exist yet"),
        ("mentions", "It mentions, without a link"),
        ("mentioned_by", "It is mentioned, without a link, by"),
    ):
        lines += [f"{label}: {', '.join(advice[name])}"] * bool(advice[name])
    lines += ["It has no type. Front matter gives one, as in `type: topic`."] * advice[
        "missing_type"
    ]
    report(arguments, written, "\n".join(lines))


def write(arguments: Namespace) -> None:
    content, client = _text_of(arguments.file), client_for(arguments)
    _report(
        arguments,
        client.write_page(arguments.title, content, arguments.summary, arguments.base_rev),
    )


def edit(arguments: Namespace) -> None:
    old, new, section, append = arguments.old, arguments.new, arguments.section, arguments.append
    if (old, new, section, append) == (None,) * 4:
        _report(arguments, _edit_by_hand(arguments))
        return
    if (old is None, new is None) != (append is not None,) * 2:
        raise InvalidRequestError("Give either --old and --new, or --append.")
    written = client_for(arguments).edit_page(
        arguments.title,
        arguments.summary,
        old_text=old,
        new_text=new,
        section=section,
        append=_text_of(append) if append == "-" else append,
    )
    _report(arguments, written)


def _edit_by_hand(arguments: Namespace) -> Json:
    if not (editor := os.environ.get("VISUAL") or os.environ.get("EDITOR")):
        raise InvalidRequestError("Give --old and --new, or --append, or set EDITOR.")
    client = client_for(arguments)
    page = client.page(arguments.title)
    descriptor, draft = tempfile.mkstemp(".md", "pensieve-")
    with open(descriptor, "wb") as file:
        file.write(page["content"].encode())
    try:
        if subprocess.call(startable([*split_words(editor), draft])):
            raise PensieveError("The editor failed, so nothing was saved.")
        written = client.write_page(page["title"], _text_of(draft), arguments.summary, page["rev"])
    except (PensieveError, OSError, ValueError) as error:
        raise PensieveError(f"{error} Your text is in {draft}") from None
    Path(draft).unlink()
    return written


def rename(arguments: Namespace) -> None:
    done = client_for(arguments).rename_page(arguments.title, arguments.to)
    links = f"Links were rewritten in {counted(len(done['relinked']), 'page')}."
    report(arguments, done, f"Renamed to {done['title']}. {links}")


def delete(arguments: Namespace) -> None:
    done = client_for(arguments).delete_page(arguments.title)
    back = f"pensieve memory restore {shlex.quote(done['title'])}"
    report(arguments, done, f"Deleted {done['title']}. `{back}` brings it back.")


def restore(arguments: Namespace) -> None:
    _report(arguments, client_for(arguments).restore_page(arguments.title, arguments.rev))


def purge(arguments: Namespace) -> int:
    title, text, client = arguments.title, arguments.text, client_for(arguments)
    if title is None and text is None:
        raise InvalidRequestError("Give a page's title, or --text and the text, or both.")
    is_asked = not (arguments.yes or arguments.dry_run)
    if is_asked and (text == "-" or arguments.json or not sys.stdin.isatty()):
        raise InvalidRequestError(
            "A purge cannot be undone. Add --yes, or --dry-run to look first."
        )
    text = _text_of(text) if text == "-" else text
    if is_asked:
        found = client.purge_pages(title, text=text, dry_run=True)
        print(harmless(_outcome(found, is_text=text is not None)))
        if not found["pages"]:
            return 0
        print("This cannot be undone. Purge it? [y/N] ", end="", flush=True)
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            tell("Nothing was purged.")
            return 1
    done = client.purge_pages(title, text=text, dry_run=arguments.dry_run)
    report(arguments, done, _outcome(done, is_text=text is not None))
    return 0


def _outcome(purged: Json, *, is_text: bool) -> str:
    if not purged["pages"]:
        return "No revision has that text."
    verb = "Would erase" if purged["dry_run"] else "Erased"
    what = f"{'the text from ' * is_text}{counted(purged['revisions'], 'revision')}"
    return f"{verb} {what} of: {', '.join(purged['pages'])}\nBackups and exports are not touched."
