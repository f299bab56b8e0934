import os
import subprocess
import sys

import pytest

from rig.sandbox import raise_loopback
from support import ROOT, need

_OUTER = "TESTS_OUTER_NETWORK"


def _network():
    return os.readlink("/proc/self/ns/net")


@pytest.fixture
def only_loopback():
    """A test that uses this is run by a second pytest, in a network namespace of its own."""
    need("unshare")
    if _OUTER in os.environ:
        assert os.environ[_OUTER] != _network()
        raise_loopback()


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem):
    if "only_loopback" not in pyfuncitem.fixturenames or _OUTER in os.environ:
        return None
    unshare = ["unshare", "--net", *(["-r"] if os.geteuid() else [])]
    done = subprocess.run(
        [*unshare, sys.executable, "-m", "pytest", "-q", "--slow", pyfuncitem.nodeid],
        cwd=ROOT,
        env=os.environ | {_OUTER: _network()},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    if "1 passed" not in done.stdout:
        pytest.skip(done.stdout.splitlines()[-2])
    return True
