"""Which session wrote a line, through what git, formatters and people do to it afterwards."""

import shutil
import subprocess

import pytest

from pensieve.app.views import Caller
from pensieve.core.errors import InvalidRequestError, NotFoundError, OutOfScopeError

from support import git, write
from workshop import GITHUB, Shop, text

pytestmark = pytest.mark.slow

CART = """\
def total(lines, coupon=None):
    amount = sum(line.price * line.count for line in lines)
    return apply_coupon(amount, coupon, rounding='half-even', floor=0)
"""
TAX = """\
def tax(amount, region):
    rate = RATES.get(region, DEFAULT_RATE)
    return round(amount * rate)
"""


def why(app, place, caller=None):
    return app.inner.why.explain(str(place), caller or Caller("all"), wait=60)


def authors(app, file):
    """Return each line's session."""
    return [s.session for s in why(app, file).spans for _ in range(s.line, s.last_line + 1)]


def shell(session, command):
    done = subprocess.run(
        ["bash", "-c", command], cwd=session.folder, capture_output=True, text=True, check=False
    )
    output = done.stdout + done.stderr
    status = f"Exit code {done.returncode}\n" * bool(done.returncode)
    session._tick().run(command, status + output, error=bool(done.returncode))
    return session


@pytest.fixture
def shop(home):
    return Shop(home)


def amend(shop):
    shop.git("commit", "--amend", "-m", "Reworded")


def rebase(shop):
    shop.git("switch", "-q", "main")
    shop.commit({"other.py": text("other")})
    shop.git("rebase", "main", "cart")


def fixup(shop):
    editor = "sequence.editor=sed -i.old -e 2s/pick/fixup/"
    shop.git("-c", editor, "rebase", "-i", "main")


def squash(shop):
    shop.merge("cart", "squash")
    shop.git("branch", "-D", "cart")
    shop.git("reflog", "expire", "--expire=all", "--all")
    shop.git("gc", "-q", "--prune=now")


@pytest.mark.parametrize("rewrite", [amend, rebase, fixup, squash])
def test_rewritten_history_keeps_each_line_with_its_session(threads, shop, rewrite):
    first = shop.session("Add the cart", branch="cart").write("cart.py", CART).commit("Cart").end()
    second = shop.session("Add tax").edit("cart.py", "def total", f"{TAX}def total")
    second.commit("Tax").end()
    rewrite(shop)
    assert authors(threads, shop.root / "cart.py") == [second.id] * 3 + [first.id] * 3
    found = why(threads, shop.root / "cart.py:2")
    assert found.commit == git(shop.root, "rev-parse", "HEAD") != second.sha
    assert (found.prompt, found.turn) == ("Add tax", 1)


def test_a_line_is_followed_through_a_rename_a_move_and_a_formatter(threads, shop):
    session = shop.session().write("cart.py", f"{CART}{TAX}").commit("Cart").end()
    shop.git("mv", "cart.py", "basket.py")
    shop.git("commit", "-m", "Rename")
    wrapped = CART.replace("(amount, coupon, ", "(\n  amount,\n  coupon,\n  ").replace("'", '"')
    shop.commit({"basket.py": wrapped.replace("    ", "\t") + TAX}, "Format")
    shop.commit({"basket.py": wrapped, "app.py": text("app", 12) + TAX}, "Move")

    assert authors(threads, shop.root / "basket.py") == [session.id] * 6
    assert authors(threads, shop.root / "app.py") == [None] * 12 + [session.id] * 3
    found = why(threads, shop.root / "basket.py:5")
    assert [each.subject for each in found.commits] == ["Cart", "Format"]
    assert found.commit == session.sha


def test_a_bot_s_bump_during_a_session_is_not_the_session_s(threads, shop):
    pins = "requests==2.31.0\nurllib3==2.0.7\ncertifi==2023.7.22\n"
    shop.commit({"requirements.txt": pins})
    session = shop.session().edit("requirements.txt", "certifi", "tenacity==8.2.3\ncertifi")
    session.commit()
    bumped = (shop.root / "requirements.txt").read_text().replace("2.0.7", "2.2.2")
    bump = shop.commit({"requirements.txt": bumped}, "Bump urllib3 (#88)")
    session.edit(
        "requirements.txt", "urllib3==2.2.2\n", "urllib3==2.2.2\nstructlog==24.1.0\n"
    ).end()

    expected = [None, None, session.id, session.id, None]
    assert authors(threads, shop.root / "requirements.txt") == expected
    found = why(threads, shop.root / "requirements.txt:2")
    assert (found.commit, found.prompt, found.pull_request.number) == (bump, None, 88)


def test_lines_that_a_whole_write_only_carried_stay_with_their_authors(threads, shop):
    shop.commit({"cart.py": CART})
    first = shop.session().write("cart.py", CART + TAX).end()
    by_hand = "MINIMUM_ORDER_IN_CENTS = settings.minimum_order\n"
    write(shop.root, {"cart.py": CART + TAX + by_hand})
    second = shop.session()
    shell(second, "cat cart.py").write("cart.py", CART + TAX + by_hand + text("new", 1))
    second.commit().end()
    expected = [None] * 3 + [first.id] * 3 + [None, second.id]
    assert authors(threads, shop.root / "cart.py") == expected


def test_a_whole_write_gets_a_second_copy_of_a_line_and_no_short_line_beside_it(threads, shop):
    shop.commit({"cart.py": TAX})
    write(shop.root, {"cart.py": f"{TAX}limit = 5\n"})
    again = TAX.replace("def tax", "def duty")
    session = (
        shell(shop.session(), "cat cart.py").write("cart.py", f"{TAX}limit = 5\n{again}").end()
    )
    assert authors(threads, shop.root / "cart.py") == [None] * 4 + [session.id] * 3


def test_what_a_write_carried_in_a_worktree_that_is_gone_takes_no_later_line(threads, shop):
    shop.commit({"tax.py": TAX})
    shop.session(at=(tree := shop.worktree("try"))).write("tax.py", TAX + text("new")).end()
    shop.git("worktree", "remove", "--force", tree)
    shop.commit({"tax.py": CART})
    shop.commit({"tax.py": CART + TAX})
    assert authors(threads, shop.root / "tax.py") == [None] * 6


def test_a_short_edit_survives_a_rename_before_its_commit(threads, shop):
    session = shop.session().edit("app.py", "compute('app', 3)", "cached(3)").end()
    shop.git("mv", "app.py", "main.py")
    assert why(threads, shop.root / "main.py:4").session == session.id
    shop.git("commit", "-am", "Rename")
    assert why(threads, shop.root / "main.py:4").session == session.id


def test_committing_a_line_is_not_writing_it(threads, shop):
    write(shop.root, {"tax.py": TAX})
    session = shop.session("Commit my work").commit("Tax").end()
    found = why(threads, shop.root / "tax.py:2")
    assert (found.session, found.committed_by) == (None, session.id)


def test_a_failed_edit_a_later_copy_and_another_repo_get_no_credit(threads, shop, home):
    failed = shop.session()
    failed.chat.call("Write", file_path=str(shop.root / "tax.py"), content=TAX)
    failed.chat.result("Permission denied", error=True).save()
    Shop(home, "vault", days_ago=2).session().write("tax.py", TAX).end()
    shop.commit({"tax.py": TAX})
    shop.clock += 3600
    copier = shop.session().write("copy.py", TAX).end()
    assert authors(threads, shop.root / "tax.py") == [None] * 3
    assert authors(threads, shop.root / "copy.py") == [copier.id] * 3


def test_a_person_s_change_to_an_agent_s_line_is_theirs(threads, shop):
    session = shop.session().write("tax.py", TAX).end()
    shop.commit({"tax.py": TAX.replace("DEFAULT_RATE", "0")})
    assert authors(threads, shop.root / "tax.py") == [session.id, None, session.id]


def test_an_edit_of_part_of_a_line_takes_the_line(threads, shop):
    first = shop.session().write("tax.py", TAX).end()
    second = shop.session().edit("tax.py", "DEFAULT_RATE", "fallback_rate()").end()
    assert authors(threads, shop.root / "tax.py") == [first.id, second.id, first.id]


def test_a_revert_brings_a_line_back_with_its_origin(threads, shop):
    session = shop.session().write("tax.py", TAX + CART).commit("Tax").end()
    shop.session().edit("tax.py", TAX, "").commit("Drop tax").end()
    shop.git("revert", "--no-edit", "HEAD")
    found = why(threads, shop.root / "tax.py:2")
    assert (found.session, found.commit) == (session.id, session.sha)
    assert found.commits[1].subject == 'Revert "Drop tax"'


def test_lines_moved_before_a_commit_keep_their_session_and_boilerplate_has_none(threads, shop):
    licence = "# Copyright the makers of the shop.\n# Use it as the file LICENSE permits you to.\n"
    shop.commit({"old.py": licence + text("old")})
    mover = shop.session().write("draft.py", TAX + CART).end()
    shop.session().write("gone.py", licence + text("gone", 1)).end()
    (shop.root / "gone.py").unlink()
    shop.commit({"draft.py": TAX, "cart.py": f"{CART}{text('own', 4)}{licence}"})
    assert authors(threads, shop.root / "cart.py") == [mover.id] * 3 + [None] * 6


def test_text_that_was_thrown_away_and_written_again_is_the_second_writer_s(threads, shop):
    shop.session().edit("app.py", text("app", 2), text("app", 2) + TAX).end()
    shop.git("reset", "--hard")
    again = shop.session().edit("app.py", "app_2 =", f"{TAX}app_2 =").end()
    assert authors(threads, shop.root / "app.py")[1:6] == [None, *[again.id] * 3, None]


def test_a_clock_that_runs_a_little_ahead_of_git_s_loses_no_line(threads, shop):
    session = shop.session().edit("app.py", "app_3 =", f"{TAX}app_3 =").end()
    shop.clock -= 60
    shop.git("commit", "-am", "Tax")
    found = why(threads, shop.root / "app.py:5")
    assert (found.session, found.confidence) == (session.id, "likely")


@pytest.mark.parametrize("has_reflog", [True, False])
def test_dates_by_which_an_edit_was_impossible_lose_no_line(threads, shop, has_reflog):
    began = shop.clock
    shop.clock += 400 * 86_400
    session = shop.session().edit("app.py", "app_3 =", f"{TAX}app_3 =").end()
    shop.clock = began + 60
    shop.git("commit", "-am", "Tax")
    if not has_reflog:
        shop.git("reflog", "expire", "--expire=all", "--all")
    found = why(threads, shop.root / "app.py:5")
    assert (found.session, found.confidence) == (session.id, "likely")


def test_where_dates_give_no_order_a_whole_write_is_placed_by_its_text(threads, home):
    shop, sessions = Shop(home, days_ago=-500), []
    late, had = shop.clock, (shop.root / "app.py").read_text()
    for at, added in enumerate((TAX, TAX + CART)):
        shop.clock = late - 501 * 86_400 + at * 3600
        sessions.append(shop.session().write("app.py", had + added).end().id)
        shop.clock = late + at * 3600
        shop.git("commit", "-am", "More")
    wanted = [None] * had.count("\n") + [sessions[0]] * 3 + [sessions[1]] * 3
    assert authors(threads, shop.root / "app.py") == wanted


def test_making_an_old_commit_s_change_again_on_another_branch_gets_no_credit(threads, shop):
    shop.git("branch", "stable")
    shop.commit({"app.py": (shop.root / "app.py").read_text().replace("app_3 =", f"{TAX}app_3 =")})
    shop.clock += 86_400
    shop.git("switch", "-q", "stable")
    shop.session().edit("app.py", "app_3 =", f"{TAX}app_3 =").end()
    shop.git("commit", "-am", "Backport")
    shop.git("switch", "-q", "main")
    assert why(threads, shop.root / "app.py:5").session is None
    shop.git("reflog", "expire", "--expire=all", "--all")
    assert why(threads, shop.root / "app.py:5").session is None


def test_a_deleted_folder_that_may_be_another_project_s_comes_last(threads, shop, home):
    own = shop.session().write("tax.py", TAX).end()
    git(home, "init", elsewhere := home / "experiment")
    stray = shop.session(at=elsewhere).write("tax.py", TAX).write("cart.py", CART)
    stray.write("setup.py", CART + text("experiment", 30)).end()
    shutil.rmtree(elsewhere)
    shop.commit({"cart.py": CART, "setup.py": CART + text("shop", 30), "tax.py": TAX})
    assert why(threads, shop.root / "tax.py:2").session == own.id
    assert why(threads, shop.root / "setup.py:2").session is None
    found = why(threads, shop.root / "cart.py:2")
    assert (found.session, found.confidence) == (stray.id, "likely")


SHELL_EDITS = {
    "heredoc.py": f"cat > heredoc.py <<'EOF'\n{TAX}EOF",
    "tee.py": f"tee tee.py >/dev/null <<EOF\n{CART}EOF",
    "echo.py": "echo 'RETRY_LIMIT = load_limit(\"retries\")' >> echo.py",
    "printf.py": r"cd . && printf '%s\n' 'alpha = first_thing(1)' 'beta = second(2)' > printf.py",
    "script.py": "python3 -c \"open('script.py', 'w').write('made_by = 1 + python_script\\n')\"",
}


def test_edits_by_shell_commands(threads, shop):
    sessions = {name: shell(shop.session(), each).end() for name, each in SHELL_EDITS.items()}
    by_sed = shell(shop.session(), "sed -i.bak -E 's/app_(4) = compute/total_\\1 = add/' app.py")
    by_python = shell(
        shop.session(),
        "python3 - <<'EOF'\nfrom pathlib import Path\np = Path('app.py')\n"
        "p.write_text(p.read_text().replace(\"compute('app', 7)\", 'cached_value(7)'))\nEOF",
    )
    by_sed.end(), by_python.end()
    for _ in ("uncommitted", "committed"):
        for name, session in sessions.items():
            assert set(authors(threads, shop.root / name)) == {session.id}, name
        found = authors(threads, shop.root / "app.py")
        assert found == [None] * 4 + [by_sed.id, None, None, by_python.id] + [None] * 4
        shop.git("add", "-A")
        shop.git("commit", "--allow-empty", "-m", "All")


def test_worktrees_clones_and_a_removed_worktree(threads, shop, home):
    tree = shop.worktree("tax")
    session = shop.session(at=tree).write("tax.py", TAX).end()
    assert authors(threads, tree / "tax.py") == [session.id] * 3
    session.commit().end()
    shop.merge("tax", "squash")
    shop.git("worktree", "remove", tree)
    git(home, "clone", "-q", shop.bare, home / "elsewhere")
    for root in (shop.root, home / "elsewhere"):
        assert authors(threads, root / "tax.py") == [session.id] * 3


def test_odd_files_and_folders_without_git(threads, shop, home):
    name = "-é [a]*: b.py"
    session = shop.session().write(name, TAX).write("latin.py", f"# café au lait\n{CART}").end()
    (shop.root / name).write_bytes(TAX.replace("\n", "\r\n").encode())
    (shop.root / "latin.py").write_bytes(f"# café au lait\n{CART}".encode("latin-1"))
    shop.git("add", "-A")
    shop.git("commit", "-m", "Odd")
    assert why(threads, f"{shop.root / name}:2").session == session.id
    assert why(threads, shop.root / "latin.py:3").session == session.id

    session.write("stray.py", TAX).end()
    shop.commit({"stray.py": f"# one\r# line\n{TAX}"})
    assert authors(threads, shop.root / "stray.py") == [None] + [session.id] * 3

    (plain := home / "notes").mkdir()
    write(plain, {"tax.py": TAX})
    session.chat.call("Write", file_path=str(plain / "tax.py"), content=TAX).result("ok").save()
    assert authors(threads, plain / "tax.py") == [session.id] * 3
    git(plain, "init", "-q")
    assert authors(threads, plain / "tax.py") == [session.id] * 3


def test_the_request_the_reason_the_pull_request_and_the_ticket(threads, home):
    threads.configure(ticket_repos={"ABC": str(home / "code/shop")}, pull_requests=False)
    shop = Shop(home, url=GITHUB)
    session = shop.session("Orders from the EU need tax added", branch="abc-12-tax")
    session.chat.reply("I would add a table of rates. Shall I?")
    session.say("yes please").chat.reply("Rates differ by region, so I look them up.")
    session.write("tax.py", TAX).chat.reply("Now the cart.")
    session.write("cart.py", CART).commit("Tax")
    session.chat.run("gh pr create --fill", "https://github.com/team/shop/pull/7\n")
    session.end()

    found = why(threads, shop.root / "tax.py:1-2")
    assert (found.id, found.prompt) == (f"session:{session.id}:2", "yes please")
    assert found.request == "Orders from the EU need tax added"
    assert found.reason == "Rates differ by region, so I look them up."
    assert found.pull_request.url == "https://github.com/team/shop/pull/7"
    assert [each.key for each in found.tickets] == ["ABC-12"]
    assert found.thread == f"s:claude-code:{session.id}"


def test_the_pull_request_is_the_merge_that_brought_the_commit_in(threads, shop):
    shop.session().write("direct.py").commit().end()
    for number, name in enumerate(("tax", "cart"), 4):
        shop.session(branch=name).write(f"{name}.py").commit().end()
        shop.git("switch", "main")
        shop.git("merge", "--no-ff", "-m", f"Merge pull request #{number} from team/{name}", name)
    pulls = [why(threads, shop.root / f"{n}.py:1").pull_request for n in ("direct", "tax", "cart")]
    assert [each and each.number for each in pulls] == [None, 4, 5]


def test_a_session_outlives_its_transcript_until_it_is_forgotten(threads, shop):
    session = shop.session().write("tax.py", TAX).commit().end()
    assert why(threads, shop.root / "tax.py:1").session == session.id
    session.chat.path.unlink()
    threads.inner.sync()
    assert why(threads, shop.root / "tax.py:1").session == session.id
    threads.inner.forgetting.session(session.id)
    found = why(threads, shop.root / "tax.py:1")
    assert (found.session, found.committed_by) == (None, None)


def test_a_subagent_s_line_names_the_person_s_request_and_a_fork_takes_none(threads, shop):
    session = shop.session("Orders from the EU need tax added").write("cart.py", CART).end()
    helper, fork = session.chat.subagent(), session.chat.fork()
    helper.clock = session.chat.clock
    helper.user("Write tax.py with a tax function")
    helper.call("Write", file_path=str(shop.root / "tax.py"), content=TAX).result("ok").save()
    fork.turn("Explain the cart").save()
    write(shop.root, {"tax.py": TAX})

    found = why(threads, shop.root / "tax.py:2")
    assert (found.session, found.parent) == (helper.id, session.id)
    assert found.request == "Orders from the EU need tax added"
    assert authors(threads, shop.root / "cart.py") == [session.id] * 3


def test_a_scope_hides_other_repos_and_their_sessions(threads, shop, home):
    vault = Shop(home, "vault")
    outsider = vault.session("Classified")
    write(shop.root, {"tax.py": TAX})
    outsider.chat.call("Write", file_path=str(shop.root / "tax.py"), content=TAX).result("ok")
    outsider.end()
    inside = Caller("auto", str(shop.root))
    assert why(threads, shop.root / "tax.py:2").session == outsider.id
    found = why(threads, "tax.py:2", inside)
    assert (found.session, found.prompt, found.title, found.thread) == (None,) * 4
    (shop.root / "link.py").symlink_to(vault.root / "app.py")
    for place in (vault.root / "app.py:1", "../vault/app.py:1", "link.py:1"):
        with pytest.raises(OutOfScopeError):
            why(threads, place, inside)


def test_bad_places(threads, shop):
    (shop.root / "a.bin").write_bytes(b"\0\1\2" * 50)
    (shop.root / "empty.py").touch()
    for place in ("empty.py", "app.py:0", "app.py:5-2", "app.py:13", "a.bin:1", ".", "a\0b:1"):
        with pytest.raises(InvalidRequestError):
            why(threads, f"{shop.root}/{place}")
    with pytest.raises(NotFoundError, match="FILE:LINE"):
        why(threads, shop.root / "app.py:x")
    assert why(threads, shop.root / "app.py:10-99").last_line == 12
