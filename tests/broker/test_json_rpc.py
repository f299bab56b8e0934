import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pensieve.core.errors import ConflictError, MissingScopeError, NotFoundError, TooLargeError
from pensieve.workspace.broker import rpc
from pensieve.workspace.broker.errors import NotConnectedError, ToolFailedError


def answer(message, **methods):
    body = message if isinstance(message, bytes) else json.dumps(message).encode()
    reply = rpc.answer(body, {"echo": lambda params: params, **methods})
    return reply and json.loads(reply)


def request(method="echo", **more):
    return {"jsonrpc": "2.0", "method": method, **more}


@pytest.mark.parametrize("id", [0, -1, 2**70, 1.5, "", "é", None])
def test_an_id_comes_back_as_it_was(id):
    assert answer(request(id=id, params={"a": 1})) == {
        "jsonrpc": "2.0",
        "id": id,
        "result": {"a": 1},
    }


@pytest.mark.parametrize(
    ("message", "code"),
    [
        (b"", -32700),
        (b'{"jsonrpc": "2.0", "method"', -32700),
        (b"\xff\xfe", -32700),
        (b'{"jsonrpc": "2.0", "method": "echo", "id": NaN}', -32700),
        (b'"\\ud800"', -32700),
        pytest.param(b"[" * 1_000_000, -32700, id="deep"),
        ([], -32600),
        pytest.param([request(id=1)] * 101, -32600, id="long"),
        (7, -32600),
        ({"method": "echo", "id": 1}, -32600),
        (request(method=1), -32600),
        (request(id=True), -32600),
        (request(id={}), -32600),
        (request(id=1, params="text"), -32600),
        (request("other", id=1), -32601),
        (request(id=1, params=[1]), -32602),
    ],
)
def test_what_is_malformed(message, code):
    assert answer(message)["error"]["code"] == code


def test_notifications_run_and_are_not_answered():
    heard = []
    batch = [request("note"), request(id=1), 5, request("other"), request("other", id=2)]
    replies = answer(batch, note=heard.append)
    assert [(each["id"], each.get("error", {}).get("code")) for each in replies] == [
        (1, None),
        (None, -32600),
        (2, -32601),
    ]
    assert answer([request("note")], note=heard.append) is None
    assert answer(request("note"), note=heard.append) is None
    assert len(heard) == 3


def test_a_batch_stops_at_its_size(monkeypatch):
    monkeypatch.setattr(rpc, "MOST_BATCH_BYTES", 100)
    first, second = answer([request(id=id, params={"text": "a" * 100}) for id in (1, 2)])
    assert "result" in first
    assert "was not run" in second["error"]["message"]


@pytest.mark.parametrize(
    ("error", "code", "start"),
    [
        (MissingScopeError("tools"), -32000, "Token is missing the required scope"),
        (NotConnectedError("x"), -32001, "Tool is not connected"),
        (NotFoundError("x"), -32002, "Not found"),
        (ConflictError("x"), -32003, "Conflict"),
        (TooLargeError("x"), -32004, "Too large"),
        (ToolFailedError("x"), -32005, "Tool failed"),
        (KeyError("a secret"), -32603, "Internal error: KeyError. The"),
    ],
)
def test_each_failure_has_its_code(error, code, start):
    def fail(_):
        raise error

    found = answer(request("fail", id=1), fail=fail)["error"]
    assert (found["code"], found["data"]["code"]) == (code, getattr(error, "code", "internal"))
    assert found["message"].startswith(start)


_KEYS = st.sampled_from(["jsonrpc", "method", "id", "params"])
_VALUES = st.recursive(
    st.none() | st.floats() | st.integers() | st.sampled_from(["2.0", "echo", "\ud800"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(_KEYS, inner),
    max_leaves=8,
)


@given(_VALUES)
def test_anything_gets_a_wellformed_answer(message):
    replies = answer(message) or []
    for each in replies if isinstance(replies, list) else [replies]:
        assert set(each) in ({"jsonrpc", "id", "result"}, {"jsonrpc", "id", "error"})
        assert each.get("error", {}).get("code") != -32603
