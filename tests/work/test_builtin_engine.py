"""The built-in engine, with a real model in each of its two servers, and no network."""

import os
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import httpx2
import psutil
import pytest

from chat import Chat
from chat_model_files import GGUF, LLAMA, WEIGHTS, need_chat_model
from model_files import need_extra
from support import eventually, is_alive
from work_support import session, settled

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def _llama(only_loopback, monkeypatch):
    need_chat_model()
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}{os.pathsep}{LLAMA / 'bin'}")


def cart_session(home):
    asked = "The shopping cart total is wrong when an item has a quantity above one. Fix it."
    return Chat(home).turn(asked, "I made the cart total multiply price by quantity.").save()


def servers(below):
    return [each for each in below.children(recursive=True) if each.net_connections("tcp")]


@pytest.mark.parametrize("model", [GGUF, WEIGHTS], ids=["llama.cpp", "transformers"])
def test_a_real_model_writes_a_summary_once_and_dies_with_the_daemon(model, cli, home):
    if model == WEIGHTS:
        need_extra("embeddinggemma-2")
    chat = cart_session(home)
    cli.json("setup", "threads")
    cli.json("work", "use", "builtin", "--model", model)
    client = cli.client()
    eventually(lambda: not client.status()["busy"], 400)
    assert (client.work()["problem"], client.work()["failures"]) == (None, [])
    print(summary := client.session(chat.id)["summary"])
    assert ("cart" in summary.lower(), "[User]" in summary) == (True, False)
    now = client.sync()
    assert (now["work"]["answered"], now["work"]["waiting"], now["work"]["busy"]) == (1, 0, False)

    (server,) = servers(daemon := psutil.Process(now["pid"]))
    (address,) = {each.laddr for each in server.net_connections("tcp")}
    assert (address.ip, server.nice() >= 10) == ("127.0.0.1", True)
    url = f"http://{address.ip}:{address.port}/v1/chat/completions"
    assert httpx2.post(url, trust_env=False).status_code == 401
    daemon.kill()
    eventually(lambda: not is_alive(server))


class Hub(SimpleHTTPRequestHandler):
    """Has one GGUF file, and holds it back halfway."""

    def do_HEAD(self):
        self.send_response(200)
        self.send_header("X-Repo-Commit", "a" * 40)
        self.send_header("ETag", '"tag"')
        self.send_header("Content-Length", str(GGUF.stat().st_size))
        self.end_headers()

    def do_GET(self):
        if self.path.startswith("/api/models/acme/chat/"):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b'{"id": "acme/chat", "sha": "%b"}' % (b"a" * 40))
        elif self.path.endswith("/small.gguf"):
            self.do_HEAD()
            with GGUF.open("rb") as file:
                self.wfile.write(file.read(50_000_000))
                self.server.released.wait(60)
                self.copyfile(file, self.wfile)
        else:
            self.send_error(404)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def hub(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.released = threading.Event()
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("HF_HUB_OFFLINE", "0")
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        yield server
        server.shutdown()


def test_a_model_is_downloaded_with_progress_and_stopped_when_idle(hub, threads, home, monkeypatch):
    work, us = threads.inner.work, psutil.Process()
    assert work.use("builtin", model="acme/chat/small.gguf").download_bytes == 0
    assert (settled(threads).waiting, (threads.data / "models").exists()) == (0, False)
    cart_session(home)
    download = eventually(lambda: (now := work.status().download) and now.done and now, 60)
    assert download.done < download.total == GGUF.stat().st_size
    hub.released.set()
    eventually(lambda: work.status().answered, 400)
    (server,) = [each for each in servers(us) if each.name() == "llama-server"]
    monkeypatch.setattr("pensieve.app.work.runner.IDLE_SECONDS", 0.1)
    work.run()
    eventually(lambda: not is_alive(server))
    assert work.status().download_bytes is None


def test_a_model_that_is_not_there_or_does_not_load(hub, threads, home):
    session(home)
    threads.inner.work.use("builtin", model="acme/absent/small.gguf")
    assert settled(threads).problem.endswith("answered 404.")
    (home / "broken.gguf").write_text("not a model")
    threads.inner.work.use("builtin", model=str(home / "broken.gguf"))
    now = settled(threads)
    assert ("broken did not load" in now.problem, now.waiting, now.failures) == (True, 1, [])
