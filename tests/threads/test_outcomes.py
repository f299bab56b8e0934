"""What became of a session's work, by real histories, and everywhere that it is shown."""

import json
import random
from datetime import date

import pytest

from pensieve.app.views import Caller
from pensieve.core.access import OWNER
from pensieve.memory.journal.entries import Entry, page_title, session_at, source_of, with_entry
from pensieve.memory.recall.framing import framed
from pensieve.memory.recall.records import Question
from pensieve.server.mcp import render
from pensieve.threads.fates import Fates

from support import eventually, write
from workshop import DAY, GITHUB, Shop, iso, text

pytestmark = pytest.mark.slow


def outcomes(app, sessions):
    app.inner.sync()
    known = {each.id: each.outcome for each in app.sessions()}
    return {name: known[session.id] for name, session in sessions.items()}


def outcome(app, session):
    return outcomes(app, {"": session})[""]


def landed(shop, name, how="squash", *, is_new=False):
    """A session that changes a line and adds some, or makes a file. Returns it and the old text."""
    old = text(f"{name}_old", 10)
    if not is_new:
        shop.commit({f"{name}.py": old})
    session = shop.session(f"Work on {name}", branch=name)
    if is_new:
        session.write(f"{name}.py", text(name, 8))
    else:
        session.edit(f"{name}.py", f"compute('{name}_old', 2)", f"cached_value('{name}', 200)")
        session.edit(f"{name}.py", "', 7)\n", "', 7)\n" + text(name, 6))
    session.commit(f"Change {name}").end()
    shop.merge(name, how)
    shop.git("branch", "-D", name)
    return session, old


def change(shop, name, old, new, subject="Tidy up"):
    shop.commit({name: (shop.root / name).read_text().replace(old, new)}, subject)


def remove(shop, name, subject, instead=None):
    shop.git("rm", "-q", name)
    write(shop.root, instead or {})
    shop.git("add", "-A")
    shop.git("commit", "-q", "-m", subject)


def test_a_revert_is_found_however_it_was_made(threads, home):
    shop, made = Shop(home), {}
    for how in ("squash", "cherry-pick", "fast-forward", "merge"):
        made[how], _ = landed(shop, how.replace("-", "_"), how)
        shop.git("revert", "--no-edit", *["-m", "1"] * (how == "merge"), "HEAD")

    made["by hand, with other work"], old = landed(shop, "hand")
    shop.commit({"hand.py": old, "unrelated.py": text("unrelated", 30)}, "Fix the checkout")

    made["a new file, by hand"], _ = landed(shop, "fresh", is_new=True)
    remove(shop, "fresh.py", "This broke production")

    made["after a tweak"], old = landed(shop, "tweak")
    change(shop, "tweak.py", "compute('tweak', 1)", "compute('tweak', 111)")
    shop.commit({"tweak.py": old}, "Go back")

    made["after a rename"], _ = landed(shop, "renamed")
    landing = shop.git("rev-parse", "HEAD")
    shop.git("mv", "renamed.py", "elsewhere.py")
    shop.git("commit", "-m", "Rename")
    shop.git("revert", "--no-edit", landing)

    made["named, after a rewrite"], old = landed(shop, "named")
    landing = shop.git("rev-parse", "HEAD")
    change(shop, "named.py", "compute('named', ", "recompute('named', ")
    shop.commit({"named.py": old}, f"Stop the crash\n\nThis reverts commit {landing}.")

    shop.commit({"less.py": text("less", 9)})
    made["a removal"] = shop.session().edit("less.py", text("less", 3), "").commit().end()
    shop.commit({"less.py": text("less", 9)}, "We need these")

    made["by a script"] = shop.session()
    write(shop.root, {"generated.py": text("generated", 5)})
    made["by a script"].commit("Generate").end()
    shop.git("revert", "--no-edit", "HEAD")

    made["by itself"] = shop.session().write("own.py").commit().git("revert", "--no-edit", "HEAD")
    made["by itself"].end()

    made["three times"], _ = landed(shop, "thrice")
    for _ in range(3):
        shop.git("revert", "--no-edit", "HEAD")

    made["on its branch"] = shop.session(branch="tried").write("tried.py").commit().end()
    shop.git("revert", "--no-edit", "HEAD")
    shop.git("switch", "-q", "main")
    shop.git("push", "-q")
    assert outcomes(threads, made) == dict.fromkeys(made, "reverted")


def test_code_that_lives_on_or_came_back_is_merged(threads, home):
    shop, made = Shop(home, days_ago=100), {}
    made["untouched"], _ = landed(shop, "kept")

    made["rewritten"], _ = landed(shop, "rewritten")
    change(shop, "rewritten.py", "compute('rewritten', ", "faster('rewritten', ")
    change(shop, "rewritten.py", "cached_value", "shared_value")

    made["moved"], _ = landed(shop, "moved", is_new=True)
    remove(shop, "moved.py", "Undo the split", {"lib/all.py": text("lib") + text("moved", 8)})

    made["replaced"], _ = landed(shop, "replaced", is_new=True)
    remove(shop, "replaced.py", "Use a queue", {"queue.py": text("queue", 7)})

    made["formatted"], _ = landed(shop, "formatted")
    change(shop, "formatted.py", "compute('", "compute(\n    '")

    made["one line restored"], _ = landed(shop, "line")
    change(shop, "line.py", "cached_value('line', 200)", "compute('line_old', 2)")

    made["revert of a revert"], _ = landed(shop, "twice")
    for _ in range(2):
        shop.git("revert", "--no-edit", "HEAD")

    made["landed again by hand"], _ = landed(shop, "again")
    kept = (shop.root / "again.py").read_text()
    shop.git("revert", "--no-edit", "HEAD")
    shop.commit({"again.py": kept.replace("'again', 0", "'again', None")}, "Second try")

    made["a neighbour's revert"], _ = landed(shop, "neighbour")
    change(shop, "neighbour.py", "compute('neighbour_old', 0)", "broken()")
    shop.git("revert", "--no-edit", "HEAD")

    made["reverted on a release branch"], _ = landed(shop, "release")
    shop.git("switch", "-q", "-c", "develop")
    shop.git("revert", "--no-edit", "HEAD")
    shop.git("switch", "-q", "main")

    shop.commit({"mistake.py": text("mistake")})
    made["it made a revert"] = shop.session().git("revert", "--no-edit", "HEAD").end()

    made["a second try"] = second = shop.session().write("first.py", text("first", 9)).commit()
    second.git("revert", "--no-edit", "HEAD").write("second.py", text("second", 4)).commit().end()

    for who in ("itself", "a person"):
        made[f"renamed by {who}"] = session = shop.session().write("draft.py", text(who[0], 5))
        shop.git("add", "draft.py")
        shop.git("mv", "draft.py", f"{who}.py")
        (session.commit() if who == "itself" else session).end()
        shop.git("commit", "--allow-empty", "-m", "By hand")

    made["deleted months later"], _ = landed(shop, "served", is_new=True)
    shop.clock += 90 * DAY
    remove(shop, "served.py", "The migration has run everywhere")
    shop.git("push", "-q")
    assert outcomes(threads, made) == dict.fromkeys(made, "merged")
    reasons = {name: threads.session(each.id).outcome_reason for name, each in made.items()}
    assert [name for name, reason in reasons.items() if "taken back" in reason] == ["a second try"]


def test_work_that_has_not_landed(threads, home):
    shop, made = Shop(home), {}
    made["only talked"] = shop.session().end()
    made["undid its edit"] = shop.session().edit("app.py", "app_3 =", "third_value =")
    made["undid its edit"].git("checkout", "--", "app.py").end()
    made["thrown away"] = shop.session().edit("app.py", "app_4 =", "fourth_value =").end()
    shop.git("checkout", "--", "app.py")
    write(shop.root, {"notes.py": text("notes")})
    made["committed only another's"] = last = shop.session().commit("Save what was there")
    last.edit("app.py", "app_5 =", "fifth_value =").end()
    shop.git("checkout", "--", "app.py")
    for name in ("unmerged", "deleted", "aside", "closed"):
        made[name] = shop.session(branch=name).write(f"{name}.py").commit().end()
        shop.git("switch", "-q", "main")
    shop.git("branch", "-D", "deleted")
    made["uncommitted"] = shop.session().write("draft.py").end()
    for name, state in (("aside", "forgotten"), ("closed", "closed")):
        threads.inner.sync()
        threads.inner.threads.set_state(made[name].id, state, Caller("all"), "user")
    assert outcomes(threads, made) == {
        "only talked": None,
        "undid its edit": None,
        "thrown away": "abandoned",
        "committed only another's": None,
        "unmerged": "in_progress",
        "deleted": "abandoned",
        "aside": "abandoned",
        "closed": None,
        "uncommitted": "in_progress",
    }


def test_a_pull_request_decides_before_anything_is_fetched(threads, home, github):
    shop, made = Shop(home, url=GITHUB), {}
    for state in ("MERGED", "CLOSED", "OPEN"):
        made[state] = shop.session(branch=state).write(f"{state}.py").commit().push().end()
        pull = github.open(state, made[state].sha)
        pull |= {"state": state, "closedAt": iso(shop.clock + 60)} if state != "OPEN" else {}
        shop.git("switch", "-q", "main")
    expected = {"MERGED": "merged", "CLOSED": "abandoned", "OPEN": "in_progress"}
    assert outcomes(threads, made) == expected


def test_it_follows_history_unasked_and_reads_only_what_a_commit_touches(
    threads, home, monkeypatch
):
    shop = Shop(home)
    session, _ = landed(shop, "cart")
    landing = shop.git("rev-parse", "HEAD")
    assert outcome(threads, session) == "merged"
    assert outcome(threads, session) == "merged"
    asked, read = [], Fates.of
    monkeypatch.setattr(Fates, "of", lambda self, some: asked.extend(some) or read(self, some))
    change(shop, "cart.py", "compute('cart_old', 0)", "other()")
    threads.restart()
    assert (outcome(threads, session), asked) == ("merged", [])
    shop.git("revert", "--no-edit", landing)
    eventually(lambda: threads.inner.outcomes.of(f"claude-code/{session.id}").label == "reverted")
    shop.git("reset", "--hard", "HEAD^")
    assert outcome(threads, session) == "merged"


def test_work_that_landed_in_another_long_lived_branch(threads, home):
    shop = Shop(home, remote=False)
    shop.git("switch", "-q", "-c", "develop")
    session = shop.session().write("cart.py").commit().end()
    assert outcome(threads, session) == "merged"
    shop.git("revert", "--no-edit", "HEAD")
    assert outcome(threads, session) == "reverted"


def test_search_read_recall_and_the_hooks_give_it(threads, home):
    shop = Shop(home)
    session, _ = landed(shop, "quokka")
    shop.git("revert", "--no-edit", "HEAD")
    revert, title = shop.git("rev-parse", "HEAD")[:7], page_title(date.today())
    threads.configure(memory=True)
    page = ""
    for name, id in (("quokka", session.id), ("wombat", "unknown")):
        body = f"### Decisions\n- Cache each {name}.\n### Lessons\n- None."
        page = with_entry(
            page, Entry(title, "09:00 shop (x)", body, source_of(f"claude-code/{id}", "1"))
        )
    threads.inner.commons.memory.writer(OWNER, "me").write(title, page, "Seed")
    threads.inner.sync()
    said = f"\nOutcome: reverted. Its changes were taken back by commit {revert} on "

    found = threads.search("quokka", kind="session")
    assert [hit.outcome for hit in found.hits] == ["reverted"]
    assert ", reverted] > " in render.results(found)
    assert said in render.excerpt(threads.inner.reader.read(found.hits[0].id, Caller("all")))

    def recalled(question):
        commons = threads.inner.commons
        passages = commons.memory.reader(OWNER).recall(Question(question))
        return framed(commons.citations.marked(passages, OWNER, "all", None))

    assert said in recalled("quokka")
    assert "Cache each wombat" in recalled("wombat")
    assert "Outcome" not in recalled("wombat")
    for event, fields in (("start", {}), ("prompt", {"prompt": "quokka"})):
        body = json.dumps({"session_id": "new", "cwd": str(shop.root)} | fields).encode()
        reply = json.loads(threads.inner.hooks.answer(event, "claude", body, None, None))
        assert reply["hookSpecificOutput"]["additionalContext"].count(said) == 1


def test_each_character_of_an_entry_is_its_own_sessions():
    chance, page, ends = random.Random(7), "", {}
    for number in range(20):
        body = "\n".join(chance.choices(["### Lessons", "- é ## x", "", "Sources: a"], k=4)) + "."
        entry = Entry("Journal", "09:00 shop (same)", body, source_of(f"codex/id {number}", "1"))
        page = with_entry(page, entry)
        ends[number] = (page.rindex("\n## ") + 1, len(page) - 1)
        page += "\n## By hand\n\nNo source.\n" * (chance.random() < 0.3)
    for number, (start, end) in ends.items():
        assert {session_at(page, at) for at in range(start, end)} == {f"codex/id {number}"}
    assert session_at(page, 0) is session_at(page, page.index("No source")) is None
