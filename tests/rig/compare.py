"""Pensieve's reading of a home folder, in the terms of `facts.py`."""

from dataclasses import asdict

from pensieve.sources.transcripts.offline import read_home


def assert_reads_as(home, expected):
    sessions = read_home(home)
    ids = sorted(each.head.id for each in sessions)
    assert ids == sorted(each["id"] for each in expected["sessions"]), ids
    found = {each.head.id: each for each in sessions}
    for wanted in expected["sessions"]:
        session = found[wanted["id"]]
        facts = _described(session, wanted.get("commits", ()))
        wrong = [
            f"{key} is {facts[key]!r}, not {value!r}"
            for key, value in (wanted | {"malformed": 0, "unknown": {}}).items()
            if facts[key] != value
        ]
        assert not wrong, "\n".join([session.path, *wrong])


def _described(session, known_commits):
    head, facts = session.head, session.facts
    tokens = asdict(facts.tokens)
    assert not tokens.pop("cache_write")
    return {
        "agent": session.agent,
        "id": head.id,
        "cwd": head.cwd,
        "start_branch": next((place.branch for place in facts.places if place.branch), None),
        "branch": head.branch,
        "prompts": facts.prompts,
        "task_prompt": facts.task_prompt,
        "final_assistant_text": facts.last_words,
        "files_edited": facts.files_edited,
        "commands": facts.commands,
        "exit_codes": [run.exit for run in facts.runs],
        "commits": [
            {"sha": _in_full(commit.sha, known_commits), "subject": commit.subject}
            for commit in facts.commits
        ],
        "open_todos": facts.open_todos,
        "mcp_calls": facts.mcp_calls,
        "compactions": facts.compactions,
        "parent": session.parent,
        "relation": session.relation,
        "tokens": tokens,
        "malformed": head.malformed,
        "unknown": head.unknown,
    }


def _in_full(sha, commits):
    """Git prints only the start of a hash."""
    return next((each["sha"] for each in commits if sha and each["sha"].startswith(sha)), sha)
