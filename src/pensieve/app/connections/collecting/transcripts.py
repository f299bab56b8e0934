"""The results that agents already got from MCP tools. Nothing is fetched."""

import threading
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec
from msgspec.structs import replace

from pensieve.app.sessions.recorder import Recorder
from pensieve.sources.connections.items import Collected
from pensieve.sources.connections.results import items_of
from pensieve.sources.connections.storage.history import status_of
from pensieve.sources.connections.storage.markdown import heading
from pensieve.sources.transcripts import events as ev

Places = dict[int, tuple[int, int, int]]
"""For each transcript: its generation, its length and its last turn."""


class Transcripts:
    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder

    def listing(self) -> Places:
        self._recorder.wait(None, for_long_work=True)
        query = """SELECT number, generation, position, inherited + 1 FROM sessions
            WHERE kind = 'session' ORDER BY updated"""
        rows = self._recorder.store.catalog.read(query)
        return {number: (generation, length, turn) for number, generation, length, turn in rows}

    def read(self, places: Places, last: Places, stop: threading.Event) -> Iterator[Collected]:
        """Yield what is new since `last`, and note in `places` how far each was read."""
        catalog = self._recorder.store.catalog
        for number, (generation, length, turn) in places.items():
            if stop.is_set():
                return
            if (known := last.get(number)) and known[0] == generation:
                turn = known[2]
                if known[1] == length:
                    places[number] = known
                    continue
            newest = catalog.read("SELECT max(turn) FROM turns WHERE number = ?", number)[0][0]
            yield from _items(event for _, event in catalog.events(number, turn))
            # The last turn may grow, so it is read again.
            places[number] = (generation, length, max(newest or 0, turn))


def _items(events: Iterable[ev.Event]) -> Iterator[Collected]:
    calls: dict[str, ev.Call] = {}
    for event in events:
        if isinstance(event, ev.Call) and event.server:
            calls[event.id] = event
        elif isinstance(event, ev.Result) and (call := calls.pop(event.call, None)):
            if event.outcome != "ok" or event.is_recall:
                continue
            found = items_of(call.server, call.tool, _arguments(call), event.text, event.time)
            yield from map(_as_seen, found)


def _as_seen(item: Collected) -> Collected:
    """With no `ticket`, it makes no to-do, and a search for its key finds the tracker's first."""
    return replace(
        item,
        title=heading(item.ticket.key if item.ticket else "", item.title),
        status=status_of(item),
        ticket=None,
        # A transcript does not say who can see a channel or a mailbox.
        private=item.private or item.kind == "message",
    )


def _arguments(call: ev.Call) -> dict[str, Any]:
    try:
        return msgspec.json.decode(call.input, type=dict[str, Any])
    except (msgspec.MsgspecError, RecursionError):
        return {}
