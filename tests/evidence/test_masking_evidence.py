import base64
import json
import random

import pytest

from pensieve.evidence.collect import pieces
from pensieve.evidence.collect.masking import Masking
from pensieve.evidence.collect.pieces import Pieces, rules_for
from pensieve.evidence.collect.profile import Profile, Rule

from spool_support import TOKEN

RULES = [Rule("customer", r'CUST "\d{4}"')]


def test_the_rules_that_fired_are_named():
    masking = Masking(RULES)
    masked = masking.value({"status": "AKIAQ3EGRJ7TW5ZL2M8X", "text": 'for CUST "1234"', "n": 1})
    assert masked == {"status": "[REDACTED:token]", "text": "for [REDACTED:customer]", "n": 1}
    assert masking.fired == {"token", "customer"}


def test_a_password_is_known_by_the_argument_before_it():
    words = ["mysqldump", "--password", "Tr0ub4dor&3", "shop"]
    assert Masking().value(words) == ["mysqldump", "--password", "[REDACTED:password]", "shop"]


def test_a_rule_sees_through_the_escapes_of_json():
    lines = b'{"a": 1}\n' + json.dumps({"text": 'CUST "1234"'}).encode()
    masked = Masking(RULES).payload(lines, "application/jsonl")
    assert masked == b'{"a": 1}\n{"text":"[REDACTED:customer]"}'


def test_a_secret_of_no_shape_is_known_from_the_environment():
    environ = {"DEPLOY_TOKEN": "correct horse (battery)", "EDITOR": "an editor with a long name"}
    masking = Masking(rules_for(Profile(), environ))
    masked = masking.raw(" / ".join(environ.values()).encode())
    assert masked == b"[REDACTED:environment] / an editor with a long name"


@pytest.mark.parametrize("seed", range(8))
def test_a_stream_is_masked_as_the_whole_would_be_wherever_it_is_cut(seed, monkeypatch):
    monkeypatch.setattr(pieces, "PIECE_BYTES", 3000)
    chance = random.Random(seed)
    key = base64.encodebytes(chance.randbytes(1200))
    parts = [
        f" {TOKEN} ".encode(),
        b"\nDB_PASSWORD=Tr0ub4dor&3\n",
        b' CUST "1234" ',
        b"\n-----BEGIN PRIVATE KEY-----\n%b-----END PRIVATE KEY-----\n" % key,
        b"an ordinary line\n" * 20,
        b"\x00\xff\xfe" * 200,
    ]
    whole = b"".join(chance.choices(parts, k=150))
    stream, given, at = Pieces(Masking(RULES)), [], 0
    while at < len(whole):
        size = chance.choice((1, 7, 40, 900, 5000))
        given.append(stream.add(whole[at : at + size]))
        given.append(stream.age() if seed % 2 and chance.random() < 0.3 else b"")
        at += size
    assert sum(map(bool, given)) > 3
    assert b"".join([*given, stream.finish()]) == Masking(RULES).raw(whole)
