"""Words a thread's brief. A line that does not begin with `>` has no stored text in it.

The two exceptions are in its head: the title, after a `>`, and the command that reads the thread.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from pensieve.app.threads.brief import QUOTED, line, places
from pensieve.core.paths import relative
from pensieve.core.text import encodable
from pensieve.search.quoting import defused, unmentioned
from pensieve.threads.card import Thread
from pensieve.threads.handoff.account import Account, Said
from pensieve.threads.handoff.budget import Entry, Section, fit, room_for, size_of, tokens_in
from pensieve.threads.handoff.opening import OPENING, is_brief, sources_line
from pensieve.threads.steps import Step
from pensieve.threads.story import Story

_TITLE_CHARS, _TITLE_SIZE = 100, 200
_CUT = "Some of this was cut to fit."
_LOOK = "Check this against the repo, then say what you would do next."
_GO_ON = (
    "Check this against the repo, then go on with the work. Ask me before each step that leaves "
    "this machine or destroys the only copy of something."
)
_ENDS = {"passed": "passed", "failed": "failed", "unknown": "has no known result"}


class Telling(NamedTuple):
    story: Story
    agent: str
    account: Account
    reverted: str = ""
    """How its work is known to have been taken out again, if it was."""


@dataclass(frozen=True, slots=True)
class Material:
    thread: Thread
    ids: Sequence[str]
    """The thread's own, or those of a branch's threads."""
    told: Sequence[Telling]
    """Oldest first."""
    news: Sequence[str]
    read: str
    """The command that prints the thread as it then stands."""


@dataclass(frozen=True, slots=True)
class Brief:
    text: str
    tokens: int
    left_out: int


def handoff(material: Material, tokens: int, mask: Callable[[str], str], *, goes_on: bool) -> Brief:
    """Text is masked before it is cut, since half a secret is not recognised."""
    head, closing = [_opening(mask(_title(material))), QUOTED], _GO_ON if goes_on else _LOOK
    room = room_for(tokens) - size_of("\n".join([*head, "", _CUT, closing]))
    read = f"To see where it stands, run: {material.read}"
    # A command that had to be altered would not work.
    read *= unmentioned(defused(mask(read))) == read
    reserved = room * 3 // 4
    for extra in (sources_line(material.ids), read):
        if extra and extra.isprintable() and size_of(extra) < room - reserved:
            head.append(extra)
            room -= size_of(extra) + 1
    sections = [
        replace(each, entries=[Entry(mask(text), lead) for text, lead in each.entries if text])
        for each in _sections(material)
    ]
    body, left_out, shortened = fit(sections, room)
    text = "\n".join([*head, *body, "", *[_CUT] * bool(left_out or shortened), closing])
    return Brief(text, tokens_in(text), left_out)


def _title(material: Material) -> str:
    titles = (material.thread.title, *(each.story.title for each in material.told))
    own = next((each for each in titles if not is_brief(each)), None)
    return own or titles[0].removeprefix(OPENING)


def _opening(title: str) -> str:
    """It is our own words, so that the prompt is no option and no slash command."""
    title = encodable(title[:_TITLE_CHARS])
    while size_of(opening := OPENING + unmentioned(line(title))) > _TITLE_SIZE:
        title = title[:-1]
    return opening


def _sections(material: Material) -> Iterator[Section]:
    thread, told = material.thread, material.told
    goals = [Entry(t.account.request, f"The user, to {t.agent}:") for t in told]
    if not any(each.text for each in goals):
        goals = [Entry(thread.core.problem if thread.core and not told else "")]
    yield Section("Goal", goals, rank=0, count=2, chars=800)
    steering = _said(told, lambda account: account.steering)
    yield Section("What the user said later", steering, rank=6, count=3, chars=300, keeps_last=True)
    decisions = [
        Entry(f"{each.agent}: {said.text}")
        for each in told
        for said in each.account.decisions.values()
    ]
    yield Section("Decisions", decisions, rank=5, count=4, chars=400, keeps_last=True)
    failures = _said(told, lambda account: account.failures.values())
    failures += [Entry(each.reverted, f"{each.agent}'s work was reverted:") for each in told]
    yield Section("What failed", failures, rank=4, count=3, chars=400, keeps_last=True)
    summaries = [Entry(each.account.summary, f"By {each.agent}:") for each in told]
    yield Section("Summary of earlier turns", summaries, 11, 1, 300, keeps_last=True)
    endings = [Entry(each.account.last_words, f"{each.agent}:") for each in told]
    yield Section("Where it stopped", endings, rank=7, count=1, chars=500, keeps_last=True)
    commits = [Entry(f"{d.name} {d.subject}".strip()) for each in told for d in each.story.commits]
    yield Section("Commits made", commits, rank=9, count=3, chars=400, keeps_last=True)
    yield Section("Files edited", _lines(_files(material)), rank=10, count=4, chars=400)
    yield Section("Where the work is", _lines(_standing(material)), rank=8, count=4, chars=400)
    if thread.last_session:
        news = [*thread.since_last_session, *material.news] or ["Nothing that Pensieve can see."]
        heading = f"What has changed since {thread.last_session[:16].replace('T', ' ')} UTC"
        yield Section(heading, _lines(news), rank=2, count=5, chars=400)
    said = (each.text for each in thread.contradictions)
    yield Section("Contradictions", _lines(said), rank=3, count=3, chars=600)
    steps = [] if thread.state.value == "complete" else [_step(s, thread) for s in thread.steps]
    yield Section("Steps left", _lines(steps), rank=1, count=6, chars=400)
    listed = {step.text.partition(": ")[2] for step in thread.steps if step.action == "todo"}
    older = (todo for each in told for todo in each.story.standing.todos if todo not in listed)
    todos = _lines(dict.fromkeys(older))
    yield Section("Earlier to-dos, which may be done", todos, 8, 3, 400, keeps_last=True)


def _lines(texts: Iterable[str]) -> list[Entry]:
    return list(map(Entry, texts))


def _said(told: Sequence[Telling], of: Callable[[Account], Iterable[Said]]) -> list[Entry]:
    return [
        Entry(said.text, f"{each.agent}'s turn {said.turn}{f', {said.how}' * bool(said.how)}:")
        for each in told
        for said in of(each.account)
    ]


def _files(material: Material) -> Iterable[str]:
    folder = next((each.path for each in material.thread.folders), material.thread.cwd)
    files = (file for each in material.told for file in each.story.files)
    return dict.fromkeys((folder and relative(file, folder)) or file for file in files)


def _standing(material: Material) -> Iterator[str]:
    thread, stories = material.thread, [each.story for each in material.told]
    yield thread.state.why
    yield from places(thread)
    yield from (f"{each.key}: {each.title}" for each in thread.ticket_details if each.title)
    if runs := [each.testing for each in stories if each.testing]:
        yield f"The last run of tests {_ENDS[max(runs, key=lambda each: each.time).outcome]}."
    yield from thread.outdated


def _step(step: Step, thread: Thread) -> str:
    """Without its command, which an agent can work out and which could be cut in two."""
    question = f": {thread.core.question}" if step.action == "answer" and thread.core else ""
    leaves = ", leaves the machine" * step.leaves_machine
    return f"[{'user' if step.who == 'you' else step.who}{leaves}] {step.text}{question}"
