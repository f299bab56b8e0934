"""One collection: a recipe's feeds, their follow-up calls, then the tickets to read again."""

import math
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from msgspec.structs import replace

from pensieve.mcp_client.complaints import is_missing
from pensieve.mcp_client.records import ServerError, Session
from pensieve.sources.connections.items import Collected
from pensieve.sources.connections.read_only.gate import Gate
from pensieve.sources.connections.read_only.rule import is_private
from pensieve.sources.connections.reading.profiles import Profiles
from pensieve.sources.connections.reading.reader import MALFORMED, Reader
from pensieve.sources.connections.reading.recipe import Call, Feed, Recipe, Row
from pensieve.sources.connections.reading.request import Request
from pensieve.sources.connections.reading.shaping import KEY, derived, identity, item_of
from pensieve.sources.connections.reading.values import as_iso, as_text, pick

MOST_FAILURES = 10
_WORTH_LISTING = 10
"""With more open tickets than this, listing them takes fewer calls than reading each."""
_DAY = 24 * 3600


def collect(recipe: Recipe, session: Session, request: Request) -> Iterator[Collected]:
    """Yield whole items, and raise `ServerError` at the end unless every one was read."""
    try:
        yield from _Collection(recipe, Gate(session, recipe.named_reads), request).items()
    except MALFORMED as error:
        problem = f"A reply from {recipe.service} is not in a known form ({type(error).__name__})."
        raise ServerError("misfit", problem) from error


def window(start: float, now: float) -> dict[str, str | int]:
    """The start, as services want it. Each form errs early, whatever zone it is read in."""
    return {
        "start": as_iso(start),
        "start_seconds": int(start),
        "start_milliseconds": f"{int(start)}000",
        "start_day": as_iso(start - _DAY)[:10],
        # Slack's `after:` leaves out the day that it names.
        "day_before": as_iso(start - 2 * _DAY)[:10],
        "days": max(math.ceil((now - start) / _DAY), 1),
    }


def _state(item: Collected) -> tuple[str, list[str]]:
    return item.status, [identity(each) for each in item.people if each.role == "assignee"]


class _Collection:
    def __init__(self, recipe: Recipe, gate: Gate, request: Request) -> None:
        self._recipe, self._request, self._reader = recipe, request, Reader(gate)
        self._known = {item.id: item for item in request.known}
        self._by_key = {item.ticket.key: item for item in request.known if item.ticket}
        tickets = [item.ticket for item in request.known if item.ticket]
        mine = [ticket.key for ticket in tickets if ticket.is_mine and not ticket.is_done]
        self._unread = {key for key in (*request.keys, *mine) if KEY.fullmatch(key)}
        was_me = (identity(each) for item in request.known for each in item.people if each.is_me)
        self._was_me = [name for name, _ in Counter(was_me).most_common(1)]
        self._is_me: list[str] = []
        self._given: set[str] = set()
        self._told: set[str] = set()
        self._failures: list[ServerError] = []
        self._refusals = 0
        self._profiles = Profiles(self._profile, request.known)

    @property
    def _me(self) -> list[str]:
        return self._is_me or self._was_me

    def items(self) -> Iterator[Collected]:
        recipe, request = self._recipe, self._request
        variables: Row = window(max(request.start, 2 * _DAY), request.now)
        variables = {**variables, **self._details(recipe.lookups, variables)}
        if user := as_text(pick(recipe.me, variables)):
            self._is_me.append(user)
        sites = list(self._reader.rows(recipe.sites, variables)) if recipe.sites else [{}]
        if not sites:
            raise ServerError("sign_in", f"This account can reach no {recipe.service} workspace.")
        for site in sites:
            for feed in recipe.feeds:
                with self._going_on(), self._doing_without(feed.call):
                    yield from self._feed(feed, {**variables, "site": site})
        # A service that has begun to fail is not asked for more.
        if recipe.reread and all(each.trouble == "misfit" for each in self._failures):
            for key in sorted(self._unread):
                with self._going_on():
                    yield from self._reread(recipe.reread, key, variables, sites)
        if self._failures:
            raise self._failures[0]
        if recipe.caveat:
            self._tell(recipe.caveat)

    @contextmanager
    def _going_on(self) -> Iterator[None]:
        """One row or query that fails does not cost the others. A server that fails does."""
        try:
            yield
        except ServerError as error:
            self._failures.append(error)
            if error.trouble not in ("tool_failed", "misfit") or (
                len(self._failures) >= MOST_FAILURES
            ):
                raise

    @contextmanager
    def _doing_without(self, call: Call) -> Iterator[None]:
        try:
            yield
        except ServerError as error:
            if not call.adds or not is_missing(error):
                raise
            self._tell(f"Some {call.adds} could not be read: {error}")

    def _feed(self, feed: Feed, variables: Row) -> Iterator[Collected]:
        variables = {**variables, **feed.variables, "my_id": next(iter(self._me), None)}
        is_first = self._request.position is None
        if feed.is_backlog and not is_first and len(self._unread) <= _WORTH_LISTING:
            return
        if not self._is_wanted(feed.call, variables):
            return
        for found in self._reader.rows(feed.call, variables):
            with self._going_on():
                row = {**found, "given": variables}
                item = self._glance(feed, row)
                if feed.newest_first and 0 < item.updated < self._request.start:
                    return
                is_spent = feed.is_backlog and item.ticket and item.ticket.is_done
                if is_spent or item.id in self._given:
                    continue
                if not (feed.details and self._is_unchanged(feed, item)):
                    yield (item := self._complete(feed, row))
                    self._given.add(item.id)
                self._unread.discard(item.ticket.key if item.ticket else "")

    def _reread(
        self, feed: Feed, key: str, variables: Row, sites: list[Row]
    ) -> Iterator[Collected]:
        before, why = self._by_key.get(key), "was not found"
        for site in sites:
            given = {**variables, "site": site, "key": key, "id": before and before.id}
            if not self._is_wanted(feed.call, given):
                return
            try:
                row = {**self._reader.whole(feed.call, given), "given": given}
            except ServerError as error:
                if not is_missing(error):
                    # Jira says "not found" in the user's language, or in no words at all.
                    self._refusals += bool(before)
                    if error.trouble != "tool_failed" or self._refusals >= MOST_FAILURES:
                        raise
                    why = f"could not be read ({str(error).rstrip('.')})"
                continue
            if (
                before
                and (item := self._glance(feed, row)).id == before.id
                and self._is_unchanged(feed, item)
            ):
                return
            yield (item := self._complete(feed, row))
            if item.ticket and item.ticket.key != key:
                # It moved to another project. Threads know its old key, and one to-do is enough.
                moved = replace(item.ticket, key=key, is_mine=False)
                yield replace(item, id=before.id if before else key, ticket=moved)
            return
        self._tell(f"{key} {why}, so its state is unchanged.")

    def _glance(self, feed: Feed, row: Row) -> Collected:
        """Return what a row says so far, and learn from it who the user is."""
        item = item_of(self._recipe.service, feed.shape, row, is_whole=False)
        holders = (identity(each) for each in item.people if each.role == feed.mine)
        self._is_me += [name for name in holders if name not in self._is_me]
        return item

    def _is_unchanged(self, feed: Feed, bare: Collected) -> bool:
        before = self._known.get(bare.id)
        if not before or not 0 < bare.updated <= before.updated:
            return False
        last_read = self._request.position or self._request.now
        is_settled = not feed.settles or bare.updated + feed.settles < last_read
        return is_settled and _state(bare) == _state(before)

    def _complete(self, feed: Feed, row: Row) -> Collected:
        variables = {**row["given"], "row": derived(feed.shape, row)}
        row = {**row, **self._details(feed.details, variables)}
        if feed.mine == "assignee" and not self._is_me:
            self._glance(feed, row)
        item = item_of(self._recipe.service, feed.shape, row, self._me)
        if self._recipe.profile:
            item = self._profiles.fill_in(item)
        return replace(item, private=True) if is_private(feed.call.tool) else item

    def _profile(self, person: str) -> Row:
        """An item is worth having without its people's details, whatever the reason."""
        try:
            found = self._details({"profile": self._recipe.profile}, {"person": person})
        except ServerError as error:
            if error.trouble not in ("tool_failed", "misfit"):
                raise
            self._tell(f"Some profiles could not be read: {error}")
            return {}
        return dict(found.get("profile", {}))

    def _details(self, calls: Row, variables: Row) -> Row:
        details = {}
        for name, call in calls.items():
            if self._is_wanted(call, variables):
                with self._doing_without(call):
                    details[name] = self._reader.whole(call, variables)
        return details

    def _is_wanted(self, call: Call, variables: Row) -> bool:
        if call.when and not pick(call.when, variables):
            return False
        if call.adds and not self._reader.has(call):
            self._tell(f"With no read-only {call.names[0]}, {call.adds} are left out.")
            return False
        return True

    def _tell(self, sentence: str) -> None:
        if sentence not in self._told:
            self._told.add(sentence)
            self._request.skipped(sentence)
