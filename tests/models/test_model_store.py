import os
import threading
from contextlib import suppress
from dataclasses import replace
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import psutil
import pytest

from pensieve.core.errors import ModelError
from pensieve.search.models import store
from pensieve.search.models.catalog import BUILT_IN

FILES = {"tokenizer.json": b"{}", "onnx/model.onnx": b"weights " * 1000}
MODEL = replace(BUILT_IN["minilm"], repo="acme/tiny", files=tuple(FILES), download_bytes=8002)


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        hub = self.server
        name = self.path.partition(f"/resolve/{MODEL.revision}/")[2]
        hub.asked.append((self.command, name, self.headers))
        content = hub.files.get(name, b"")
        self.send_response(200 if content else 404)
        self.send_header("X-Repo-Commit", MODEL.revision)
        self.send_header("ETag", f'"{sha256(content).hexdigest()}"')
        self.send_header("Content-Length", str(hub.claimed_size or len(content)))
        self.end_headers()
        return content

    def do_GET(self):
        content = self.do_HEAD()
        if self.path.endswith(".onnx"):
            self.server.at_weights.set()
            self.server.go_on.wait()
        with suppress(ConnectionError):
            self.wfile.write(content)

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(home, monkeypatch):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Hub)
    server.files, server.asked, server.claimed_size = dict(FILES), [], None
    server.at_weights, server.go_on = threading.Event(), threading.Event()
    server.go_on.set()
    for name in list(os.environ):
        if name.startswith(("HF_", "HUGGINGFACE_")) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
    threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
    yield server
    server.go_on.set()
    server.shutdown()
    server.server_close()


def fetch(models, should_stop=lambda: False):
    progress = []
    store.fetch(MODEL, models, lambda *step: progress.append(step), should_stop)
    return progress


def contents(models):
    return {name: (store.folder_of(MODEL, models) / name).read_bytes() for name in FILES}


def test_a_download_reports_its_progress_and_sends_no_token(hub, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "hf_made_up")
    assert not store.is_present(MODEL, tmp_path)
    progress = fetch(tmp_path)
    assert (progress[0], progress[-1]) == ((0, 8002), (8002, 8002))
    assert store.is_present(MODEL, tmp_path)
    assert contents(tmp_path) == FILES
    assert all(name and "Authorization" not in headers for _, name, headers in hub.asked)

    hub.asked.clear()
    assert (fetch(tmp_path), hub.asked) == ([], [])
    store.remove(MODEL, tmp_path)
    assert not store.is_present(MODEL, tmp_path)
    assert not store.folder_of(MODEL, tmp_path).exists()


@pytest.mark.parametrize("how", ["stopped", "killed"])
def test_an_interrupted_download_keeps_its_whole_files(hub, tmp_path, how):
    others = set(psutil.Process().children())

    def kill_at_weights():
        if hub.at_weights.is_set():
            for child in set(psutil.Process().children()) - others:
                child.kill()

    hub.go_on.clear()
    if how == "stopped":
        fetch(tmp_path, hub.at_weights.is_set)
    else:
        with pytest.raises(ModelError, match="ended early"):
            fetch(tmp_path, kill_at_weights)
    assert not store.is_present(MODEL, tmp_path)
    assert set(psutil.Process().children()) <= others

    hub.go_on.set()
    hub.asked.clear()
    fetch(tmp_path)
    assert contents(tmp_path) == FILES
    assert {name for _, name, _ in hub.asked} == {"onnx/model.onnx"}
    assert not list(tmp_path.rglob("*.incomplete"))


def test_the_users_cache_serves_offline_and_outlasts_removal(hub, tmp_path, monkeypatch):
    snapshot = tmp_path / "cache/models--acme--tiny/snapshots" / MODEL.revision
    for name, content in FILES.items():
        (snapshot / name).parent.mkdir(parents=True, exist_ok=True)
        (snapshot / name).write_bytes(content)
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    fetch(tmp_path / "models")
    assert (contents(tmp_path / "models"), hub.asked) == (FILES, [])
    store.remove(MODEL, tmp_path / "models")
    assert (snapshot / "tokenizer.json").exists()


@pytest.mark.parametrize("reason", ["HF_HUB_OFFLINE", "cannot be reached", "404", "no room"])
def test_a_download_that_fails_says_why(hub, tmp_path, monkeypatch, reason):
    match reason:
        case "HF_HUB_OFFLINE":
            monkeypatch.setenv("HF_HUB_OFFLINE", "1")
        case "cannot be reached":
            hub.shutdown()
            hub.server_close()
        case "404":
            hub.files.clear()
        case "no room":
            hub.claimed_size = 2**60
    with pytest.raises(ModelError, match=reason):
        fetch(tmp_path)
    assert not store.is_present(MODEL, tmp_path)
