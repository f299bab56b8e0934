"""The job of choosing which tools to call, on a server that has no recipe."""

import json
from collections.abc import Callable, Collection, Sequence

from pensieve.app.connections.collecting.standing import Standings
from pensieve.app.connections.stock import Stock
from pensieve.app.source import connection_id
from pensieve.app.views import View
from pensieve.app.work.kind import Kind
from pensieve.core.errors import InvalidRequestError
from pensieve.core.jobs import Jobs, Wanted
from pensieve.mcp_client.records import Tool
from pensieve.sources.connections.reading.recipe import Recipe
from pensieve.sources.connections.recipes.planned import BadPlanError, parse_plan, plan_prompt
from pensieve.sources.connections.storage.markdown import digest_of

_BEFORE_ANY_SUMMARY = 1e12


class Plans(Kind):
    name, most_chars = "connection_plan", 20_000

    def __init__(self, jobs: Jobs, stock: Stock, standings: Standings) -> None:
        self._jobs, self._stock, self._standings = jobs, stock, standings
        self.on_answer: Callable[[str], None] = lambda _: None

    def recipe(self, connection: str, tools: Sequence[Tool]) -> Recipe | None:
        """Return the plan that was made for just these tools."""
        subject = connection_id(connection)
        answer = self._jobs.answers(self.name, [subject]).get(subject)
        if answer is None or answer.version != _version(tools):
            return None
        try:
            return parse_plan(answer.text, tools, connection)
        except BadPlanError:
            # The rule has become stricter, or some of its text has been forgotten.
            self.drop(connection)
            return None

    def drop(self, connection: str) -> None:
        self._jobs.drop([connection_id(connection)])

    def mark(self) -> object:
        return self._standings.revision, [each.name for each in self._stock.on()]

    def wanted(self, now: float) -> list[Wanted]:
        return [
            Wanted(subject, _version(tools), _BEFORE_ANY_SUMMARY, 0)
            for subject, tools in self._tools().items()
        ]

    def within(self, subjects: Collection[str], view: View) -> set[str]:
        """A prompt holds only what a server says of its tools, so any repo's agent may answer."""
        if view.bounds is None or view.name == "auto":
            return set(subjects)
        return {each.id for each in view.sources}.intersection(subjects)

    def prompt(self, subject: str) -> str:
        return plan_prompt(self._tools()[subject])

    def accepted(self, subject: str, answer: str) -> str:
        if not (tools := self._tools().get(subject)):
            raise InvalidRequestError("That connection no longer waits for a plan.")
        # A model often puts a code fence or a sentence around it.
        answer = answer[max(answer.find("{"), 0) : answer.rfind("}") + 1] or answer
        try:
            parse_plan(answer, tools, subject.partition("/")[2])
        except BadPlanError as error:
            raise InvalidRequestError(str(error)) from None
        return answer

    def answered(self, subject: str) -> None:
        self.on_answer(subject.partition("/")[2])

    def _tools(self) -> dict[str, tuple[Tool, ...]]:
        each_on = ((each.name, self._standings.of(each.name).tools) for each in self._stock.on())
        return {connection_id(name): tools for name, tools in each_on if tools}


def _version(tools: Sequence[Tool]) -> str:
    """Descriptions are left out: some servers put today's date in them."""
    shapes = sorted(
        (each.name, _names(each.schema.get("properties")), _names(each.schema.get("required")))
        for each in tools
    )
    return digest_of(json.dumps(shapes))


def _names(part: object) -> list[str]:
    return sorted(map(str, part)) if isinstance(part, dict | list) else []
