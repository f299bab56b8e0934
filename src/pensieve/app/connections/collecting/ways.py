"""Reads one connection to its end: through its MCP server, through `gh`, or from the sessions."""

import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import msgspec
from msgspec.structs import replace

from pensieve.app.connections.collecting.plans import Plans
from pensieve.app.connections.collecting.run import Run
from pensieve.app.connections.collecting.standing import Standing
from pensieve.app.connections.collecting.transcripts import Transcripts
from pensieve.app.connections.joins import Joins
from pensieve.app.connections.registry import Connection, Registry
from pensieve.core.redaction.redactor import Redactor
from pensieve.mcp_client.records import ServerError, Tool
from pensieve.sources.connections import gh
from pensieve.sources.connections.items import Collected
from pensieve.sources.connections.reading.collecting import collect
from pensieve.sources.connections.reading.request import Request
from pensieve.sources.connections.recipes import recipe_for
from pensieve.sources.connections.recipes.planned import readable
from pensieve.sources.connections.storage.store import Store

_DAY = 86_400

Read = Callable[[Request], Iterator[Collected]]


class Ways:
    def __init__(
        self,
        registry: Registry,
        store: Store,
        joins: Joins,
        plans: Plans,
        transcripts: Transcripts,
        redactor: Callable[[], Redactor],
    ) -> None:
        self._registry, self._store, self._joins = registry, store, joins
        self._plans, self._transcripts, self._redactor = plans, transcripts, redactor

    def read(self, connection: Connection, run: Run, last: Standing, days: int) -> Standing:
        """Return how it then stands. Unless the read was complete, this raises."""
        if connection.way == "sessions":
            return self._from_sessions(run, last)
        if connection.way == "gh":
            return self._through(partial(gh.collect, check=run.check), run, last, days)
        with self._registry.open(connection.name) as session:
            tools = session.tools()
            if recipe := recipe_for(connection.server, tools):
                last = replace(last, tools=())
            else:
                last = replace(last, tools=self._for_planning(tools))
                if not (recipe := self._plans.recipe(connection.name, last.tools)):
                    # The next plan may reach what the last one did not.
                    return replace(last, needs_plan=True, position=None)
            return self._through(partial(collect, recipe, session), run, last, days)

    def _for_planning(self, tools: Sequence[Tool]) -> tuple[Tool, ...]:
        if not (reads := readable(tools)):
            hint = " Some servers list no tools until they have credentials." * (not tools)
            problem = f"It has no read-only tool, so there is nothing to collect.{hint}"
            raise ServerError("misfit", problem)
        masked = self._redactor().value(msgspec.to_builtins(reads))
        return msgspec.convert(masked, tuple[Tool, ...])

    def _through(self, read: Read, run: Run, last: Standing, days: int) -> Standing:
        name, began = run.name, time.time()
        since = began - days * _DAY
        # After `connections_days` was raised, or the clock set back, it starts from the beginning.
        is_continued = last.position and last.position <= began and (last.since or 0) <= since
        position = last.position if is_continued else None

        def ask(position: float | None, keys: Sequence[str]) -> None:
            known = tuple(each.item for each in self._store.kept(name))
            run.take(read(Request(since, position, tuple(keys), known, run.skip)))

        self._joins.catch_up()
        ask(position, keys := self._joins.keys_for(name))
        # What came may have made a project known, and with it more keys on threads.
        self._joins.catch_up()
        if more := self._joins.unknown_to(name).difference(keys):
            ask(began, sorted(more))
            self._joins.catch_up()
        asked = self._joins.unknown_to(name).intersection([*keys, *more])
        reach = last.since if is_continued else since
        return replace(
            last, position=began, since=reach, asked=tuple(sorted(asked)), needs_plan=False
        )

    def _from_sessions(self, run: Run, last: Standing) -> Standing:
        began, places, known = time.time(), self._transcripts.listing(), last.transcripts
        if not known.keys() <= places.keys():
            # An agent was switched off, and nothing says which items were its.
            run.start_over()
            known = {}
        run.take(self._transcripts.read(places, known, run.stop))
        return replace(last, position=began, transcripts=places)
