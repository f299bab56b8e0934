"""Each parser against what its real client wrote, and against what that client writes today."""

import json
import os
from pathlib import Path

import pytest

from rig import programs, sandbox
from rig.compare import assert_reads_as
from rig.play import play
from rig.record import FIXTURES
from support import need

NETWORK = "/proc/self/ns/net"

every_client = pytest.mark.parametrize("client", programs.CLIENTS)


@every_client
def test_recorded_transcripts_read_as_the_script_says(client):
    expected = json.loads((FIXTURES / client / "expected.json").read_text(encoding="utf-8"))
    assert_reads_as(FIXTURES / client / "home", expected)


@pytest.mark.slow
@every_client
def test_live_transcripts_read_as_the_script_says(client, tmp_path):
    need("unshare")
    need(str(programs.program(client)))
    expected = play(client, tmp_path)
    assert_reads_as(expected["home"], expected)


def look_around(folder):
    return [Path.home() == folder / "home", os.environ.get("SECRET"), os.readlink(NETWORK)]


@pytest.mark.slow
def test_the_sandbox_has_its_own_home_environment_and_network(tmp_path, monkeypatch):
    need("unshare")
    monkeypatch.setenv("SECRET", "of the person running the tests")
    has_own_home, secret, network = sandbox.call(look_around, tmp_path)
    assert (has_own_home, secret) == (True, None)
    assert network != os.readlink(NETWORK)
