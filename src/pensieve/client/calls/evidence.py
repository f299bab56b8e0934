"""Evidence: reading it, letting workloads in, and custody."""

from __future__ import annotations

from pensieve.client.calls.base import Calls
from pensieve.client.connection import decode
from pensieve.client.transport import quote, with_query

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

    from pensieve.client.calls.base import Json


class Evidence(Calls):
    def evidence_sink(self) -> Json:
        """Describe the sink: whether it is `conforming`, its `keys` and its `checkpoint`."""
        return self._get("/evidence/sink")

    def evidence_runs(
        self,
        *,
        identity: str | None = None,
        repository: str | None = None,
        since: str | None = None,
        until: str | None = None,
        cursor: str | None = None,
        limit: int | None = None,
    ) -> Json:
        """List a page of runs, newest first."""
        narrowing = {"identity": identity, "repository": repository, "since": since, "until": until}
        return self._get("/evidence/runs", **narrowing, cursor=cursor, limit=limit)

    def evidence_run(self, run: str) -> Json:
        """Describe a run's attempts, with their commits and gaps."""
        return self._get("/evidence/runs/summary", run=run)

    def evidence_timeline(
        self,
        run: str,
        *,
        attempt: int | None = None,
        cursor: str | None = None,
        limit: int | None = None,
    ) -> Json:
        """List a page of a run's records, in order."""
        route = "/evidence/runs/timeline"
        return self._get(route, run=run, attempt=attempt, cursor=cursor, limit=limit)

    def evidence_records(
        self,
        kind: str,
        *,
        repository: str | None = None,
        cursor: str | None = None,
        limit: int | None = None,
    ) -> Json:
        """List a page of the records that stand alone, such as landings, newest first."""
        return self._get(
            "/evidence/records", kind=kind, repository=repository, cursor=cursor, limit=limit
        )

    def evidence_record(self, digest: str) -> Json:
        return self._get(f"/evidence/records/{quote(digest)}")

    def evidence_payload(self, digest: str) -> bytes:
        """Return its bytes. If it was disposed of, the error's `code` is `disposed`."""
        target = f"/api/v1/evidence/payloads/{quote(digest)}/content"
        status, content = self._connection.send("GET", target, b"")
        if status != 200:
            decode(status, content)
        return content

    def evidence_token(
        self,
        role: str = "reader",
        *,
        identity: str | None = None,
        repositories: Sequence[str] | None = None,
    ) -> Json:
        """Return a short-lived workload `token`."""
        asked = {"role": role, "identity": identity, "repositories": repositories}
        return self._call("POST", "/evidence/tokens", asked)

    def enrol(
        self,
        identity: str,
        *,
        role: str = "collector",
        repositories: Sequence[str] | None = None,
        expires: str | None = None,
    ) -> Json:
        """Return a long-lived `credential`, which one workload exchanges for tokens."""
        asked = {"identity": identity, "role": role, "repositories": repositories}
        return self._call("POST", "/evidence/enrolments", asked | {"expires": expires})

    def enrolments(self) -> Json:
        return self._get("/evidence/enrolments")

    def revoke_enrolment(self, id: str) -> Json:
        return self._call("DELETE", f"/evidence/enrolments/{quote(id)}")

    def add_trust_rule(
        self,
        name: str,
        provider: str,
        identity: str,
        claims: Mapping[str, str | Sequence[str]],
        **more: object,
    ) -> Json:
        """`more` may have `issuer`, `audience`, `role`, `repositories`, `job_claims` and `jwks`."""
        listed = {key: [each] if isinstance(each, str) else each for key, each in claims.items()}
        rule = {"name": name, "provider": provider, "identity": identity, "claims": listed}
        given = {key: each for key, each in more.items() if each is not None}
        return self._call("POST", "/evidence/trust-rules", rule | given)

    def trust_rules(self) -> Json:
        return self._get("/evidence/trust-rules")

    def remove_trust_rule(self, name: str) -> Json:
        return self._call("DELETE", f"/evidence/trust-rules/{quote(name)}")

    def operate_on_evidence(
        self,
        operation: str,
        reason: str,
        *,
        by: str | None = None,
        run: str | None = None,
        until: str | None = None,
        repository: str | None = None,
        commits: Sequence[str] = (),
    ) -> Json:
        """Sign an authorization and have it carried out. `by` is your name, without an account."""
        import time

        import msgspec

        from pensieve.app.accounts.rules import expiry
        from pensieve.core.times import moment
        from pensieve.evidence.access.authority import own_signer
        from pensieve.evidence.deadlines import by_the_calendar
        from pensieve.evidence.format.authorizations import authorize, checked

        fields = {"operation": operation, "reason": reason, "run": run, "repository": repository}
        now = time.time()
        end = moment(expiry(by_the_calendar(until, moment(now)), now))
        request = checked({**fields, "until": end, "commits": commits})
        actor = self._get("/evidence/actor", name=by)["actor"]
        leave = authorize(request, actor, own_signer(self._connection.data))
        asked = msgspec.to_builtins({"request": request, "authorization": leave})
        return self._call("POST", "/evidence/operations", asked)

    def rebuild_evidence(self, *, force: bool = False) -> Json:
        """Make the index anew from the store, and wait for that."""
        return self._call("POST", with_query("/evidence/rebuild", {"force": force}))

    def evidence_rebuilding(self) -> Json:
        """Say how many `entries` a rebuild has read. They are None if none is under way."""
        return self._get("/evidence/rebuild")
