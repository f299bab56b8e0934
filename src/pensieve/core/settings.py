"""Every setting, defined once. The API's schema and the manual's table come from here."""

import os
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, field_validator, model_validator

from pensieve.core.paths import real

BUILT_IN_SCOPES = ("auto", "all")
SOURCE_CATEGORIES = ("repos", "files", "agents", "connections")
DISCOVERY = "repos/discover"

EngineName = Literal["agent", "builtin", "cli", "server"]


def _is_absolute(path: str) -> bool:
    return os.path.isabs(os.path.expanduser(path)) and path.isprintable()


def _folder(path: str) -> str:
    if not _is_absolute(path):
        raise ValueError(f"{path!r} must be an absolute path, or start with ~")
    return path


def _store(place: str) -> str:
    return place if not place or place.startswith("s3://") else _folder(place)


def _source(name: str) -> str:
    category, _, rest = name.partition("/")
    needs_path = category in ("repos", "files") and rest and name != DISCOVERY
    if category not in SOURCE_CATEGORIES or (needs_path and not _is_absolute(rest)):
        raise ValueError(
            f"{name!r} is not a source: write it like repos/~/code/app or files/~/notes"
        )
    return name


def source_path(name: str) -> str | None:
    """Return the folder that a source's name stands for, if it is one folder."""
    category, _, rest = name.partition("/")
    return real(rest) if category in ("repos", "files") and _is_absolute(rest) else None


Folder = Annotated[str, AfterValidator(_folder)]
SourceName = Annotated[str, AfterValidator(_source)]


@dataclass(frozen=True, slots=True)
class Guarded:
    """Marks a setting that an agent may not change.

    Put it on whatever can run a program, send something away, spend money or uncover a file.
    """

    harmless: tuple[object, ...] = ()
    """The values that an agent may set all the same."""
    may_grow: bool = False
    """An agent may add to the list."""
    is_command: bool = False


class FileTypeSetting(BaseModel):
    model_config = ConfigDict(extra="allow", frozen=True)

    index: Literal["content", "name", "off"] = "content"
    map: bool = True


class Settings(BaseModel):
    # Unknown keys are kept, so that a newer release's settings survive an older one.
    model_config = ConfigDict(extra="allow", frozen=True)

    mode: Literal["threads", "developer"] | None = Field(
        None, description="`threads` or `developer`. Sessions are read once `setup` has set it."
    )
    setup_agents: list[SourceName] = Field(
        ["agents"], description="The agents chosen in setup; `agents` is all of them."
    )
    setup_sources: list[SourceName] = Field(
        [], description="The repos and folders chosen in setup, indexed in Developer mode only."
    )
    session_folders: dict[str, list[Folder]] = Field(
        {}, description='More folders of sessions, by agent: `{"claude": ["~/old/projects"]}`.'
    )
    repos: list[Folder] = Field([], description="Repos to index, at any size.")
    folders: list[Folder] = Field([], description="Plain folders to index.")
    disabled: list[SourceName] = Field(
        [],
        description="Sources that are off and leave the index: one (`repos/~/code/old`), "
        "an agent (`agents/codex`), a category (`files`), or discovery (`repos/discover`). "
        "A folder that is off also leaves any source around it.",
    )
    off_map: list[SourceName] = Field(
        [], description="Sources that are searched but not on the [Map](map.md), as in `disabled`."
    )
    sweep_roots: list[Folder] = Field(
        [], description='Where to look for repos. Set it to `["~"]` to find all of yours.'
    )
    sweep_depth: int = Field(4, ge=0, le=32, description="How many levels down to look for repos.")
    max_repo_files: int = Field(
        5000, ge=0, description="A discovered repo with more tracked files is listed, not indexed."
    )
    sweep_seconds: float = Field(
        300, ge=1, description="How often to look for new repos and for changes that were missed."
    )
    max_watches: int = Field(
        60_000,
        ge=0,
        description="The most folders to watch on Linux; never over half of the system's limit.",
    )
    exclude: Annotated[list[str], Guarded(may_grow=True)] = Field(
        [
            *"node_modules bower_components .venv site-packages __pycache__ .tox".split(),
            *".mypy_cache .pytest_cache .ruff_cache ~/Library ~/AppData".split(),
        ],
        description="Folders never entered: names, or paths when they have a slash. Globs work.",
    )
    exclude_files: Annotated[list[str], Guarded(may_grow=True)] = Field(
        [], description="Globs of files never read or listed, on top of the built-in secret names."
    )
    file_types: dict[str, FileTypeSetting] = Field(
        {},
        description='By extension: `{"csv": {"index": "name"}}`, with `content`, `name` or `off`. '
        '`"map": false` keeps a type off the Map.',
    )
    chunk_chars: int = Field(
        1500, ge=200, le=20_000, description="The longest passage of a document, in characters."
    )
    max_chunks: int = Field(
        2000, ge=0, description="The most passages read of one document; 0 reads all."
    )
    search_by_meaning: Literal["auto", "on", "off"] = Field(
        "auto", description="`on`, `off`, or `auto`, which is on in Developer mode."
    )
    search_model: Annotated[str, Guarded(("granite", "minilm", "embeddinggemma-2"))] = Field(
        "granite",
        description="`granite`, `minilm`, `embeddinggemma-2`, a model's folder, or the URL of an "
        "OpenAI-compatible embeddings server.",
    )
    search_model_name: Annotated[str, Guarded()] = Field(
        "", description="The model to ask such a server for."
    )
    media: list[Literal["images", "video", "audio"]] = Field(
        [], description="What is found by what it shows or says: `images`, `video`, `audio`."
    )
    model_idle_seconds: float = Field(
        540, ge=1, le=86_400, description="How long a model stays in memory after a search."
    )
    text_engine: Annotated[EngineName, Guarded(("agent",))] = Field(
        "agent",
        description="What writes [summaries](summaries.md): `builtin`, `cli`, `server`, or "
        "`agent`, with which Pensieve runs nothing.",
    )
    engine_command: Annotated[str, Guarded(is_command=True)] = Field(
        "claude",
        description="For `cli`: `claude`, `codex`, `gemini`, `qwen`, `ollama`, or a command that "
        "reads a prompt on stdin.",
    )
    engine_url: Annotated[str, Guarded()] = Field(
        "", description="For `server`: the URL of an OpenAI-compatible server."
    )
    engine_model: Annotated[str, Guarded()] = Field(
        "", description="The engine's model; empty is that engine's default."
    )
    engine_rate: Annotated[float, Guarded()] = Field(
        20, ge=0.01, le=6000, description="The most jobs that an engine starts in a minute."
    )
    engine_daily_jobs: Annotated[int, Guarded()] = Field(
        500, ge=0, description="The most jobs for `cli` or `server` in 24 hours; 0 is no limit."
    )
    summary_sessions: Annotated[int, Guarded((0,))] = Field(
        200, ge=0, le=1_000_000, description="How many of the latest sessions get a summary."
    )
    connections_every_hours: Annotated[float, Guarded((0,))] = Field(
        6,
        ge=0,
        le=100_000,
        description="How often to collect from each connection that is on; 0 is only on request.",
    )
    connections_days: Annotated[int, Guarded()] = Field(
        30, ge=1, le=10_000, description="How far back a connection's first collection goes."
    )
    written_insights: Annotated[bool | None, Guarded((False,))] = Field(
        None,
        description="Whether a model names topics, and writes themes and what teammates shipped. "
        "While it is null, `cli` and `server` do not; choosing an engine sets it.",
    )
    memory: Annotated[bool, Guarded((False,))] = Field(
        False,
        description="Whether agents get the wiki's tools, and start each session with what it "
        "holds.",
    )
    memory_server: Annotated[str, Guarded()] = Field(
        "",
        description="The team's server whose wiki is used in place of this machine's. "
        "`pensieve memory connect` sets it, with a token.",
    )
    evidence_store: Annotated[str, AfterValidator(_store), Guarded()] = Field(
        "",
        description="Where the daemon keeps [evidence](evidence-access.md#serving), from its next "
        "start: a folder or `s3://BUCKET/PREFIX`. Empty is `evidence/store` in the data folder.",
    )
    journal: Annotated[bool, Guarded((False,))] = Field(
        True, description="With `memory`: whether Claude Code and Codex sessions are journaled."
    )
    journal_exclude: Annotated[list[Folder], Guarded(may_grow=True)] = Field(
        [], description="Folders whose sessions are never [journaled](journal.md), in any agent."
    )
    recall_on_first_prompt: Annotated[bool, Guarded((False,))] = Field(
        True,
        description="With `memory`: whether Claude Code and Codex get the passages that match a "
        "session's first prompt.",
    )
    scopes: dict[str, list[SourceName]] = Field({}, description="Named lists of sources.")
    default_scope: str = Field(
        "", description="The scope of API requests that name none; empty means everything."
    )
    editor: Literal["default", "vscode", "cursor", "zed"] = Field(
        "default",
        description="What `open` uses: `vscode`, `cursor`, `zed`, or the system's `default`.",
    )
    appearance: Literal["system", "light", "dark"] = Field(
        "system", description="The app's colours: `system`, `light` or `dark`."
    )
    check_for_updates: Annotated[bool, Guarded((False,))] = Field(
        False, description="Whether to ask `release_repo` for a newer release once a day."
    )
    release_repo: Annotated[str, Guarded()] = Field(
        "", description="The git repo whose tags are releases; empty is the one installed from."
    )
    terminal: Annotated[str, Guarded(("auto", "none"), is_command=True)] = Field(
        "auto",
        description="Where an agent is started for you: `auto`, `tmux`, a terminal program's "
        "name, or `none` to be given the command.",
    )
    pull_requests: Annotated[bool, Guarded((False,))] = Field(
        True, description="Whether to ask GitHub, through `gh`, for your branches' pull requests."
    )
    people_pictures: Annotated[bool, Guarded((False,))] = Field(
        True, description="Whether to copy people's pictures from a connected Slack or GitHub."
    )
    github_hosts: Annotated[list[str], Guarded(([],))] = Field(
        [], description="GitHub Enterprise hosts to ask, besides `github.com` and `$GH_HOST`."
    )
    long_lived_branches: list[str] = Field(
        [*"main master trunk develop development dev staging production release/*".split()],
        description="Where work lands, besides the default branch. Globs work.",
    )
    ticket_repos: dict[str, Folder] = Field(
        {}, description='The repo for each ticket project: `{"ABC": "~/code/app"}`.'
    )

    @model_validator(mode="before")
    @classmethod
    def _null_is_the_default(cls, values: object) -> object:
        if not isinstance(values, dict):
            return values
        return {name: value for name, value in values.items() if value is not None}

    @field_validator("search_by_meaning", mode="before")
    @classmethod
    def _as_a_switch(cls, wish: object) -> object:
        return ("on" if wish else "off") if isinstance(wish, bool) else wish

    @field_validator("text_engine", mode="before")
    @classmethod
    def _only_off_is_a_switch(cls, wish: object) -> object:
        if wish is True:
            raise ValueError("choose an engine in Settings → Models, or with `pensieve work use`")
        return "agent" if wish is False else wish

    @field_validator("scopes")
    @classmethod
    def _scope_names_are_free(cls, scopes: dict[str, list[str]]) -> dict[str, list[str]]:
        for name in scopes:
            if name in BUILT_IN_SCOPES or not name.strip() or not name.isprintable():
                raise ValueError(f"{name!r} cannot be the name of a scope")
        return scopes

    @field_validator("file_types")
    @classmethod
    def _plain_extensions(cls, types: dict[str, FileTypeSetting]) -> dict[str, FileTypeSetting]:
        return {extension.lower().lstrip("*."): value for extension, value in types.items()}

    @field_validator("ticket_repos")
    @classmethod
    def _projects_in_capitals(cls, repos: dict[str, str]) -> dict[str, str]:
        return {project.strip().upper(): repo for project, repo in repos.items()}

    @field_validator(
        "editor", "mode", "appearance", "search_by_meaning", "text_engine", mode="before"
    )
    @classmethod
    def _any_case(cls, word: object) -> object:
        return word.strip().lower() if isinstance(word, str) else word
