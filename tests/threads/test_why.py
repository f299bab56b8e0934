"""Which session wrote a line, through what git and formatters do to it afterwards."""

import pytest

from pensieve.app.views import Caller

from support import write
from workshop import Shop, text

pytestmark = pytest.mark.slow


def why(app, file, place=""):
    return app.inner.why.explain(f"{file}{place and f':{place}'}", Caller("all"), wait=60)


def test_the_command_from_a_fresh_folder(cli, home):
    shop = Shop(home)
    session = shop.session("Add the cart to the shop").write("cart.py").commit("Cart").end()
    tree = shop.worktree("tax")
    other = shop.session("Add tax to each order", at=tree).write("tax.py").end()
    write(tree, {"tax.py": text("tax") + "added_by_hand = compute_something_else()\n"})
    cli.run("setup", "threads")
    cli.run("sync")

    found = cli.json("why", "cart.py:2", cwd=shop.root)
    assert (found["session"], found["commit"]) == (session.id, session.sha)
    assert found["prompt"] == "Add the cart to the shop"
    found = cli.json("why", "tax.py:1", cwd=tree)
    assert (found["session"], found["commit"]) == (other.id, None)
    assert cli.json("why", f"{tree}/cart.py:1")["session"] == session.id
    assert cli.json("why", f"{tree}/tax.py:4")["session"] is None
    shown = cli.run("why", "tax.py", cwd=tree).stdout
    print(shown)
    assert "tax.py:1-3" in shown
    assert "Unknown" in shown
