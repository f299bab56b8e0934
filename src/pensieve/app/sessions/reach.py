"""Which sessions a caller may see."""

from dataclasses import dataclass
from functools import cached_property

from pensieve.agents.registry import AGENTS, agent_named
from pensieve.app.sessions.projects import Projects
from pensieve.app.views import View
from pensieve.search.documents import tag
from pensieve.search.scope import Area, Scope


@dataclass(frozen=True)
class Reach:
    agents: tuple[str, ...]
    """Those that are switched on."""
    whole: frozenset[str]
    """The agents of which every session is in scope."""
    folders: frozenset[str]
    """For the others, the folders that a session must have started in."""

    def holds(self, agent: str, cwd: str) -> bool:
        return agent in self.agents and (agent in self.whole or cwd in self.folders)

    @cached_property
    def scope(self) -> Scope:
        areas = (
            Area(AGENTS[agent].source, "", AGENTS[agent].short, folder=folder)
            for agent in self.agents
            for folder in ([""] if agent in self.whole else map(tag, sorted(self.folders)))
        )
        return Scope(tuple(areas), private=True)


def reach_of(view: View, agents: tuple[str, ...], projects: Projects) -> Reach:
    if view.bounds is None or "agents" in view.agents:
        return Reach(agents, frozenset(agents), frozenset())
    named = frozenset(agent.id for agent in map(agent_named, view.agents) if agent)
    return Reach(agents, named, frozenset(projects.folders_within(view.bounds)))
