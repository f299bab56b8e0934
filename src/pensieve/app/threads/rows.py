"""The board for a page that stays open: short records, and only those that have changed.

Unlike a request for threads, reading it waits for nothing and makes no desk look again.
"""

import os
import threading
from dataclasses import dataclass

import msgspec
from msgspec import Struct

from pensieve.app.threads.board import WAITING, Board, Group, Item
from pensieve.app.threads.keeper import Keeper
from pensieve.threads import card, plans
from pensieve.threads.evidence import Branch, Folder, State
from pensieve.threads.steps import Step, Who

_SNIPPET_CHARS = 280


class Row(Struct, omit_defaults=True):
    id: str
    title: str
    state: State
    why: str
    time: str
    by_hand: bool = False
    agent: str = ""
    project: str = ""
    branch: str = ""
    session: str = ""
    session_time: str = ""
    resume: str = ""
    can_ship: bool = False
    can_discard: bool = False
    question: str = ""
    words: str = ""
    seat: card.Seat | None = None
    steps: list[tuple[str, Who, str]] = []
    folders: list[Folder] = []
    branches: list[Branch] = []
    pulls: list[card.Pull] = []
    tickets: list[card.TicketRecord] = []
    contradictions: list[tuple[str, str]] = []


@dataclass(slots=True)
class _Kept:
    item: Item
    serial: int
    json: msgspec.Raw | None = None

    def encoded(self) -> msgspec.Raw:
        if self.json is None:
            self.json = msgspec.Raw(msgspec.json.encode(_row(self.item)))
        return self.json


class Rows:
    def __init__(self, keeper: Keeper) -> None:
        self._keeper, self._lock = keeper, threading.Lock()
        self._run, self._serial = os.urandom(4).hex(), 0
        self._board: Board | None = None
        self._kept: dict[str, _Kept] = {}

    def mark(self) -> str:
        """Differs whenever a thread or the order does, and from one daemon to the next."""
        with self._lock:
            self._follow()
            return f"{self._run}.{self._serial}"

    def after(self, mark: str) -> bytes:
        run, _, serial = mark.partition(".")
        known = int(serial) if run == self._run and serial.isdecimal() and len(serial) < 18 else 0
        with self._lock:
            board = self._follow()
            shared = (group for group in board.groups.values() if len(group.members) > 1)
            return msgspec.json.encode(
                {
                    "mark": f"{self._run}.{self._serial}",
                    "order": list(self._kept),
                    "rows": [each.encoded() for each in self._kept.values() if each.serial > known],
                    "uncommitted": {group.id: _uncommitted(board, group) for group in shared},
                    "left_out": board.left_out,
                }
            )

    def _follow(self) -> Board:
        board = self._keeper.board
        if board is not self._board:
            before, serial = self._kept, self._serial + 1
            kept = {
                id: before[id] if id in before and before[id].item is item else _Kept(item, serial)
                for id, item in board.items.items()
            }
            if list(kept) != list(before) or any(each.serial == serial for each in kept.values()):
                self._serial = serial
            self._board, self._kept = board, kept
        return board


def _uncommitted(board: Board, group: Group) -> int:
    members = [board.items[id].evidence for id in group.members]
    joined = plans.joined(members, group.root, group.branch)
    return sum(each.uncommitted_count for each in joined.findings[0].folders)


def _step(step: Step) -> tuple[str, Who, str]:
    # A request for threads waits for git, but this list is drawn before it has answered.
    text = "Wait for git's answer" if step.fact == WAITING else step.text
    return text, step.who, step.action


def _row(item: Item) -> Row:
    thread, is_over = item.thread(), item.verdict.state in ("thoughts", "complete")
    return Row(
        id=thread.id,
        title=thread.title,
        state=thread.state.value,
        why=thread.state.why,
        time=thread.last_activity,
        by_hand=thread.state.set_by != "auto",
        agent=thread.agent,
        project=thread.project,
        branch=thread.branch,
        session=thread.sessions[0] if thread.sessions else "",
        session_time=thread.last_session,
        resume=thread.local.resume if thread.local and os.path.isdir(thread.cwd) else "",
        can_ship=not is_over and bool(plans.ship_plan(item.evidence)),
        can_discard=not is_over and bool(plans.discard_plan(item.evidence)),
        question=thread.core.question[:_SNIPPET_CHARS] if thread.core else "",
        words=thread.last_words[:_SNIPPET_CHARS],
        seat=thread.cluster if thread.cluster and thread.cluster.size > 1 else None,
        steps=list(map(_step, thread.steps)),
        folders=[msgspec.structs.replace(each, uncommitted=()) for each in thread.folders],
        branches=[msgspec.structs.replace(each, files=(), tip="") for each in thread.branches],
        contradictions=[(each.kind, each.text) for each in thread.contradictions],
        pulls=thread.pull_requests,
        tickets=thread.ticket_details,
    )
