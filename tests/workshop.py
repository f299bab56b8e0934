"""A real repo with a remote, and sessions whose transcripts say what they really did to it."""

import json
import os
import time
from datetime import UTC, datetime

from pensieve.app.views import Caller

from chat import Chat
from support import git, make_repo, write

DAY = 86_400
GITHUB = "https://github.com/team/shop.git"


def text(name, lines=3):
    return "".join(f"{name}_{number} = compute('{name}', {number})\n" for number in range(lines))


class Shop:
    """Everything in it happens on one clock, which starts some days ago."""

    def __init__(self, home, name="shop", days_ago=1, remote=True, url=None):
        self.home, self.root = home, home / "code" / name
        self.clock = time.time() - days_ago * DAY
        files = {"app.py": text("app", 12), ".gitignore": ".env\nnode_modules/\n*.log\n"}
        make_repo(self.root, files, f"{int(self.clock - 400 * DAY)} +0000")
        self.bare = home / "remotes" / f"{name}.git"
        if remote:
            git(home, "clone", "-q", "--bare", self.root, self.bare)
            self.git("remote", "add", "origin", url or self.bare)
            if url:
                self.git("config", f"url.{self.bare}.insteadOf", url)
            self.git("fetch", "-q", "origin")
            self.git("branch", "-u", "origin/main")

    def git(self, *arguments, at=None):
        self.clock += 2
        return git(at or self.root, *arguments, date=f"{int(self.clock)} +0000")

    def commit(self, files, subject="change", at=None):
        write(at or self.root, files)
        self.git("add", "--", *files, at=at)
        self.git("commit", "-q", "-m", subject, at=at)
        return self.git("rev-parse", "HEAD", at=at)

    def session(self, prompt="Add the cart", at=None, branch=None):
        if branch:
            self.git("switch", "-q", "-c", branch, at=at)
        return Session(self, prompt, at or self.root)

    def worktree(self, branch, folder=None):
        folder = folder or self.root / ".claude/worktrees" / branch
        self.git("worktree", "add", "-q", "-b", branch, folder)
        return folder

    def merge(self, branch, how="merge", push=True):
        """Land a branch in main, after main has moved on."""
        self.git("switch", "-q", "main")
        if how != "fast-forward":
            self.commit({f"other{int(self.clock)}.py": text(f"other{int(self.clock)}")})
        if how == "squash":
            self.git("merge", "--squash", branch)
            self.git("commit", "-q", "-m", f"{branch} (#1)")
        elif how == "cherry-pick":
            self.git("cherry-pick", f"main..{branch}")
        else:
            self.git("merge", "-q", "--no-edit", branch)
        if push and self.bare.exists():
            self.git("push", "-q", "origin", "main")


class Session:
    def __init__(self, shop, prompt, folder):
        self.shop, self.folder = shop, folder
        self.chat = Chat(shop.home, folder)
        self.id = self.chat.id
        self.say(prompt)

    def _tick(self):
        self.chat.branch = git(self.folder, "branch", "--show-current") or "HEAD"
        self.chat.clock = self.shop.clock = max(self.chat.clock, self.shop.clock) + 3
        return self.chat

    def say(self, prompt):
        self._tick().user(prompt)
        return self

    def write(self, name, content=None):
        content = content or text(name.split(".")[0].replace("/", "_"))
        write(self.folder, {name: content})
        self._tick().call("Write", file_path=str(self.folder / name), content=content).result("ok")
        return self

    def edit(self, name, old, new):
        file = self.folder / name
        file.write_text(file.read_text().replace(old, new))
        self._tick().call("Edit", file_path=str(file), old_string=old, new_string=new).result("ok")
        return self

    def git(self, *arguments):
        chat = self._tick()
        chat.run(f"git {' '.join(arguments)}", self.shop.git(*arguments, at=self.folder))
        return self

    def commit(self, subject="work", *options):
        self.shop.git("add", "-A", "--", ".", ":!.claude", at=self.folder)
        self.git("commit", "-m", subject, *options)
        self.sha = git(self.folder, "rev-parse", "HEAD")
        return self

    def push(self):
        return self.git("push", "-u", "origin", "HEAD")

    def end(self, words="Done."):
        self._tick().reply(words).save()
        self.shop.clock += 5
        return self


def listed(app, **options):
    options = {"states": ["all"], "wait": 60} | options
    return json.loads(app.inner.threads.threads(Caller("all"), **options).json())["threads"]


def thread_of(app, session):
    """Return a session's latest thread."""
    found = [each for each in listed(app) if session.id in each["sessions"]]
    return max(found, key=lambda each: each["id"])


def state_of(app, session):
    return thread_of(app, session)["state"]["value"]


def actions_of(app, session):
    return [step["action"] for step in thread_of(app, session)["steps"]]


def iso(moment):
    return datetime.fromtimestamp(moment, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def snapshot(folder):
    """Return every file's bytes and time, and every folder's time."""
    return {
        path: (path.read_bytes() if path.is_file() else None, os.lstat(path).st_mtime_ns)
        for path in [folder, *folder.rglob("*")]
    }
