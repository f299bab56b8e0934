"""Does what a person authorizes, once, and puts it in the log.

A kill may leave the store stricter than the log says, and never laxer: a lock is applied before it
is logged, and a release or a disposal after.
"""

from collections import defaultdict
from collections.abc import Sequence, Set
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import msgspec
from sqlalchemy import Engine, select

from pensieve.core.errors import NotFoundError
from pensieve.core.schema.evidence import evidence_entries, evidence_labels
from pensieve.evidence.format import bodies
from pensieve.evidence.format.authorizations import Request
from pensieve.evidence.format.canonical import digest_of, hex_of
from pensieve.evidence.format.labels import nonce_label
from pensieve.evidence.format.records import Kind
from pensieve.evidence.format.refusals import Reason, RefusedError
from pensieve.evidence.ports import Accepted, Caller
from pensieve.evidence.sink import anchors, disposal, holdings
from pensieve.evidence.sink.follower import Follower
from pensieve.evidence.sink.holdings import Holding
from pensieve.evidence.sink.listings import Done
from pensieve.evidence.sink.objects import Objects
from pensieve.evidence.sink.queries import in_parts
from pensieve.evidence.sink.retention import Limits
from pensieve.evidence.sink.screening import screen_authorization
from pensieve.evidence.sink.tip import Tip
from pensieve.evidence.sink.turns import Turns
from pensieve.evidence.sink.writer import Outcome, Writer, key_run, own

_HOLDINGS_IN_A_RECORD = 250
_ANCHORS_AT_ONCE = 1000


@dataclass(frozen=True, slots=True)
class Errand:
    objects: Objects
    database: Engine
    follower: Follower
    writer: Writer
    turns: Turns
    limits: Limits
    caller: Caller
    request: Request
    authorization: bodies.Authorization

    def perform(self) -> Done:
        now, request = datetime.now(UTC), self.request
        screen_authorization(self.caller, request, self.authorization, now)
        if request.until:
            if request.until <= now:
                raise RefusedError("That time has passed already.", Reason.BAD_RETENTION)
            self.limits.check_ceiling(request.until, now)
        if request.operation in ("extend", "check"):
            return self._extend_or_check()
        with self.turns.take():
            tip = self._unspent()
            match request.operation:
                case "hold":
                    held = self._holdings()
                    return self._log_custody(held, holdings.hold(self.objects, held, on=True))
                case "release":
                    held = holdings.releasable(self.database, request.run or "", self._holdings())
                    done = self._log_custody(held)
                    holdings.hold(self.objects, held, on=False)
                    return done
                case "dispose":
                    return self._dispose(now)
                case "rotate":
                    added = self.writer.add_key(tip, self.caller.address, self.authorization)
                    return self._done(key_run(tip), added)
                case _:
                    return self._break_glass()

    def _extend_or_check(self) -> Done:
        """These may take long and weaken nothing, so ingest goes on meanwhile."""
        tip, until = self._unspent(), self.request.until
        held = self._holdings()
        if until:
            missing = holdings.extend(self.objects, held, until)
        else:
            missing = holdings.check(self.objects, held)
        horizon = max(tip.horizon, until or tip.horizon)
        while anchors.renew(self.objects, self.database, horizon, _ANCHORS_AT_ONCE):
            pass
        with self.turns.take():
            return self._log_custody(held, missing)

    def _dispose(self, now: datetime) -> Done:
        if run := self.request.run:
            self._holdings()
        users, retained, has_more = disposal.disposable(self.objects, self.database, run, now)
        if run and retained and not users:
            message = f"The payloads of {run} are held, or have not expired for all that use them."
            raise RefusedError(message, Reason.RETAINED)
        done = self._log_custody(users)
        has_more |= disposal.erase(self.objects, self.database, users, now)
        return msgspec.structs.replace(done, retained=retained, has_more=has_more)

    def _break_glass(self) -> Done:
        body = bodies.BreakGlass(commits=self.request.commits, **self._fields())
        return self._log(Kind.BREAK_GLASS, [(self.request.repository, body)])

    def _unspent(self) -> Tip:
        """The log has each nonce, so this holds after a rebuild too."""
        spent = select(evidence_labels).filter_by(label=nonce_label(self.authorization))
        with self.follower.reading() as (connection, tip):
            if connection.execute(spent.limit(1)).first():
                raise _replayed()
        return tip

    def _holdings(self) -> list[Holding]:
        run = self.request.run
        if not (found := holdings.holdings(self.database, evidence_entries.c.run == run)):
            raise NotFoundError(f"There is no evidence of a run named {run!r}.")
        return found

    def _fields(self) -> dict[str, Any]:
        request = self.request
        return {
            "reason": request.reason,
            "until": request.until,
            "authorization": self.authorization,
        }

    def _log_custody(self, held: Sequence[Holding], missing: Set[str] = frozenset()) -> Done:
        """Each repository gets records of its own, since its readers see no others."""
        by_repository = defaultdict(list)
        for each in held:
            by_repository[each.repository].append(each)
        parts = [
            (repository, some)
            for repository, every in by_repository.items()
            for some in in_parts(every, _HOLDINGS_IN_A_RECORD)
        ]
        common: dict[str, Any] = self._fields() | {
            "operation": self.request.operation,
            "run": self.request.run,
        }
        events = []
        for repository, some in parts or [(None, [])]:
            records = tuple(each.record.digest for each in some)
            payloads = tuple(sorted({each.payload.digest for each in some if each.payload}))
            lacking = tuple(each for each in (*records, *payloads) if each in missing)
            body = bodies.Custody(records=records, payloads=payloads, missing=lacking, **common)
            events.append((repository, body))
        return msgspec.structs.replace(
            self._log(Kind.CUSTODY, events),
            records=len(held),
            payloads=len({each.payload.digest for each in held if each.payload}),
            missing=sorted(missing),
        )

    def _log(self, kind: Kind, events: Sequence[tuple[str | None, bodies.Body]]) -> Done:
        # Named for its nonce, so that of two who race with one authorization, the log takes one.
        run = f"{kind}-{hex_of(digest_of(self.authorization.nonce.encode()))[:32]}"
        chain = self.writer.chain(self.follower.catch_up(), run, self.request.until)
        arrivals = []
        for chain.repository, body in events:
            arrivals.append(own(chain.add(kind, body), self.caller.address))
        return self._done(run, self.writer.append(arrivals)[0])

    def _done(self, run: str, outcomes: Sequence[Outcome]) -> Done:
        accepted = [each.statement.decode() for each in outcomes if isinstance(each, Accepted)]
        if len(accepted) < len(outcomes):
            raise _replayed()
        return Done(operation=self.request.operation, run=run, statements=accepted)


def _replayed() -> RefusedError:
    return RefusedError("This authorization was used already.", Reason.REPLAYED_AUTHORIZATION)
