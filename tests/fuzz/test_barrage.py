"""A short, seeded run of `barrage.py`, and what keeps it from reaching anything but its own."""

import barrage
import pytest

from rig import sandbox
from support import need


@pytest.mark.slow
@pytest.mark.parametrize(
    ("server", "only"),
    # The rest of a team's routes are the daemon's too.
    [("daemon", ""), ("team", "v1/(access|entrance|search|read|status|about)|metrics")],
)
def test_no_request_breaks_a_server_or_gets_a_reply_outside_its_schema(server, only, tmp_path):
    need("unshare")
    result = sandbox.call(barrage.run, tmp_path, server, 4, 1, only, seconds=850)
    assert result["failures"] == {}
    assert result["statuses"]["200"] > sum(result["statuses"].values()) / 6


def test_paths_urls_and_commands_are_pinned():
    asked = {"path": "/", "paths": ["~", "repos//etc", "/h/../a"], "q": "ftp://a", "url": "b"}
    assert barrage.pinned(asked | {"command": "c"}, "/h", "http://ours") == {
        "path": "/h/",
        "paths": ["/h/", "repos//h/etc", "/h/up/a"],
        "q": "http://ours",
        "url": "http://ours",
        "command": [],
    }
