"""Two real servers on one PostgreSQL."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import httpx2
import pytest

from support import eventually
from team_server import TeamServer

pytestmark = pytest.mark.slow

SHARED = "one-token-for-everyone"
WRITERS, LINES_EACH = 16, 15


@pytest.fixture
def replicas(postgres, tmp_path):
    """They start together, on an empty database."""
    with ExitStack() as stack:
        url = stack.enter_context(postgres.database())

        def start(name):
            return stack.enter_context(TeamServer(tmp_path / name, url, PENSIEVE_TOKEN=SHARED))

        with ThreadPoolExecutor() as pool:
            started = list(pool.map(start, "ab"))
        yield started


def put(client, title, content, base_rev=0):
    body = {"content": content, "summary": "A test", "base_rev": base_rev}
    return client.put(f"/api/pages/{title}", json=body)


def by_editing(client, line):
    body = {"section": "Lines", "append": line, "summary": "A line"}
    client.post("/api/pages/Log/edit", json=body).raise_for_status()


def by_replacing(client, line):
    """As the Pi extension does: read the page, extend it, and start again after a conflict."""
    while True:
        page = client.get("/api/pages/Log").raise_for_status().json()
        reply = put(client, "Log", f"{page['content']}\n{line}\n", page["rev"])
        if reply.status_code != 409:
            reply.raise_for_status()
            return


def test_every_acknowledged_line_is_there_once_though_a_replica_is_killed(replicas):
    put(replicas[0].http, "Log", "# Log\n\n## Lines\n").raise_for_status()
    acknowledged, cut_off = [], []

    def write(writer):
        append = by_editing if writer % 4 < 2 else by_replacing
        client = replicas[writer % 2].client(SHARED)
        for number in range(LINES_EACH):
            line = f"line-{writer}-{number}"
            try:
                append(client, line)
                acknowledged.append(line)
            except httpx2.TransportError:
                cut_off.append(line)
                client = replicas[1].client(SHARED)

    with ThreadPoolExecutor(WRITERS) as pool:
        writers = [pool.submit(write, each) for each in range(WRITERS)]
        eventually(lambda: len(acknowledged) >= WRITERS * LINES_EACH // 4, seconds=120)
        replicas[0].kill()
        for each in writers:
            each.result()

    replicas[0].start()
    pages = [each.http.get("/api/pages/Log").json() for each in replicas]
    lines = Counter(word for word in pages[0]["content"].split() if word.startswith("line-"))
    assert 0 < len(cut_off) <= WRITERS // 2
    assert set(acknowledged) <= lines.keys() <= {*acknowledged, *cut_off}
    assert set(lines.values()) == {1}
    assert pages[0]["content"] == pages[1]["content"]
    assert pages[0]["rev"] == 1 + len(lines)


def test_a_write_on_one_is_recalled_at_once_on_the_other(replicas):
    def recalled(server, word):
        passages = server.http.get("/api/recall", params={"q": word}).json()["passages"]
        return [each["text"] for each in passages]

    words = "walrus heron lynx otter gecko ibis newt stoat".split()
    for rev, word in enumerate(words):
        writer, reader = replicas[rev % 2], replicas[1 - rev % 2]
        put(writer.http, "Mascot", f"It is the {word}.", rev).raise_for_status()
        assert recalled(reader, word) == [f"It is the {word}."]
        assert recalled(reader, words[rev - 1]) == []
    replicas[0].http.delete("/api/v1/memory/pages/Mascot").raise_for_status()
    assert recalled(replicas[1], words[-1]) == []
