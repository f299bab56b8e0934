import os
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
import pytest

from pensieve.core.errors import ModelError
from pensieve.search.models import store
from pensieve.search.models.catalog import BUILT_IN, resolve
from pensieve.search.models.host import Host, ModelCrashedError

from fake_embeddings import FakeEmbeddings
from model_files import add_model, models_folder, need_extra

TEXTS = ["wait longer after each failed attempt", "draw the axis of a chart", "hash a password"]
QUERY = "retry with exponential backoff"


@pytest.fixture
def start(tmp_path):
    hosts = []

    def start(model, models=tmp_path / "models", *, background=False, idle_seconds=600):
        hosts.append(Host(model, models, background=background, idle_seconds=idle_seconds))
        return hosts[-1]

    yield start
    for host in hosts:
        host.close()


@pytest.fixture
def server():
    with FakeEmbeddings(key="made-up-key") as fake:
        yield fake


@pytest.fixture
def remote(server):
    return resolve(server.url, "fake", server.key)


def embed(host, *texts, tokens=64, as_query=False):
    return host.embed(texts, tokens=tokens, as_query=as_query)


def nearest(host):
    return TEXTS[(embed(host, *TEXTS) @ embed(host, QUERY, as_query=True)[0]).argmax()]


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def users_folder(name, folder, written=None):
    source = store.folder_of(BUILT_IN[name], models_folder(name))
    for file in {*BUILT_IN[name].files, *(written or ())}:
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        if written and file in written:
            (folder / file).write_text(written[file])
        else:
            (folder / file).symlink_to(source / file)
    return resolve(str(folder))


@pytest.mark.parametrize("name", ["granite", "minilm"])
def test_a_vector_depends_only_on_the_first_tokens_of_its_text(start, home, name):
    model, models = BUILT_IN[name], models_folder(name)
    queries, filling = start(model, models), start(model, models, background=True)
    assert nearest(queries) == TEXTS[0]
    batch = embed(filling, *TEXTS, "", "bad \udc80 name", "word " * 200_000, tokens=10_000)
    assert (batch.dtype, batch.shape) == (np.float32, (6, 384))
    assert np.linalg.norm(batch, axis=1) == pytest.approx(1, abs=1e-5)
    assert np.array_equal(batch[1:2], embed(queries, TEXTS[1]))
    assert np.array_equal(*embed(filling, f"{QUERY} one", f"{QUERY} two", tokens=5))
    assert len(embed(filling)) == 0
    assert not list(home.iterdir())


def test_a_users_onnx_folder_runs_with_its_pooling_and_prompts(start, tmp_path):
    built_in = start(BUILT_IN["minilm"], models_folder("minilm"))
    prompts = {"config_sentence_transformers.json": '{"prompts": {"query": "query: "}}'}
    prompted = start(users_folder("minilm", tmp_path / "a", prompts))
    assert np.array_equal(embed(prompted, QUERY), embed(built_in, QUERY))
    assert np.array_equal(embed(prompted, "a", as_query=True), embed(built_in, "query: a"))
    first_token = {"1_Pooling/config.json": '{"pooling_mode": "cls"}'}
    pooled = start(users_folder("minilm", tmp_path / "b", first_token))
    assert 0.2 < embed(pooled, QUERY)[0] @ embed(built_in, QUERY)[0] < 0.9


@pytest.mark.slow
def test_a_users_modernbert_is_converted_outside_its_folder(start, tmp_path):
    model = users_folder("granite", tmp_path / "mine")
    before = sorted(model.folder.rglob("*"))
    store.fetch(model, tmp_path / "models", lambda done, total: None, lambda: False)
    assert nearest(start(model)) == TEXTS[0]
    store.remove(model, tmp_path / "models")
    assert sorted(model.folder.rglob("*")) == before


@pytest.mark.slow
def test_another_folder_runs_on_sentence_transformers(start, tmp_path):
    need_extra("embeddinggemma-2")
    written = {
        "1_Pooling/config.json": '{"embedding_dimension": 384, "pooling_mode": "mean"}',
        "tokenizer_config.json": '{"pad_token": "[PAD]"}',
    }
    host = start(users_folder("granite", tmp_path, written))
    assert host.model.runtime == "sentence-transformers"
    assert nearest(host) == TEXTS[0]
    one, other = embed(host, f"{QUERY} one", f"{QUERY} two", tokens=5)
    assert one @ other == pytest.approx(1, abs=1e-5)


def test_a_model_that_is_absent_or_damaged_is_a_problem_until_mended(start, tmp_path):
    host = start(model := BUILT_IN["minilm"])
    with pytest.raises(ModelError, match="not downloaded"):
        embed(host, QUERY)

    add_model("minilm", tmp_path / "models")
    graph = store.folder_of(model, tmp_path / "models") / model.graph
    graph.rename(tmp_path / "good")
    graph.write_text("damaged")
    host.warm()
    wait_until(lambda: host.problem.startswith("Cannot load all-MiniLM-L6-v2: "))
    assert (host.pid, host.is_loaded) == (None, False)

    (tmp_path / "good").replace(graph)
    assert embed(host, QUERY).shape == (1, 384)
    assert host.problem is None


def test_priority_follows_the_use_and_the_key_stays_out_of_sight(start, remote):
    for background, niceness in ((False, os.nice(0)), (True, 19)):
        host = start(remote, background=background)
        assert (host.pid, host.is_loaded) == (None, False)
        host.warm()
        wait_until(lambda host=host: host.is_loaded)
        child = psutil.Process(host.pid)
        assert child.nice() == niceness
        assert remote.key not in str([child.cmdline(), child.environ()])


def test_an_idle_child_goes_but_a_busy_one_stays(start, server, remote):
    host = start(remote, idle_seconds=0.05)
    with ThreadPoolExecutor(1) as thread:
        with server.held():
            call = thread.submit(embed, host, QUERY)
            assert server.is_waiting.wait(60)
            pid = host.pid
            time.sleep(0.2)
        first = call.result()
    wait_until(lambda: not psutil.pid_exists(pid))
    assert not host.is_loaded
    assert np.array_equal(embed(host, QUERY), first)


def test_threads_each_get_their_own_answer(start, server, remote):
    host, words = start(remote), [f"text {number}" for number in range(24)]
    with ThreadPoolExecutor(6) as threads:
        vectors = list(threads.map(lambda text: embed(host, text)[0], words))
    assert np.array_equal(vectors, embed(host, *words))


def test_a_crash_costs_one_call_and_closing_is_final(start, server, remote):
    host = start(remote)
    with ThreadPoolExecutor(1) as thread:
        with server.held():
            call = thread.submit(embed, host, QUERY)
            assert server.is_waiting.wait(60)
            psutil.Process(host.pid).kill()
            assert isinstance(call.exception(), ModelCrashedError)
        assert "ended unexpectedly" in host.problem
        assert len(embed(host, QUERY)) == 1

        with server.held():
            call = thread.submit(embed, host, QUERY)
            assert server.is_waiting.wait(60)
            pid = host.pid
            host.close()
            assert "shut down" in str(call.exception())
    assert not psutil.pid_exists(pid)
    with pytest.raises(ModelError, match="shut down"):
        embed(host, QUERY)
    assert (host.pid, host.problem) == (None, None)
