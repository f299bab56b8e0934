"""Starts an agent on a thread. The only change that it makes itself is a to-do's worktree."""

import os
import sys
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Literal

from pensieve.agents.registry import AGENTS, Agent, agent_named
from pensieve.app.library import existing_folder
from pensieve.app.sessions.projects import Projects
from pensieve.app.threads import prompts
from pensieve.app.threads.browser import Browser, Seen, Subject
from pensieve.app.threads.handoffs import Handoffs
from pensieve.app.threads.keeper import Keeper
from pensieve.app.threads.outcomes import OutcomeKeeper
from pensieve.app.threads.terminals import open_terminal
from pensieve.app.views import Caller, View, Views
from pensieve.core.errors import InvalidRequestError, OutOfScopeError
from pensieve.core.paths import DataFolder, real
from pensieve.core.programs import find_program
from pensieve.core.quoting import shell_line
from pensieve.core.settings_file import SettingsFile
from pensieve.sources.connections.tickets import Ticket
from pensieve.sources.git.checkout import find_root
from pensieve.sources.git.worktree import add_worktree
from pensieve.threads.clone import Clone
from pensieve.threads.describe import resume_words
from pensieve.threads.handoff.budget import USUAL_TOKENS
from pensieve.threads.plans import discard_plan, ship_plan
from pensieve.threads.steps import Step
from pensieve.threads.tickets import branch_for, is_key

Action = Literal["resume", "fork", "ship", "discard"]
_OUTCOME_SECONDS = 10


@dataclass(frozen=True, slots=True)
class Launch:
    thread: str
    agent: str
    folder: str
    argv: list[str]
    command: str
    """The same, with its folder, for a person's shell."""
    prompt: str | None = None
    steps: list[Step] = field(default_factory=list)
    branch: str | None = None
    terminal: str | None = None
    """The terminal that it was opened in, if it was."""
    tokens: int | None = None
    left_out: int | None = None
    """For a brief: its estimated size, and how many entries did not fit."""


@dataclass(frozen=True, slots=True)
class RepoChoice:
    """A to-do cannot start until the user has chosen a repo for its project."""

    project: str
    choose_from: list[str]


class Starter:
    def __init__(
        self,
        browser: Browser,
        keeper: Keeper,
        views: Views,
        projects: Projects,
        settings: SettingsFile,
        data: DataFolder,
        handoffs: Handoffs,
        outcomes: OutcomeKeeper,
    ) -> None:
        self._handoffs, self._outcomes = handoffs, outcomes
        self._browser, self._keeper, self._views = browser, keeper, views
        self._projects, self._settings, self._data = projects, settings, data

    def launch(
        self,
        id: str,
        action: Action,
        caller: Caller,
        agent: str | None = None,
        *,
        opens: bool = False,
    ) -> Launch:
        if action == "fork":
            return self.hand_off(id, caller, agent, opens=opens, goes_on=False)
        seen = self._browser.look(caller)
        subject = seen.subject(id)
        story, id = subject.story, subject.thread.id
        if action == "resume":
            if agent and _agent(agent).id != story.agent:
                raise InvalidRequestError(
                    "Only its own agent can resume a session. Fork it instead."
                )
            words = _resume_words(subject)
            launch = Launch(id, story.agent, story.cwd, words, shell_line(words, story.cwd))
            return self._open(launch) if opens else launch

        evidence = subject.evidence
        steps = (ship_plan if action == "ship" else discard_plan)(evidence)
        if not steps:
            raise InvalidRequestError(f"The thread {id} has nothing to {action}.")
        if action == "discard" and (seat := subject.thread.cluster) and seat.size > 1:
            whole = shell_line(["pensieve", "discard", seat.id])
            raise InvalidRequestError(
                f"{seat.size} threads share the branch {seat.branch}. `{whole}` discards them all."
            )
        wording = prompts.ship if action == "ship" else prompts.discard
        prompt = wording(subject.thread.title, self._reading(subject), steps)
        chosen = _agent(agent or story.agent or _usual_agent(seen))
        launch = replace(_with_prompt(id, chosen, _folder_of(subject), prompt), steps=steps)
        return self._open(launch) if opens else launch

    def hand_off(
        self,
        id: str,
        caller: Caller,
        agent: str | None = None,
        tokens: int = USUAL_TOKENS,
        *,
        opens: bool = False,
        goes_on: bool = True,
    ) -> Launch:
        """Unless it `goes_on`, the agent only says what it would do next."""
        seen, view = self._browser.look(caller), self._views.of(caller)
        # A brief is read once, so it must not miss that the work was reverted.
        self._outcomes.wait(_OUTCOME_SECONDS)
        subject = seen.subject(id)
        chosen, read = (
            _agent(agent or subject.story.agent or _usual_agent(seen)),
            self._reading(subject),
        )
        brief = self._handoffs.brief(subject, seen, view, read, tokens, goes_on=goes_on)
        launch = _with_prompt(subject.thread.id, chosen, _folder_of(subject), brief.text)
        launch = replace(launch, tokens=brief.tokens, left_out=brief.left_out)
        return self._open(launch) if opens else launch

    def start_todo(
        self,
        id: str,
        caller: Caller,
        repo: str | None = None,
        agent: str | None = None,
        *,
        opens: bool = False,
    ) -> Launch | RepoChoice:
        seen, view = self._browser.look(caller), self._views.of(caller)
        chosen, key = _agent(agent or _usual_agent(seen)), id.strip().removeprefix("t:").upper()
        if not is_key(key):
            raise InvalidRequestError(f"{id!r} is not a ticket's key, such as ABC-12.")
        ticket = self._keeper.tracker.tickets.get(key) or Ticket(key)
        known = self._settings.current().ticket_repos.get(ticket.project)
        if not (folder := repo or known):
            return RepoChoice(
                ticket.project, [r for r in self._projects.repos if _is_usable(r, view)]
            )
        root = self._repo_at(folder, view)
        path, branch = self._worktree(root, ticket)
        if known is None:
            self._settings.update(
                lambda now: {"ticket_repos": now.ticket_repos | {ticket.project: root}}
            )
        launch = replace(
            _with_prompt(f"t:{key}", chosen, path, prompts.start(ticket)), branch=branch
        )
        return self._open(launch) if opens else launch

    def _repo_at(self, folder: str, view: View) -> str:
        if not os.path.isabs(os.path.expanduser(folder)):
            named = [each for each in self._projects.repos if os.path.basename(each) == folder]
            folder = named[0] if len(named) == 1 else folder
        if not (root := find_root(existing_folder(folder))):
            raise InvalidRequestError(f"{folder} is not in a git repo.")
        if not view.allows(root):
            raise OutOfScopeError(f"{root} is outside this scope.")
        project = self._projects.on_disk(root)
        return project.root if project and find_root(project.root) == project.root else root

    def _worktree(self, root: str, ticket: Ticket) -> tuple[str, str]:
        """Starting a to-do twice gives the same worktree, even if its title has changed."""
        clone = Clone(root, tuple(self._settings.current().long_lived_branches))
        clone.read()
        refs, branch, key = clone.refs, branch_for(ticket), ticket.key.lower()
        branch = next((name for name in refs.local if f"{name}-".startswith(f"{key}-")), branch)
        if holder := next((each for each in refs.worktrees if each.branch == branch), None):
            if not holder.exists:
                raise InvalidRequestError(f"The worktree of {branch}, {holder.root}, is gone.")
            return holder.root, branch
        defaults = [each for each in clone.trunks if each.name == refs.default]
        if not defaults:
            raise InvalidRequestError(f"{root} has no default branch with a commit to start from.")
        path = os.path.join(root, ".claude", "worktrees", branch)
        if os.path.lexists(path) or real(path) != path:
            raise InvalidRequestError(f"{path} is in the way, or is behind a link.")
        start = None if branch in refs.local else max(defaults, key=lambda each: each.time).sha
        add_worktree(root, path, branch, start)
        # The main checkout's next `git add -A` would otherwise take the worktree in.
        with suppress(FileExistsError), open(os.path.join(path, "..", ".gitignore"), "x") as file:
            file.write("*\n")
        return path, branch

    def _reading(self, subject: Subject) -> str:
        """Return the command with which the agent reads the thread."""
        words = (
            ["pensieve"] if find_program("pensieve") else [sys.executable, "-P", "-m", "pensieve"]
        )
        is_usual = self._data.path == real("~/.pensieve")
        verb = "cluster" if len(subject.members) > 1 else "thread"
        words += [
            verb,
            subject.thread.id,
            "--agent",
            *([] if is_usual else ["--data", self._data.path]),
        ]
        return shell_line(words)

    def _open(self, launch: Launch) -> Launch:
        choice = self._settings.current().terminal
        program = find_program(launch.argv[0]) or launch.argv[0]
        opened = open_terminal(choice, [program, *launch.argv[1:]], launch.folder)
        return replace(launch, terminal=opened)


def _agent(name: str) -> Agent:
    if agent := agent_named(name):
        return agent
    known = ", ".join(each.short for each in AGENTS.values())
    raise InvalidRequestError(f"There is no agent {name!r}. Choose from {known}.")


def _usual_agent(seen: Seen) -> str:
    latest = max(
        (i.story for i in seen.items() if i.story.agent), key=lambda s: s.updated, default=None
    )
    installed = (each.id for each in AGENTS.values() if find_program(each.program))
    return latest.agent if latest else next(installed, "claude-code")


def _is_usable(root: str, view: View) -> bool:
    return view.allows(root) and os.path.isdir(root)


def _resume_words(subject: Subject) -> list[str]:
    story, instead = subject.story, shell_line(["pensieve", "fork", subject.thread.id])
    if not (words := resume_words(story)):
        reason = (
            "its agent has deleted the transcript"
            if story.is_archived
            else "it has no session to resume"
        )
    elif not (os.path.isabs(story.cwd) and os.path.isdir(story.cwd)):
        reason = f"its folder, {story.cwd}, is gone"
    else:
        return words
    raise InvalidRequestError(f"This thread cannot be resumed: {reason}. Try `{instead}`.")


def _folder_of(subject: Subject) -> str:
    """Where the work is, which need not be where the session began."""
    findings = subject.evidence.findings
    folders = [folder.path for each in findings for folder in each.folders]
    folders += [subject.story.cwd, *(each.root for each in findings)]
    return next(
        (each for each in folders if os.path.isabs(each) and os.path.isdir(each)), real("~")
    )


def _with_prompt(id: str, agent: Agent, folder: str, prompt: str) -> Launch:
    words = [agent.program, *agent.prompt, prompt]
    return Launch(id, agent.id, folder, words, shell_line(words, folder), prompt)
