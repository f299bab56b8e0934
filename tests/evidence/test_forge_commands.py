"""The gates as commands, on this machine's folder store and with no daemon."""

import json

import pytest

from evidence_support import running_sink
from forge_support import ON_A_FOLDER, Shop

pytestmark = pytest.mark.slow


def test_json_a_receipt_and_a_dry_run(cli, tmp_path):
    with running_sink(cli.data, secret=None) as sink:
        shop = Shop(tmp_path / "shop", sink)
        shop.branch()
        good, bare = shop.agent(), shop.commit(message="##[error]x")
    cli.environment["PENSIEVE_EVIDENCE_FLOOR"] = ON_A_FOLDER

    def gate(*arguments):
        done = cli.run(*arguments, "--json", cwd=shop.root)
        assert "##[" not in done.stdout
        said = json.loads(done.stdout)
        assert done.returncode == (not said["passed"])
        return said

    said = gate("gate", "pull-request", "--head=HEAD", "--receipt", tmp_path / "receipt.md")
    assert (said["uncovered"], said["conforming"]) == ([bare], False)
    first, second = said["commits"]
    assert (first["sha"], first["activity"]["tests"]) == (good, "after-last-edit")
    assert (first["segments"][0]["harness"], second["subject"]) == ("claude-code", "##[error]x")
    assert bare[:12] in (tmp_path / "receipt.md").read_text()
    done = cli.run("gate", "pull-request", "--head=HEAD", "--receipt=no/where", cwd=shop.root)
    assert "The receipt no/where cannot be written" in done.stderr

    dry, real, again = (gate("evidence", "reconcile", *more) for more in (["--dry-run"], [], []))
    assert [len(each["landings"]) for each in (dry, real, again)] == [0, 1, 0]
    assert [each["passed"] for each in (dry, real, again)] == [False, False, True]
    assert cli.processes() == []
