import subprocess
import sys

import pytest
from soaking.site import BreachError, RefusedError, Site
from soaking.writers import Records

from support import ROOT, need

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")]


def test_a_brief_soak_finds_no_breach(tmp_path, monkeypatch):
    need("unshare")
    if subprocess.run(["unshare", "-rn", "true"], capture_output=True).returncode:
        pytest.skip("this user may not make a network namespace")
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setenv("SOAK_PATIENCE", "800")
    options = ["--minutes", "0.2", "--kills", "2", "--searches", "12"]
    done = subprocess.run(
        [sys.executable, ROOT / "bench/soak.py", *options], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert "2 kills in" in done.stdout
    assert "12  searches compared with a fresh index" in done.stdout


def test_the_ledger_notices_a_lost_record_and_half_a_batch(cli, home, monkeypatch):
    cli.client()
    records = Records(site := Site(home), seed=1)
    records.step()
    records.check()
    first = site.service("tables/queryRecords", tableId="Soak")["records"][0]
    site.service("tables/deleteRecords", tableId="Soak", ids=[first["id"]])
    with pytest.raises(BreachError, match="1 records are wrong"):
        records.check()

    def store_half(method, /, **fields):
        Site.service(site, method, **fields | {"records": fields["records"][1:]})
        raise RefusedError("no answer")

    records.ledger.clear()
    with monkeypatch.context() as patch:
        patch.setattr(site, "service", store_half)
        with pytest.raises(RefusedError):
            records.step()
    with pytest.raises(BreachError, match="torn"):
        records.check()
