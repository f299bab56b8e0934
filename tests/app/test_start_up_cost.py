"""Those who use neither memory nor the workspace do not pay for their libraries."""

import subprocess
import sys

import pytest

HEAVY = """argon2 boto3 cryptography dateutil deno jsonschema limits numpy prometheus_client psycopg
    python_calamine sqlalchemy.dialects.postgresql xlsxwriter yaml""".split()
DAEMON = """
import sys
from pensieve.app.application import Application
from pensieve.core.paths import DataFolder
from pensieve.core.sign_in import SignIns
from pensieve.server.http import Server
(data := DataFolder(sys.argv[1])).create()
application = Application(data)
Server(application, "token", SignIns(data, "token"), 1, lambda: True)
application.status()
application.close()
print(*sys.modules)
"""


@pytest.mark.slow
def test_a_daemon_that_has_just_started_has_no_heavy_library(tmp_path):
    command = [sys.executable, "-c", DAEMON, str(tmp_path / "data")]
    # The first run makes the database, for which Alembic loads every dialect.
    _, second = (subprocess.check_output(command, text=True) for _ in range(2))
    loaded = set(second.split())
    assert "pensieve.app.commons" in loaded
    assert not loaded.intersection(HEAVY)
