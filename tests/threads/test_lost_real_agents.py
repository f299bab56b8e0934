"""`lost` on what the real clients record, with a scripted model."""

import subprocess

import pytest

from rig import programs, sandbox
from rig.play import Stage, prepare
from rig.script import Edit, Resume, Run, Say, Start, Write, commit
from support import Cli, git, need

pytestmark = pytest.mark.slow

OLD = "    return sum(price for price, count in lines)"
NEW = "    return sum(price * count for price, count in lines)"
GO = "package shop\n\nfunc Total() int {\n\tsum := subtotal()\n\treturn sum\n}\n"
DISCOUNT = '\tif hasDiscount() {\n\t\tsum -= discount("$&")\n\t}\n\treturn sum'
TAX = "def tax(amount, region):\n    return round(amount * RATES[region])\n"
HEREDOC = "cat >> tax.py <<'EOF'\nRATES = load_rates('rates.toml')\nEOF"
BATCH = b"@echo off\r\nset MODE=staging\r\nrun shop\r\n"


def play(folder, client):
    stage = Stage(prepare(folder, client))
    repo = stage.driver.repo
    (repo / "start.bat").write_bytes(BATCH)
    guess = Edit("cart.py", OLD, "    return guess_the_total(lines)")
    kept = (Write("total.go", GO), commit("Total"), guess, Say("Ported."))
    stage.play(Start("kept", "Port the total to Go", kept))
    stage.play(Resume("kept", "No guessing", (Run("git checkout cart.py"), Say("Undone."))))
    lost = (
        *(Edit("cart.py", OLD, NEW), Edit("total.go", "\treturn sum", DISCOUNT)),
        Edit("start.bat", "set MODE=staging", "set MODE=production"),
        *(Write("tax.py", TAX), Run(HEREDOC), Run("sed -i 's/rates.toml/vat.toml/' tax.py")),
        Say("Done."),
    )
    stage.play(Start("lost", "Add discounts and tax", lost))
    return stage.sessions["lost"].id


@pytest.mark.parametrize("client", ["claude-code", "codex"])
def test_destroyed_edits_come_back(client, tmp_path):
    need("unshare")
    need(str(programs.program(client)))
    session, home = sandbox.call(play, tmp_path, client), tmp_path.resolve() / "home"
    repo, cli = home / "code/shop", Cli(home)
    wanted = {name: (repo / name).read_bytes() for name in ("cart.py", "total.go", "tax.py")}
    wanted["start.bat"] = BATCH.replace(b"staging", b"production")
    try:
        cli.json("setup", "threads")
        assert cli.json("lost")["items"] == []
        git(repo, "stash", "-u")
        assert cli.json("lost")["items"] == []
        git(repo, "stash", "drop")

        items = cli.json("lost")["items"]
        assert {(each["session"], each["path"], each["exact"]) for each in items} == {
            (session, str(repo / name), True) for name in wanted
        }
        patch = "".join(each["patch"] for each in items).encode()
        subprocess.run(["git", "apply"], cwd=repo, input=patch, check=True)
        assert {name: (repo / name).read_bytes() for name in wanted} == wanted
        assert cli.json("lost")["items"] == []
    finally:
        cli.run("stop")
