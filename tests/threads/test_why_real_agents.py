"""`why` on what the real clients record, with a scripted model."""

import pytest

from rig import programs, sandbox
from rig.play import Stage, prepare
from rig.script import Edit, Resume, Run, Say, Start, Write, commit
from support import Cli, git, need, write

pytestmark = pytest.mark.slow

OLD = "    return sum(price for price, count in lines)"
NEW = "    return sum(price * count for price, count in lines)"
TAX = "def tax(amount, region):\n    return round(amount * RATES.get(region, 'default'))\n"
BY_HAND = "MINIMUM_ORDER = settings.minimum_order\n"
HEREDOC = "cat >> tax.py <<'EOF'\nRATES = load_rates('rates.toml')\nEOF"


def play(folder, client):
    stage = Stage(prepare(folder, client))
    repo = stage.driver.repo
    git(repo, "switch", "-q", "-c", "cart")
    fix = (Say("Counts were ignored."), Edit("cart.py", OLD, NEW), commit("Count"), Say("Fixed."))
    stage.play(Start("fix", "The cart total ignores quantities", fix))
    add = (Say("Rates differ by region."), Write("tax.py", TAX), Run(HEREDOC), Say("Added."))
    stage.play(Start("tax", "Orders from the EU need tax", add))
    sed = (Run("sed -i 's/rates.toml/tax-rates.toml/' tax.py"), Say("Renamed."))
    stage.play(Resume("fix", "The file of rates has another name now", sed))
    return {name: each.id for name, each in stage.sessions.items()}


@pytest.mark.parametrize("client", ["claude-code", "codex"])
def test_lines_keep_their_turns_through_a_squash_a_rename_and_a_formatter(client, tmp_path):
    need("unshare")
    need(str(programs.program(client)))
    played, home = sandbox.call(play, tmp_path, client), tmp_path.resolve() / "home"
    repo, cli = home / "code/shop", Cli(home)

    def told(file):
        spans = cli.json("why", file, cwd=repo)["spans"]
        return [(s["line"], s["session"], s["turn"]) for s in spans]

    try:
        cli.json("setup", "threads")
        cli.json("sync")
        assert told("tax.py") == [(1, played["tax"], 1), (3, played["fix"], 2)]

        git(repo, "add", "-A")
        git(repo, "commit", "-m", "Tax")
        git(repo, "switch", "-q", "main")
        git(repo, "merge", "--squash", "cart")
        git(repo, "commit", "-m", "Cart (#3)")
        squashed = git(repo, "rev-parse", "HEAD")
        git(repo, "mv", "tax.py", "levy.py")
        write(repo, {"levy.py": (repo / "levy.py").read_text().replace("'", '"') + BY_HAND})
        git(repo, "commit", "-am", "Tidy")

        assert told("levy.py") == [(1, played["tax"], 1), (3, played["fix"], 2), (4, None, None)]
        assert told("cart.py") == [(1, None, None), (2, played["fix"], 1)]
        found = cli.json("why", "levy.py:2", cwd=repo)
        assert found["prompt"] == "Orders from the EU need tax"
        assert found["reason"] == "Rates differ by region."
        assert (found["commit"], found["pull_request"]["number"]) == (squashed, 3)
    finally:
        cli.run("stop")
