import time
from email.utils import formatdate
from types import SimpleNamespace

import numpy as np
import pytest

from pensieve.core.errors import ModelError
from pensieve.search.models import remote
from pensieve.search.models.catalog import resolve

from fake_embeddings import FakeEmbeddings

KEY = "made-up-key"


@pytest.fixture
def server():
    with FakeEmbeddings({"automobile": "car"}, width=37, key=KEY) as fake:
        yield fake


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    waited = []
    monkeypatch.setattr(remote, "time", SimpleNamespace(sleep=waited.append, time=time.time))
    return waited


def embed(server, texts=("car",), *, key=KEY, patient=True, tokens=64):
    model = resolve(server.url, "small", key)
    return remote.Remote(model, patient=patient).embed(texts, tokens=tokens, as_query=False)


def test_vectors_come_back_in_order_and_of_unit_length(server):
    texts = [f"text {number}" for number in range(70)]
    expected = [vector / np.linalg.norm(vector) for vector in map(server.vector, texts)]
    assert np.allclose(embed(server, texts), expected, atol=1e-6)
    assert [(each["model"], len(each["input"])) for each in server.requests] == [
        ("small", 32),
        ("small", 32),
        ("small", 6),
    ]


def test_texts_are_cut_and_never_empty(server):
    vectors = embed(server, ["automobile", "car", " ", "x" * 1000], tokens=10)
    assert server.texts[2:] == [".", "x" * 40]
    assert vectors[0] @ vectors[1] == pytest.approx(1)


def test_only_a_text_too_long_for_the_server_is_shortened(server, waits):
    server.longest = 100
    assert len(embed(server, ["a" * 100, "b" * 250, "c"])) == 3
    assert (server.texts, waits) == (["a" * 100, "b" * 62, "c"], [])


def test_a_batch_too_large_for_the_server_is_halved(server):
    server.fail(413, "Payload Too Large", times=1)
    assert len(embed(server, list("abcd"))) == 4
    assert [len(each["input"]) for each in server.requests] == [4, 2, 2]


def test_passing_failures_are_retried_when_the_server_asks(server, waits):
    server.fail(429, times=1, retry_after="7")
    server.fail(503, times=1, retry_after=formatdate(time.time() - 5, usegmt=True))
    server.fail(502, "<html>", times=1, retry_after="")
    server.fail(0, times=1)
    assert len(embed(server)) == 1
    assert waits == [7, 0, 4, 8]


@pytest.mark.parametrize(
    ("failure", "options", "requests"),
    [
        ({"status": 500}, {}, 5),
        ({"status": 500}, {"patient": False}, 1),
        ({"status": 400}, {}, 1),
        ({"status": 429, "retry_after": "3600"}, {}, 1),
        ({"status": 429, "body": {"error": {"code": "insufficient_quota"}}}, {}, 1),
    ],
)
def test_retries_end(server, failure, options, requests):
    server.fail(**failure)
    with pytest.raises(ModelError, match=f"answered {failure['status']}"):
        embed(server, **options)
    assert len(server.requests) == requests


@pytest.mark.parametrize(
    ("status", "body", "said"),
    [
        (404, {"error": {"message": 'model "small" not found'}}, '404: model "small" not found.'),
        (400, {"error": f"{KEY} may not\nembed."}, "400: … may not embed."),
        (404, "<html>", "404: Not Found."),
        (301, "", "301: Moved Permanently."),
        (200, "<html>", "did not answer with embeddings"),
        (200, {"data": []}, "one vector for each text"),
        (200, {"data": [{"embedding": [1], "index": 0}] * 2}, "one vector for each text"),
        (200, {"data": [{"embedding": [1]}, {"embedding": [1, 2]}]}, "differ in width"),
    ],
)
def test_a_bad_answer_is_explained(server, status, body, said):
    server.fail(status, body)
    with pytest.raises(ModelError) as failure:
        embed(server, ["a", "b"])
    assert said in str(failure.value)


@pytest.mark.parametrize(("key", "said"), [("wrong-key", "refused the key"), ("", "wants a key")])
def test_a_refused_key_is_not_quoted(server, key, said):
    with pytest.raises(ModelError) as failure:
        embed(server, key=key)
    assert str(failure.value) == f"The embeddings server at {server.url}/embeddings {said}."


def test_a_server_that_is_down_or_silent_is_explained(server, monkeypatch):
    monkeypatch.setattr(remote, "_QUERY_TIMEOUT", 0.05)
    with server.held(), pytest.raises(ModelError, match="did not answer in time"):
        embed(server, patient=False)
    server.close()
    with pytest.raises(ModelError, match="cannot be reached"):
        embed(server)


def test_text_for_this_machine_does_not_go_to_a_proxy(server, monkeypatch):
    with FakeEmbeddings() as proxy:
        monkeypatch.setenv("http_proxy", proxy.url.removesuffix("/v1"))
        monkeypatch.setenv("no_proxy", "")
        embed(server)
    assert (proxy.requests, server.texts) == ([], ["car"])
