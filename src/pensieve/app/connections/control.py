"""What the user does with connections. No MCP tool leads here: an agent can switch nothing on."""

import os
from dataclasses import replace

from pensieve.app.connections.collector import Collector
from pensieve.app.connections.listing import (
    Connections,
    ConnectionStatus,
    Removal,
    Tools,
    ToolStatus,
    offers,
    status_of,
)
from pensieve.app.connections.registry import Registry
from pensieve.app.connections.servers.catalog import CONNECTORS
from pensieve.app.connections.servers.checks import checked_name, server_for
from pensieve.app.connections.servers.merging import BUILT_IN, Connection, can_sign_in
from pensieve.app.connections.sign_in import SignIn, SignIns
from pensieve.core.errors import InvalidRequestError
from pensieve.core.paths import DataFolder
from pensieve.mcp_client.records import APP_REDIRECT_URI, App, OAuth, Server

_DESCRIPTION_CHARS = 300


class Control:
    def __init__(self, data: DataFolder, registry: Registry, collector: Collector) -> None:
        self._data, self._registry, self._collector = data, registry, collector
        self.sign_ins = SignIns()

    def listing(self) -> Connections:
        statuses = list(map(self._status, self._registry.all(fresh=True)))
        return Connections(statuses, offers(), self._registry.problems())

    def add(self, name: str, given: Server, token: str = "") -> ConnectionStatus:
        """With no URL and no command, the name is a connector's."""
        if given == Server() and not token and name.lower() in BUILT_IN:
            return self.switch(name, on=True)
        name = checked_name(name)
        server, before = server_for(name, given, token.strip()), self._find(name)
        self.sign_ins.cancel(name)
        if before and before.server and before.server.url != server.url:
            self._sign_out(before)
        added = self._registry.add(name, server)
        if before and before.is_on:
            # A new token is worth trying at once. What was off starts by being switched on.
            self._collector.collect(name)
        return self._status(added)

    def switch(self, name: str, *, on: bool) -> ConnectionStatus:
        return self._status(self._registry.switch(name, on=on))

    def remove(self, name: str, *, delete_items: bool = False) -> Removal:
        name = name.lower() if name.lower() in BUILT_IN else checked_name(name)
        folder, items = os.path.join(self._data.connections, name), 0
        # The items of one that was removed earlier can still be deleted.
        if self._find(name) or not (delete_items and os.path.isdir(folder)):
            connection = self._registry.get(name)
            items = self._collector.state(name).items
            self.sign_ins.cancel(name)
            self._sign_out(connection)
            self._registry.remove(name)
            is_listed = connection.origin == "built_in" or bool(connection.entries)
        else:
            items, is_listed = sum(len(files) for *_, files in os.walk(folder)), False
        if delete_items:
            self._collector.drop(name)
        return Removal(name, is_listed, items, delete_items, folder)

    def tools(self, name: str) -> Tools:
        """To ask for one server by name is consent to start it once."""
        # Not at the top: a daemon with no connection has no use for the recipes.
        from pensieve.sources.connections.read_only.rule import is_read_only
        from pensieve.sources.connections.recipes import recipe_for

        connection = self._registry.get(name, fresh=True)
        with self._registry.open(name, even_if_off=True) as session:
            tools = session.tools()
        assert connection.server
        recipe = recipe_for(connection.server, tools)
        named = recipe.named_reads if recipe else ()
        return Tools(
            [
                ToolStatus(t.name, is_read_only(t, named), t.description[:_DESCRIPTION_CHARS])
                for t in tools
            ]
        )

    def collect(self, name: str | None, wait: float) -> Connections:
        """Start to collect one connection or all, and say how they stand after at most `wait`."""
        name = name and self._registry.get(name, fresh=True).name
        self._collector.collect(name)
        self._collector.wait(name, wait)
        listing = self.listing()
        chosen = [each for each in listing.connections if each.on and name in (None, each.name)]
        return replace(listing, connections=chosen)

    def sign_in(
        self, name: str, client_id: str = "", client_secret: str = "", redirect_uri: str = ""
    ) -> SignIn:
        """Nothing is added or switched on unless it ends connected."""
        self._registry.refuse_in_a_sample()
        target = self._to_sign_in_to(name := checked_name(name))
        server, oauth = target.server, self._registry.oauth(target)
        assert server
        if client_id := client_id.strip():
            app = App(client_id, client_secret.strip(), redirect_uri.strip() or APP_REDIRECT_URI)
            oauth = replace(oauth, app=app)
        elif client_secret or redirect_uri:
            raise InvalidRequestError("A client secret or a redirect URL goes with a client id.")
        if (known := CONNECTORS.get(target.connector)) and known.app_help and not oauth.app:
            raise InvalidRequestError(
                f"{known.label} signs in only an app that you register. {known.app_help} Give it "
                f"the redirect URL {APP_REDIRECT_URI}, then sign in with its client id and secret."
            )

        def finish(granted: OAuth) -> None:
            now = self._find(name)
            is_same = now is not None and now.identity == target.identity
            if target.identity and not is_same:
                raise InvalidRequestError(f"{name} changed during the sign-in. Sign in again.")
            if is_same:
                self._registry.switch(name, on=True)
            else:
                self._registry.add(name, server)
            self._registry.note_sign_in(name, granted)
            self._collector.collect(name)

        return self.sign_ins.begin(name, server, oauth, finish)

    def _to_sign_in_to(self, name: str) -> Connection:
        """The connection itself, or else one for a connector that is not yet in the list."""
        found, known = self._find(name), CONNECTORS.get(name)
        if found and can_sign_in(found):
            return found
        is_free = not found or not found.is_on or (found.origin, found.connector) == ("own", name)
        if known and known.url and is_free:
            return Connection(name, "own", False, server=Server(known.url), connector=name)
        if known and not found:
            server_for(name, Server(), "")
        found = self._registry.get(name)
        way = "`gh auth login`" if found.way == "gh" else "the credentials that it was given"
        raise InvalidRequestError(found.problem or f"{name} has no sign-in here: it uses {way}.")

    def _sign_out(self, connection: Connection) -> None:
        if connection.server and self._registry.choice(connection.name).signed_in:
            from pensieve.mcp_client.oauth import sign_out

            sign_out(connection.server, self._registry.oauth(connection))

    def _find(self, name: str) -> Connection | None:
        return next((each for each in self._registry.all(fresh=True) if each.name == name), None)

    def _status(self, connection: Connection) -> ConnectionStatus:
        name = connection.name
        return status_of(connection, self._registry.choice(name), self._collector.state(name))
