"""A home with repos, sessions and a daemon, its users at work, and the checks at the end."""

import math
import threading
import traceback
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import partial

from soaking.editor import Editor
from soaking.ledger import User
from soaking.searching import Searcher, compare_with_fresh_index, some_queries
from soaking.site import BreachError, RefusedError, Site, persisting
from soaking.transcripts import Transcripts
from soaking.writers import Files, Pages, Records, Runs, States

from homes import generate


def attempt(site: Site, action: Callable[[], object]) -> None:
    try:
        action()
    except RefusedError as error:
        site.tally.refused(error)
    except BreachError as error:
        site.tally.breach(str(error))
    except Exception:
        site.tally.breach(f"the suite itself failed: {traceback.format_exc()[-1200:]}")


def insist(site: Site, action: Callable[[], object]) -> None:
    """For what must not be refused, since checks would then be skipped."""

    def unrefused() -> None:
        try:
            action()
        except RefusedError as error:
            raise BreachError(f"the run was cut short: {error}") from None

    attempt(site, unrefused)


@contextmanager
def at_work(users: Sequence[User], pace: float) -> Iterator[None]:
    is_over = threading.Event()

    def work(user: User) -> None:
        while True:
            attempt(user.site, user.step)
            if is_over.wait(user.text.uniform(0, 2 * user.pause / pace)):
                return

    threads = [threading.Thread(target=work, args=(user,)) for user in users]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        is_over.set()
        for thread in threads:
            thread.join()


def take_steps(users: Sequence[User], steps: int) -> None:
    """All at once, and the slow ones less often. Unlike a time, a count suits any machine."""

    def work(user: User) -> None:
        for _ in range(math.ceil(steps / max(user.pause, 1))):
            attempt(user.site, user.step)

    with ThreadPoolExecutor(len(users)) as threads:
        threads.map(work, users)


def check_ledgers(users: Sequence[User]) -> None:
    for user in users:
        attempt(user.site, partial(persisting, user.check))


class World:
    def __init__(self, site: Site, seed: int, sessions: int) -> None:
        self.site, self._seed = site, seed
        facts = generate(site.home, sessions, seed, scale=0.3, repos=3, now=datetime.now(UTC))
        checkouts = sorted((site.home / "code").iterdir())
        self.editor = Editor(site, seed, [each for each in checkouts if (each / ".git").is_dir()])
        self._subjects = [each.rare_word for each in facts]
        self._checkouts = checkouts
        self.users: list[User] = [self.editor, Transcripts(site, seed, facts), States(site, seed)]

    def start(self) -> None:
        site = self.site
        site.command("setup", "threads")
        site.command("memory", "on")
        for checkout in self._checkouts:
            site.command("repo", "index", str(checkout))
        site.command("sync")
        self.users += [kind(site, self._seed) for kind in (Pages, Records, Files, Runs, Searcher)]

    def work(self, steps: int = 15) -> None:
        take_steps(self.users, steps)

    def expect_recovery(self) -> None:
        """With no `sync` and no restart, every problem must pass and every user be served."""

        def is_well() -> None:
            if problems := self.site.command("status")["problems"]:
                raise RefusedError(problems[0])

        for action in (is_well, *(user.step for user in self.users)):
            attempt(self.site, partial(persisting, action))

    def close_agents(self) -> None:
        for user in self.users:
            user.close()

    def stop(self) -> None:
        self.close_agents()
        self.site.stop()

    def check(self, searches: int) -> None:
        site = self.site
        attempt(site, partial(persisting, partial(site.command, "sync")))
        check_ledgers(self.users)
        self.close_agents()
        words = self.editor.words[-searches * 2 :] + self._subjects
        queries, sync = some_queries(self._seed, words, searches), partial(site.command, "sync")
        insist(site, partial(compare_with_fresh_index, site, queries, partial(persisting, sync)))
