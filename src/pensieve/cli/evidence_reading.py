"""`evidence list`, `show` and `keys`. They repeat what the sink says, which `verify` checks."""

from __future__ import annotations

import re
import sys
from argparse import Namespace
from collections.abc import Callable
from typing import TYPE_CHECKING

from pensieve.cli.evidence_sink import public_calls, reader_calls
from pensieve.cli.terminal import harmless, minute, print_json, print_table, styled, tell
from pensieve.core.errors import InvalidRequestError
from pensieve.core.text import counted

if TYPE_CHECKING:
    from pensieve.client.calls.base import Json

_PAGE = 200
_STYLES = {"sealed": "good", "open": "dim", "incomplete": "warn", "failed-evidence": "bad"}
_SAYING = ("phase", "operation", "relation", "cause", "finding", "tag", "ref", "harness", "tool")
_DETAILS = ("command", "paths", "outcome", "run", "reason", "message", "after", "key", "status")


def list_runs(arguments: Namespace) -> None:
    calls, kind = reader_calls(arguments), arguments.kind
    narrowing = {name: getattr(arguments, name) for name in ("identity", "since", "until")}
    if kind and any(narrowing.values()):
        raise InvalidRequestError("--kind goes with --repository, --limit and --cursor alone.")

    def page(cursor: str | None, limit: int) -> Json:
        paging: Json = {"repository": arguments.repository, "cursor": cursor, "limit": limit}
        if kind:
            return calls.evidence_records(kind, **paging)
        return calls.evidence_runs(**narrowing, **paging)

    listed = _gathered(page, arguments.cursor, arguments.limit)
    if arguments.json:
        print_json(listed)
        return
    if kind:
        rows = [_standing_alone(each) for each in listed["items"]]
        print_table(("RUN", "MADE", "REPOSITORY", "WHAT"), rows)
    else:
        heads = ("RUN", "STATUS", "STARTED", "IDENTITY", "REPOSITORY", "RECORDS", "COMMITS", "GAPS")
        rows = [_attempt_row(run, each) for run in listed["items"] for each in run["attempts"]]
        print_table(heads, rows, (3, 4), _STYLES)
    if not rows:
        print("No evidence matches.")
    if listed["cursor"]:
        tell(f"There is more: add --cursor {listed['cursor']}")
    _say_conformance(listed)


def show(arguments: Namespace) -> None:
    calls, what = reader_calls(arguments), arguments.what
    is_digest = re.fullmatch(r"sha256:[0-9a-f]{64}", what)
    if arguments.payload:
        if not is_digest or arguments.json:
            raise InvalidRequestError("--payload takes a payload's sha256: digest, and no --json.")
        content = calls.evidence_payload(what)
        if sys.stdout.isatty():
            print(harmless(content.decode(errors="replace").replace("\r\n", "\n")))
        else:
            sys.stdout.buffer.write(content)
    elif is_digest:
        print_json(calls.evidence_record(what))
    else:
        run = calls.evidence_run(name := what.removeprefix("run/"))
        attempt = arguments.attempt
        run["attempts"] = [each for each in run["attempts"] if attempt in (None, each["attempt"])]
        run["timeline"] = _gathered(
            lambda at, limit: calls.evidence_timeline(name, attempt=attempt, cursor=at, limit=limit)
        )["items"]
        (print_json if arguments.json else _print_run)(run)


def keys(arguments: Namespace) -> None:
    sink = public_calls(arguments).evidence_sink()
    if arguments.json:
        print_json(sink)
        return
    # Only keys and comments are on stdout, so that it can be saved and given to --key.
    for each in sink["keys"]:
        print(harmless(f"{each['key']}  # {'current' if each['is_current'] else 'earlier'}"))
    _say_conformance(sink)


def _gathered(
    page: Callable[[str | None, int], Json], cursor: str | None = None, limit: int = sys.maxsize
) -> Json:
    items: list[Json] = []
    while True:
        last = page(cursor, min(limit - len(items), _PAGE))
        items += last["items"]
        if not (cursor := last["cursor"]) or not last["items"] or len(items) >= limit:
            return last | {"items": items}


def _say_conformance(answer: Json) -> None:
    if not answer["conforming"]:
        tell("This sink is not conforming: its store is not write-once, and it signs nothing.")


def _attempt_row(run: Json, attempt: Json) -> tuple[object, ...]:
    notes = [f"attempt {attempt['attempt']}"] * (attempt["attempt"] > 1)
    notes += ["imported"] * (attempt["provenance"] == "imported") + ["held"] * run["is_held"]
    return (
        run["run"] + (f" ({', '.join(notes)})" if notes else ""),
        *(attempt["status"], minute(attempt["started"]), attempt["identity"]),
        *(attempt["repository"] or "", attempt["records"], len(attempt["commits"])),
        len(attempt["gaps"]) + attempt["holes"],
    )


def _standing_alone(event: Json) -> tuple[object, ...]:
    if not (record := event["record"]):
        return "", "", "", _gist(event)
    return record["run"], minute(record["created_at"]), record["repository"] or "", _gist(event)


def _print_run(run: Json) -> None:
    print(styled(run["run"], "bold") + ", under a legal hold" * run["is_held"])
    for attempt in run["attempts"]:
        status = styled(attempt["status"], _STYLES.get(attempt["status"], "dim"))
        facts = [attempt[name] for name in ("identity", "repository", "harness", "provenance")]
        facts.append(attempt["install_scope"] and f"{attempt['install_scope']} install")
        print(
            f"\nAttempt {attempt['attempt']}: {status}.", harmless(", ".join(filter(None, facts)))
        )
        for gap in attempt["gaps"]:
            print(styled(f"Gap in {gap['missing']}: {gap['reason']}", "bad"))
        if attempt["holes"]:
            print(styled(f"Not arrived: {counted(attempt['holes'], 'record')}", "warn"))
        rows: list[tuple[object, ...]] = [
            (record["sequence"], record["created_at"][11:19], record["kind"], _gist(each))
            for each in run["timeline"]
            if (record := each["record"]) and record["attempt"] == attempt["attempt"]
        ]
        print_table(("#", "UTC", "KIND", "WHAT"), rows)
    for lost in (each for each in run["timeline"] if not each["record"]):
        print(styled(_gist(lost), "bad"))
    _say_conformance(run)


def _gist(event: Json) -> str:
    if not event["record"]:
        return f"The store has lost or changed {event['digest']}"
    body, payload = event["record"]["body"], event["record"]["payload"]
    commit = body.get("commit") if isinstance(body.get("commit"), dict) else {}
    leave = body.get("authorization") if isinstance(body.get("authorization"), dict) else {}
    said = [str(commit.get("sha", ""))[:12], *(body.get(name) for name in (*_SAYING, *_DETAILS))]
    words = [" ".join(map(str, each)) if isinstance(each, list) else each for each in said]
    words += [leave and f"by {leave.get('actor')}", body.get("succeeded") is False and "(failed)"]
    gist = " ".join(str(each) for each in words if each)[:300]
    if event["is_disposed"]:
        return f"{gist} (payload disposed of)"
    return f"{gist} [{payload['digest']}]" if payload else gist
