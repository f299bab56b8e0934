"""Adds a file to a run: to the attempt under way inside `wrap`, or as an attempt of its own."""

import codecs
import mimetypes
import os
from collections.abc import Iterator, Mapping
from functools import partial
from typing import BinaryIO

from pensieve.core.build import VERSION
from pensieve.core.errors import ForbiddenError
from pensieve.evidence.collect import growing
from pensieve.evidence.collect.attempt import Attempt
from pensieve.evidence.collect.events import Event
from pensieve.evidence.collect.masking import Masking
from pensieve.evidence.collect.naming import ATTEMPT, RUN, checked_run
from pensieve.evidence.collect.owners import owner_of
from pensieve.evidence.collect.pieces import PIECE_BYTES, Pieces, rules_for
from pensieve.evidence.collect.spool import Spool
from pensieve.evidence.format.bodies import SessionStart
from pensieve.evidence.harness.marks import root_of
from pensieve.evidence.harness.segments import repository_of


def attach(
    spool: Spool, run: str, kind: str, path: str, media_type: str | None, environ: Mapping[str, str]
) -> str | None:
    """Return the stream of the new attempt, or None if the file has joined one."""
    profile, name = spool.profile(), os.urandom(16).hex()
    run = checked_run(run, profile)
    if profile.prohibits(kind):
        raise ForbiddenError(f"The capture profile prohibits the class `{kind}`.")
    joined = environ.get(ATTEMPT) if environ.get(RUN) == run else None
    masking = Masking(rules_for(profile, environ))
    facts = {
        "name": name,
        "media_type": media_type or mimetypes.guess_type(path)[0] or "application/octet-stream",
        "owner": owner_of(os.getpid()),
        "root": root_of(os.getcwd()),
    }
    with open(path, "rb") as file:
        for piece, is_last in _pieces(file, Pieces(masking)):
            fired, masking.fired = sorted(masking.fired), set()
            data, more = {"name": os.path.basename(path)}, facts | {"is_last": is_last}
            stream = joined or name
            if not spool.append(
                "attach", run, kind, data, more, piece, stream=stream, masked_by=fired
            ):
                why = "The capture profile prohibits what it holds"
                why = why if profile.prohibits(kind, fired) else "The spool is full"
                raise ForbiddenError(f"{path} was not attached whole. {why}.")
    return None if joined else name


def _pieces(file: BinaryIO, pieces: Pieces) -> Iterator[tuple[bytes, bool]]:
    decoder = None
    for number, block in enumerate(iter(partial(file.read, PIECE_BYTES), b"")):
        # No rule would see a secret in UTF-16, which is how PowerShell writes a log.
        if not number and block.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            decoder = codecs.getincrementaldecoder("utf-16")("replace")
        if piece := pieces.add(decoder.decode(block).encode() if decoder else block):
            yield piece, False
    yield pieces.finish(), True


def project(event: Event, attempt: Attempt) -> None:
    facts = event.facts
    if not attempt.is_open:
        start = SessionStart(
            harness="attach",
            version=VERSION,
            arguments=None,
            events=(),
            install_scope="session",
            managed_only=None,
            required=(),
            observes=(event.kind,),
        )
        attempt.begin(start, repository_of(facts["root"]), facts["owner"], is_whole=False)
        attempt.state["attaching"] = facts["name"]
    growing.grow(attempt, facts["name"], event, facts["media_type"])
    if facts["is_last"]:
        growing.finish(attempt, facts["name"])
        if attempt.state.get("attaching") == facts["name"]:
            attempt.end("attached")


def abandon(attempt: Attempt) -> None:
    growing.finish(attempt)
