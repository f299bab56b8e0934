import json
from datetime import timedelta
from hashlib import sha256

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pensieve.evidence.format import merkle
from pensieve.evidence.format.bodies import ToolCall, body_of
from pensieve.evidence.format.canonical import canonical, digest_of
from pensieve.evidence.format.chain import Chain
from pensieve.evidence.format.keys import Signer, is_signed_by
from pensieve.evidence.format.labels import labels_of
from pensieve.evidence.format.records import Environment, Kind, Record, parse_record
from pensieve.evidence.format.refusals import RefusedError

CALL = ToolCall(tool="Bash", action="command", command="pytest")


def chain():
    return Chain(
        run="one",
        attempt=1,
        identity="agent:test",
        environment=Environment("ci", "runner"),
        policy_digest=digest_of(b""),
        record_retention=timedelta(days=2),
        payload_retention=timedelta(days=1),
        signer=Signer(bytes(32)),
    )


def refusal(content):
    with pytest.raises(RefusedError) as caught:
        body_of(parse_record(content))
    return caught.value.code


def test_records_are_linked_and_signed():
    writer = chain()
    first, second = (writer.add(Kind.TOOL_CALL, CALL, b"{}") for _ in range(2))
    record = parse_record(second.record)
    assert (record.sequence, record.previous) == (1, first.digest)
    assert is_signed_by(record.signer, second.record, second.signature)
    assert not is_signed_by(record.signer, first.record, second.signature)
    assert (body_of(record), labels_of(record)) == (CALL, ("run:one",))


@pytest.mark.parametrize("name", Record.__struct_fields__)
def test_no_field_is_filled_in(name):
    value = json.loads(chain().add(Kind.TOOL_CALL, CALL).record)
    del value[name]
    assert refusal(canonical(value)) == "missing_field"


@pytest.mark.parametrize(
    ("change", "code"),
    [
        ({"run": "a\n"}, "invalid_record"),
        ({"sequence": 1}, "invalid_record"),
        ({"observed": False}, "invalid_record"),
        ({"created_at": "2026-01-01T00:00:00"}, "invalid_record"),
        ({"body": {}}, "missing_field"),
        ({"body": {"text": "x" * 300_000}}, "oversized"),
    ],
)
def test_a_wrong_value_is_refused(change, code):
    value = json.loads(chain().add(Kind.TOOL_CALL, CALL).record)
    assert refusal(canonical(value | change)) == code


def test_only_canonical_bytes_are_a_record():
    content = chain().add(Kind.TOOL_CALL, CALL).record
    assert refusal(content + b" ") == "not_canonical"
    assert refusal(b'{"run":"other",' + content[1:]) == "not_canonical"
    assert refusal(b"[" * 100_000) == "invalid_record"


@given(st.binary(max_size=200))
def test_any_bytes_get_a_typed_refusal(content):
    assert refusal(content) in ("invalid_record", "missing_field")


def tree_hash(leaves):
    """RFC 9162, 2.1.1, word for word."""
    if len(leaves) == 1:
        return sha256(b"\0" + leaves[0]).digest()
    half = 1
    while half * 2 < len(leaves):
        half *= 2
    return sha256(b"\1" + tree_hash(leaves[:half]) + tree_hash(leaves[half:])).digest()


def test_proofs_are_those_of_the_rfc_s_example():
    assert merkle.inclusion_spans(3, 7) == [(2, 3), (0, 2), (4, 7)]
    assert merkle.inclusion_spans(6, 7) == [(4, 6), (0, 4)]
    assert merkle.consistency_spans(3, 7) == [(2, 3), (3, 4), (0, 2), (4, 7)]
    assert merkle.consistency_spans(4, 7) == [(4, 7)]
    assert merkle.consistency_spans(6, 7) == [(4, 6), (6, 7), (0, 4)]


@given(st.data(), st.integers(1, 70))
def test_proofs_hold_for_the_tree_and_for_no_other(data, size):
    leaves, frontier, nodes = [b"%d" % n for n in range(size)], merkle.Frontier(), {}
    for leaf in leaves:
        nodes |= frontier.append(leaf)
    root, index = tree_hash(leaves), data.draw(st.integers(0, size - 1))

    def hashes(spans):
        return [merkle.joined([nodes[n] for n in merkle.nodes_of(span)]) for span in spans]

    assert frontier.root() == root
    proof = hashes(merkle.inclusion_spans(index, size))
    assert merkle.is_included(leaves[index], index, size, proof, root)
    assert not merkle.is_included(b"other", index, size, proof, root)
    assert not merkle.is_included(leaves[index], index + 1, size, proof, root)
    old, proof = index + 1, hashes(merkle.consistency_spans(index + 1, size))
    assert merkle.is_consistent(old, tree_hash(leaves[:old]), size, root, proof)
    assert not merkle.is_consistent(old, tree_hash([*leaves[:index], b"other"]), size, root, proof)
