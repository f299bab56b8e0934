"""Gathers what a thread's brief is made of: its sessions, those before them, and git's news."""

from collections.abc import Callable, Iterator

from pensieve.agents.registry import AGENTS
from pensieve.app.sessions.access import Access, Sight
from pensieve.app.threads.briefing import Brief, Material, Telling, handoff
from pensieve.app.threads.browser import Seen, Subject
from pensieve.app.views import View
from pensieve.core.redaction.redactor import Redactor
from pensieve.threads.handoff.account import Account, account_of
from pensieve.threads.handoff.drift import drift_in
from pensieve.threads.story import Story

_MOST_SESSIONS = 8


class Handoffs:
    def __init__(self, access: Access, redactor: Callable[[], Redactor]) -> None:
        self._access, self._redactor = access, redactor

    def brief(
        self, subject: Subject, seen: Seen, view: View, read: str, tokens: int, *, goes_on: bool
    ) -> Brief:
        """Git's and GitHub's text was never masked, so all of it is masked here."""
        stories, evidence = [each.story for each in subject.members], subject.evidence
        told = self._access.look(view, lambda sight: list(_tellings(stories, seen, sight)))
        files = {file for each in told for file in each.story.files}
        news = [
            line
            for findings in (evidence.findings if evidence.last_session else ())
            for line in drift_in(findings, evidence.last_session, files)
        ]
        told.sort(key=lambda each: each.story.started)
        material = Material(subject.thread, [each.id for each in stories], told, news, read)
        return handoff(material, tokens, self._redactor().text, goes_on=goes_on)


def _tellings(stories: list[Story], seen: Seen, sight: Sight) -> Iterator[Telling]:
    """Work that was handed over twice is told from its start, and not as a brief within a brief."""
    waiting, known = [each for each in stories if each.sessions], {each.id for each in stories}
    for _ in range(_MOST_SESSIONS):
        if not waiting:
            return
        account = _account(story := waiting.pop(0), sight)
        outcome = sight.outcomes.of(story.subject)
        reverted = outcome.reason if outcome and outcome.label == "reverted" else ""
        yield Telling(story, AGENTS[story.agent].label, account, reverted)
        for id in account.sources:
            if id not in known and (item := seen.board.items.get(id)) and seen.shows(item):
                known.add(id)
                waiting.append(item.story)


def _account(story: Story, sight: Sight) -> Account:
    start = story.started if "~" in story.id else 0
    return account_of(
        (turn, event)
        for session in sight.sessions("id = ? AND agent = ?", story.sessions[0], story.agent)
        for turn, event in session.events(sight.store.catalog, last=story.turn)
        if event.time >= start
    )
