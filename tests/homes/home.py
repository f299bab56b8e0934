"""Decides who worked where, when and for how long."""

import math
from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path

import msgspec

from homes.repos import plan_projects
from homes.steps import Delegate, SessionFacts
from homes.story import Story
from homes.subjects import Subjects
from homes.text import Text
from homes.writers import WRITERS
from homes.writers.base import Writer
from homes.writers.claude_code import ClaudeCode

MIX = {"claude-code": 70, "codex": 15, "gemini-cli": 6, "qwen-code": 4, "pi": 5}
NOW = datetime(2026, 12, 1, tzinfo=UTC)

_DAY = 86_400
_DAYS_OF_WORK = 180
_MEAN_RESPONSES, _MOST_RESPONSES, _SPREAD = 24, 700, 1.25
_FORKED, _REMEMBERED = 0.04, 0.05


def generate(
    home: str | Path,
    sessions: int,
    seed: int,
    *,
    scale: float = 1.0,
    mix: Mapping[str, float] = MIX,
    now: datetime = NOW,
    repos: int = 6,
) -> list[SessionFacts]:
    """Fill an empty folder. Forks and subagents count towards `sessions`.

    `scale` multiplies the length of sessions, which at 1 average about 250 KB.
    """
    home = Path(home).resolve()
    if unknown := mix.keys() - WRITERS.keys():
        raise ValueError(f"no such agent: {', '.join(sorted(unknown))}")
    if home.exists() and any(home.iterdir()):
        raise FileExistsError(f"{home} is not empty")
    end = now.replace(tzinfo=now.tzinfo or UTC).timestamp() - _DAY
    facts = _Home(home, Text(seed), sessions, scale).fill(mix, end, repos)
    (home / "facts.json").write_bytes(msgspec.json.encode(facts))
    return facts


class _Home:
    def __init__(self, home: Path, text: Text, sessions: int, scale: float) -> None:
        self._home, self._text, self._sessions, self._scale = home, text, sessions, scale
        self._subjects = Subjects(text)
        self._facts: list[SessionFacts] = []

    def fill(self, mix: Mapping[str, float], end: float, repos: int) -> list[SessionFacts]:
        text, span = self._text, _DAYS_OF_WORK * _DAY
        checkouts = plan_projects(self._home, text, end - span - 30 * _DAY, repos)
        popularity = [1 / rank for rank in range(1, len(checkouts) + 1)]
        while self._has_room():
            (agent,) = text.choices(list(mix), list(mix.values()))
            (checkout,) = text.choices(checkouts, popularity)
            start = end - span * (1 - (len(self._facts) + text.random()) / self._sessions)
            writer = WRITERS[agent](self._home, checkout, text, start)
            facts = self._session(writer)
            if isinstance(writer, ClaudeCode):
                if text.random() < _REMEMBERED:
                    writer.remember(facts.subject.split()[0], text.prose(4))
                if text.random() < _FORKED and self._has_room():
                    self._session(writer.fork(), writer.id, "fork")
        for repo in dict.fromkeys(checkout.repo for checkout in checkouts):
            repo.write(checkouts)
        return self._facts

    def _has_room(self) -> bool:
        return len(self._facts) < self._sessions

    def _session(
        self, writer: Writer, parent: str | None = None, relation: str | None = None
    ) -> SessionFacts:
        is_subagent = relation == "subagent"
        subject = self._subjects.draw()
        story = Story(writer, subject, lambda: None if is_subagent else self._delegate(writer))
        story.facts.parent, story.facts.relation = parent, relation
        self._facts.append(story.facts)
        length = self._text.lognormvariate(math.log(_MEAN_RESPONSES) - _SPREAD**2 / 2, _SPREAD)
        length = min(length, _MOST_RESPONSES) * self._scale * (0.4 if is_subagent else 1)
        story.tell(max(2, round(length)), is_subagent=is_subagent)
        writer.save(subject.title.capitalize())
        return story.facts

    def _delegate(self, writer: Writer) -> Delegate | None:
        if not isinstance(writer, ClaudeCode) or not self._has_room():
            return None
        child = writer.subagent()
        facts = self._session(child, writer.id, "subagent")
        writer.time = child.time
        return Delegate(child.id, facts.subject, facts.task_prompt, facts.last_words)
