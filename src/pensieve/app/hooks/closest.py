"""Which thread a new session is told of.

This reads the board itself: a request for threads runs git to work out its scope, and would miss
a hook's deadline.
"""

import os
import time

from pensieve.app.threads.board import WAITING, Board, Item
from pensieve.app.threads.places import main_checkout
from pensieve.core.paths import relative
from pensieve.threads.states import RUNNING_SECONDS

_UNFINISHED = ("open", "loose_ends")


def closest_to_done(board: Board, root: str, session: str) -> Item | None:
    main = main_checkout(root)
    unfinished = (each for each in board.items.values() if each.verdict.state in _UNFINISHED)
    return next(
        (each for each in unfinished if _is_in(each, main) and _is_free(each, session)), None
    )


def _is_in(item: Item, main: str) -> bool:
    """It must have started in the clone too, or the session's scope would not hold it."""
    if not (here := [each for each in item.evidence.findings if each.root == main]):
        return False
    folders = [main, *(folder.path for each in here for folder in each.folders)]
    cwd = os.path.realpath(item.story.cwd) if item.story.cwd.isprintable() else ""
    return any(relative(cwd, folder) is not None for folder in folders)


def _is_free(item: Item, session: str) -> bool:
    """Not the session's own thread, one that an agent is at work on, or one yet to be examined."""
    evidence = item.evidence
    is_running = evidence.is_mid_turn and time.time() < evidence.last_session + RUNNING_SECONDS
    is_awaited = any(WAITING in each.doubts for each in evidence.findings)
    return not (session in item.story.sessions or is_running or is_awaited)
