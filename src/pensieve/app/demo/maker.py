"""Makes a sample home, and never over anything else."""

import os
import shutil
import stat
import time
from pathlib import Path

from pensieve.app.demo.commons import fill_commons
from pensieve.app.demo.player import Player, begin
from pensieve.app.demo.repo import HOST, Repo
from pensieve.app.demo.sample import FILE_NAME, Sample
from pensieve.app.demo.scenario import Household, Issue, load_scenario
from pensieve.app.demo.team import collected
from pensieve.app.demo.transcript import Clock
from pensieve.app.demo.witness import Witness
from pensieve.core.errors import InvalidRequestError
from pensieve.core.lock import Lock
from pensieve.core.paths import DataFolder
from pensieve.core.settings_file import SettingsFile
from pensieve.evidence.format.chain import Submission
from pensieve.sources.connections.tickets import Ticket
from pensieve.threads.states import DAY

_DATA = ".pensieve"
# The data folder goes last: while it is there, a half-removed sample is still known for one.
_PARTS = ("code", "remotes", "Documents", ".claude", ".codex", _DATA)


def data_folder_of(folder: str | os.PathLike[str]) -> DataFolder:
    return DataFolder(Path(folder, _DATA))


def make_sample(folder: str | os.PathLike[str]) -> None:
    """The folder must be new, empty, or an earlier sample, which is replaced.

    Whatever reads it must have it for `HOME`, since that is where agents' sessions are found.
    """
    home, now = Path(folder).resolve(), time.time()
    _make_room(home)
    (data := data_folder_of(home)).create()
    Sample().save(data)

    scenario, clock = load_scenario(), Clock(now)
    for note in scenario.home.notes:
        (file := home / note.path).parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(note.text.encode())
        os.utime(file, (now, now - note.days_ago * DAY))
    team = scenario.team
    repos = {name: Repo(home, name, clock, team.people) for name in scenario.seeds}
    for name, seed in scenario.seeds.items():
        repos[name].plant(seed, now)
    evidence: list[Submission] = []
    for name, episode in sorted(scenario.episodes, key=lambda each: each[1].start(now)):
        clock.now = episode.start(now)
        transcript = begin(episode, repo := repos[name], home, clock)
        if episode.evidence:
            Witness(repo, transcript, episode, evidence).play(episode.steps)
        else:
            Player(repo, transcript).play(episode.steps)
        if episode.agent != "none":
            transcript.save()

    tickets = tuple(_ticket(each, now) for each in scenario.home.tickets)
    items = tuple(collected(*each, team.people, now) for each in enumerate(team.items))
    Sample(tickets, {repo.id: repo.finish() for repo in repos.values()}, items).save(data)
    SettingsFile(data.settings).update(lambda _: _settings(home, scenario.home, repos))
    fill_commons(data, scenario.shared, evidence)


def _make_room(home: Path) -> None:
    if not home.exists() or (home.is_dir() and not any(home.iterdir())):
        return
    if not (home / _DATA / FILE_NAME).is_file():
        raise InvalidRequestError(
            f"{home} is not empty and is not an earlier sample. Name a new or empty folder."
        )
    if Lock(data_folder_of(home).daemon_lock).is_held():
        raise InvalidRequestError(
            f"A demo is already running in {home}. Stop it first, or name another folder."
        )
    for part in (home / name for name in _PARTS):
        if part.is_symlink():
            part.unlink()
        elif part.exists():
            # Git's objects are read-only, and Windows will not delete such a file.
            for file in part.rglob("objects/??/*") if os.name == "nt" else ():
                file.chmod(stat.S_IWRITE)
            shutil.rmtree(part)


def _ticket(issue: Issue, now: float) -> Ticket:
    return Ticket(
        *(issue.key, issue.title, f"https://tracker.example.com/browse/{issue.key}"),
        description=issue.description,
        source="tracker",
        status=issue.status,
        is_done=issue.status == "Done",
        assignee="you",
        is_mine=True,
        updated=now - issue.days_ago * DAY,
    )


def _settings(home: Path, household: Household, repos: dict[str, Repo]) -> dict[str, object]:
    """Paths are absolute, so that under no other `HOME` do they name a person's own folders."""
    sources = {name: f"repos/{repo.root}" for name, repo in repos.items()}
    sources["Documents"] = f"files/{home / 'Documents'}"
    return {
        "mode": "developer",
        "memory": True,
        "journal": False,
        # Trying the app should cost no download.
        "search_by_meaning": "off",
        "setup_sources": list(sources.values()),
        "scopes": {
            scope: [sources.get(name, name) for name in names]
            for scope, names in household.scopes.items()
        },
        "ticket_repos": {key: str(repos[n].root) for key, n in household.ticket_repos.items()},
        "github_hosts": [HOST],
        "terminal": "none",
    }
