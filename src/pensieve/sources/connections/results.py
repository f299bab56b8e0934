"""Items from what an agent already got from a tool. Nothing is called."""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from msgspec.structs import replace

from pensieve.mcp_client.records import Reply, ServerError
from pensieve.sources.connections.items import Collected
from pensieve.sources.connections.read_only.rule import is_private, name_reads, words
from pensieve.sources.connections.reading.reader import MALFORMED, decode, rows_in
from pensieve.sources.connections.reading.recipe import Feed, Recipe
from pensieve.sources.connections.reading.shaping import item_of
from pensieve.sources.connections.reading.values import as_line, as_text
from pensieve.sources.connections.recipes import RECIPES
from pensieve.sources.connections.recipes.generic import digest

_TALK = {"slack", "gmail", "mail", "email", "emails", "teams", "discord", "chat", "whatsapp"}
_TALK |= {"message", "messages", "conversations", "inbox", "telegram", "outlook", "imessage"}
_TITLE_CHARS = 120


def items_of(
    server: str, tool: str, arguments: Mapping[str, Any], result: str, when: float
) -> list[Collected]:
    """A transcript has no hints and no list of tools, so only names can say what a tool is."""
    about = {*words(server), *words(tool)}
    reads = name_reads(tool)
    for recipe, feed in _feeds_of(tool):
        if reads or (tool in recipe.named_reads and recipe.service in about):
            with suppress(ServerError, *MALFORMED):
                return _read(recipe, feed, tool, arguments, result, when)
    named = any(tool in recipe.named_reads for recipe in RECIPES if recipe.service in about)
    if not (reads or named) or not (text := as_text(result)):
        return []
    is_talk = bool(about & _TALK)
    asked = as_line([value for value in arguments.values() if isinstance(value, str | int)])
    return [
        Collected(
            f"{server}/{tool}/{digest(arguments)}",
            "message" if is_talk else "page",
            server,
            as_line(f"{tool}: {asked}" if asked else tool)[:_TITLE_CHARS],
            as_text(_legible(text)),
            updated=when,
            # Nothing says whether such a message was direct.
            private=is_private(tool) or (is_talk and "public" not in about),
        )
    ]


def _feeds_of(tool: str) -> Iterator[tuple[Recipe, Feed]]:
    for recipe in RECIPES:
        for feed in (*recipe.feeds, recipe.reread, *recipe.seen_only):
            if feed and tool in feed.call.names:
                yield recipe, feed


def _read(
    recipe: Recipe, feed: Feed, tool: str, arguments: Mapping[str, Any], result: str, when: float
) -> list[Collected]:
    items = []
    for row in rows_in(feed.call, decode(feed.call, Reply(result))):
        item = item_of(recipe.service, feed.shape, {**row, "given": dict(arguments)})
        private = item.private or is_private(tool)
        items.append(
            replace(
                item,
                id=f"{recipe.service}/{item.id}",
                updated=item.updated or when,
                private=private,
            )
        )
    return items


def _legible(text: str) -> str:
    """Escapes and one long line would hide JSON's words from search."""
    try:
        return json.dumps(json.loads(text), ensure_ascii=False, indent=1).replace("\\n", "\n")
    except (ValueError, RecursionError):
        return text
