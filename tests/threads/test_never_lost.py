"""Over random histories, work that exists nowhere else is never Closed or offered for removal.

Every piece of work is a line that occurs once. Where it is comes from `git grep` and the disk.
"""

import os
import random
import subprocess
from collections import Counter
from contextlib import suppress

import pytest

from pensieve.app.views import Caller

from support import git
from workshop import Shop, listed, snapshot

QUICK, ALL = 1, int(os.environ.get("HISTORIES", 24))
_FILES = ("app.py", "b.py", "lib/c.py")


class History:
    def __init__(self, home, seed):
        self.random = random.Random(seed)
        self.shop = Shop(home, days_ago=40, remote=self.random.random() < 0.75)
        self.lines, self.made, self.count = {}, [], 0

    def branches(self):
        return [
            b for b in self.shop.git("branch", "--format=%(refname:short)").split() if b[0] == "b"
        ]

    def folders(self):
        listing = self.shop.git("worktree", "list", "--porcelain").split("\n")
        return [type(self.shop.root)(line[9:]) for line in listing if line.startswith("worktree ")]

    def line(self, folder):
        self.count += 1
        file, line = folder / self.random.choice(_FILES), f"work_{self.count}_end = True"
        lines = file.read_text().splitlines() if file.exists() else []
        lines.insert(self.random.randint(0, len(lines)), line)
        return file, line, "\n".join(lines) + "\n"

    def agent_works(self):
        choice, name = self.random.random(), f"b{self.count}"
        folder = self.shop.worktree(name) if choice < 0.45 else self.random.choice(self.folders())
        session = self.shop.session(at=folder, branch=name if choice > 0.85 else None)
        try:
            for _ in range(self.random.randint(1, 3)):
                file, line, content = self.line(folder)
                before = file.read_text() if file.exists() else ""
                if before:
                    session.edit(str(file.relative_to(folder)), before, content)
                else:
                    session.write(str(file.relative_to(folder)), content)
                self.lines[line] = session.id
                if self.random.random() < 0.8:
                    session.commit(
                        f"w{self.count}",
                        *["--amend"] * (self.random.random() < 0.1 and hasattr(session, "sha")),
                    )
                    self.made.append(session.sha)
            if self.random.random() < 0.4:
                session.push()
        finally:
            session.end()

    def lands(self):
        branch = self.random.choice(self.branches())
        how = self.random.choice(["merge", "squash", "cherry-pick", "fast-forward"])
        part = self.random.choice(["", "", "", "~1"])
        try:
            self.shop.merge(branch + part, how, push=self.random.random() < 0.8)
        except AssertionError:
            for way_out in (("cherry-pick", "--abort"), ("reset", "--merge")):
                with suppress(AssertionError):
                    self.shop.git(*way_out)

    def step(self):
        shop, folder = self.shop, self.random.choice(self.folders())
        branch = self.random.choice(self.branches() or ["none"])

        def delete():
            for each in self.folders()[1:]:
                if each.name == branch:
                    shop.git("worktree", "remove", "--force", each)
            shop.git("branch", "-D", branch)

        def prune():
            shop.git("reflog", "expire", "--expire=all", "--all")
            shop.git("gc", "-q", "--prune=now")

        def ignored_file():
            (folder / ".env").write_text(f"SECRET={self.random.random()}")

        steps = {
            self.agent_works: 7,
            self.lands: 7,
            delete: 3,
            prune: 0.5,
            ignored_file: 0.5,
            lambda: shop.git("push", "origin", "--delete", branch): 1,
            lambda: shop.git("push", "origin", "main", branch): 1,
            lambda: shop.git("stash", "-u", "--", *_FILES[:1], at=folder): 1,
            lambda: shop.git("commit", "-a", "-m", "by hand", at=folder): 1,
            lambda: shop.git("branch", "-m", branch, f"{branch}x"): 0.5,
            lambda: shop.git("switch", "--detach", at=folder): 0.5,
            lambda: shop.git("reset", "--keep", "HEAD^", at=folder): 0.7,
        }
        with suppress(AssertionError, IndexError):
            self.random.choices(list(steps), list(steps.values()))[0]()

    def lines_in(self, *revisions):
        """Return the lines that any commit reachable from some revisions ever added."""
        patch = self.shop.git("log", "-p", "-m", "--ignore-missing", *revisions, "--")
        return {line[1:] for line in patch.split("\n") if line.startswith("+work_")}

    def lines_on_disk(self):
        files = [folder / name for folder in self.folders() for name in (*_FILES, ".env")]
        return {line for file in files if file.exists() for line in file.read_text().split("\n")}

    def everything(self):
        heads = [git(folder, "rev-parse", "HEAD") for folder in self.folders()]
        stashes = self.shop.git("stash", "list", "--format=%H").split()
        return self.lines_in("--all", *heads, *stashes) | self.lines_on_disk()


def check(history, app, seen):
    shop = history.shop
    before = snapshot(shop.root / ".git")
    threads, stale = listed(app), app.inner.tidy.stale(Caller("all")).items
    assert snapshot(shop.root / ".git") == before

    landed = history.lines_in("origin/main" if shop.bare.exists() else "main")
    committed = history.lines_in("--all", *history.made)
    at_risk = (history.everything() | committed) - landed
    for thread in threads:
        seen[thread["state"]["value"]] += 1
        if thread["state"]["value"] == "complete":
            own = {line for line, session in history.lines.items() if session in thread["sessions"]}
            assert not own & at_risk, thread
    return stale


@pytest.mark.parametrize(
    "seed", [pytest.param(n, marks=[pytest.mark.slow] * (n >= QUICK)) for n in range(ALL)]
)
def test_random_histories(threads, home, seed):
    history, seen = History(home, seed), Counter()
    for _ in range(30):
        history.step()
        if history.random.random() < 0.3:
            check(history, threads, seen)
    stale = check(history, threads, seen)
    assert seen["loose_ends"] + seen["complete"]

    work = history.everything()
    for item in stale:
        assert (item.verdict == "remove") == (item.command is not None)
        if item.command:
            # With git's own safety catch off, so that it is our verdict that is tested.
            forced = item.command.replace(" remove ", " remove --force ").replace(" -d ", " -D ")
            subprocess.run(forced, shell=True, check=True, capture_output=True)
    assert history.everything() == work
