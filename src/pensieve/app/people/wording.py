"""People as short lines of text. Names and subjects are other people's, so each keeps to a line."""

from collections.abc import Sequence

from pensieve.app.sessions.quoting import defused
from pensieve.core.paths import relative
from pensieve.core.text import counted
from pensieve.people.answers import Expert, Holder
from pensieve.people.profiles import Profile
from pensieve.search.snippets import printable

_MOST_LISTED = 5
_LONGEST_LINE = 500


def line(text: str) -> str:
    return defused(printable(text))[:_LONGEST_LINE]


def percent(share: float) -> str:
    return "under 1%" if 0 < share < 0.005 else f"{share:.0%}"


def standing(person: Holder) -> str:
    """Say what matters about someone before they are asked, if anything does."""
    if person.is_you or person.is_active:
        return "you" * person.is_you
    return f"inactive since {person.last_commit[:7]}" if person.last_commit else "inactive"


def holders(people: Sequence[Holder]) -> str:
    def one(person: Holder) -> str:
        facts = ", ".join(
            filter(None, (percent(person.share) * bool(person.lines), standing(person)))
        )
        return f"{person.name} ({facts})" if facts else person.name

    return ", ".join(map(one, people))


def expertise(person: Expert, home: str | None) -> str:
    places = (f"{(home and relative(e.path, home)) or e.path}:{e.line}" for e in person.files)
    wrote = f"{percent(person.share)}, {counted(person.lines, 'line')}"
    return printable(
        f"{'; '.join(filter(None, (wrote, standing(person))))}; see {', '.join(places)}"
    )


def profile(found: Profile) -> list[str]:
    person = found.person
    role = person.role and person.role + " (inferred from commits)" * person.role_is_inferred
    last = person.last_active and f"last active {person.last_active[:10]}"
    lines = ["; ".join(filter(None, (person.name + " (you)" * person.is_you, role, last)))]
    accounts = [f"{each.handle} ({each.service})" for each in found.identities[:_MOST_LISTED]]
    lines += [f"Known as: {', '.join(accounts)}"] * bool(accounts)
    sections = {
        "With you": [each.text for each in person.reasons],
        "Repos": [
            f"{each.name}: {counted(each.commits, 'commit')}, {each.first[:7]} to {each.last[:7]}"
            + ", inactive" * (not each.is_active)
            + f"; commits mostly to {', '.join(each.areas)}" * bool(each.areas)
            for each in found.repos
        ],
        "Pull requests": [
            f"{each.time[:10]} {each.url} [{each.state}] > {each.title}"
            for each in found.pull_requests
        ],
        "Commits": [f"{e.time[:10]} {e.repo} {e.id[:8]} > {e.subject}" for e in found.commits],
    }
    for title, entries in sections.items():
        lines += [f"{title}:", *(f"- {each}" for each in entries[:_MOST_LISTED])] * bool(entries)
    return list(map(line, lines))
