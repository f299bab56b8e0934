"""What the sink takes, what it refuses, and what it says of both."""

from pensieve.evidence.format import merkle
from pensieve.evidence.format.log import open_checkpoint
from pensieve.evidence.format.records import record_key
from pensieve.evidence.format.statements import open_statement

from evidence_support import READER, scripted_run


def test_a_run_is_stored_logged_and_proven(sink):
    script = scripted_run("run-1")
    receipt = script.send(sink)
    scripted_run("run-2").send(sink)
    source = sink.source(READER)
    _, checkpoint = open_checkpoint(source.checkpoint())
    entries = source.entries(["run:run-1"], checkpoint.size)
    assert [(each.statement, each.position) for each in entries] == receipt.outcomes
    for entry, submission in zip(entries, script.submissions, strict=True):
        root = bytes.fromhex(checkpoint.root)
        assert merkle.is_included(
            entry.statement, entry.position, checkpoint.size, entry.proof, root
        )
        envelope, storage = open_statement(entry.statement)
        assert bool(envelope.signatures) == storage.conforming == sink.conforming
        [fetched] = source.fetch([(record_key(submission.digest), storage.record.version)])
        assert fetched.content == submission.record
        assert fetched.locked_until == storage.record.locked_until
    assert sink.submit(script.caller, script.submissions).outcomes == receipt.outcomes
    assert sink.rebuild() == (checkpoint.size, 0)
    assert source.entries(["run:run-1"], checkpoint.size) == entries
