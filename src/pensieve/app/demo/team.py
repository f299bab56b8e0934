"""What stands in for the reviews and the Slack threads that connections would collect."""

from collections.abc import Mapping

from pensieve.app.demo.repo import HOST
from pensieve.app.demo.scenario import Exchange, Teammate
from pensieve.sources.connections.items import Collected, Participant, Role
from pensieve.threads.states import DAY


def collected(
    number: int, exchange: Exchange, team: Mapping[str, Teammate], now: float
) -> Collected:
    repo, _, pull = exchange.pull.partition("/")

    def participant(role: Role, key: str) -> Participant:
        who, is_me = team[key], key == "you"
        if pull:
            return Participant(role, "github", who.login, who.name, is_me=is_me)
        id = f"U0{key.upper()}"
        return Participant(role, "slack", id, who.name, who.email, who.title, is_me=is_me)

    return Collected(
        id=str(number),
        kind="ticket" if pull else "message",
        service="github" if pull else "slack",
        title=exchange.title,
        url=f"https://{HOST}/shop/{repo}/pull/{pull}" if pull else "",
        updated=now - exchange.days_ago * DAY,
        status=exchange.status,
        place=f"shop/{repo}" if pull else "",
        people=tuple(participant(r, key) for r, keys in exchange.people.items() for key in keys),
        private="recipient" in exchange.people,
        is_pull_request=bool(pull),
    )
