"""The entries that go into agents' settings."""

import subprocess

import pytest

from pensieve.agents.hooks import HOOK_FILES, is_ours, ours_in

from support import need, write

every_agent = pytest.mark.parametrize("hooks", HOOK_FILES.values(), ids=HOOK_FILES)


def command_of(entry):
    return entry.value.get("hooks", [entry.value])[0]["command"]


@every_agent
@pytest.mark.parametrize(
    ("platform", "words"),
    [
        ("linux", ["pensieve"]),
        ("linux", ["/home/o'neil/my bin/pensieve", "--data", "/a b"]),
        ("darwin", ["/usr/bin/python3", "-P", "-m", "pensieve"]),
        ("win32", ["C:\\Users\\A B\\pensieve.exe"]),
    ],
)
def test_every_entry_is_recognised(hooks, platform, words):
    values = [entry.value for entry in hooks.entries(words, platform)]
    assert ours_in(values) == [(number,) for number in range(len(hooks.triggers))]


@pytest.mark.parametrize(
    "value",
    [
        {"command": "tracer hook stop --agent codex"},
        {"command": "/opt/not-pensieve hook stop --agent codex"},
        {"command": "pensieve sync"},
        {"command": ["pensieve"]},
        {"hooks": []},
        {"hooks": [None]},
        "pensieve hook stop --agent codex",
    ],
)
def test_other_entries_are_not(value):
    assert not is_ours(value)
    assert ours_in([value]) == []


def test_in_a_group_that_the_user_added_to_only_our_command_is_ours():
    group = HOOK_FILES["claude"].entries(["pensieve"])[0].value
    group["hooks"].insert(0, {"type": "command", "command": "say hello"})
    assert ours_in([{}, group]) == [(1, "hooks", 1)]


def test_a_shell_runs_the_words_as_given_and_never_gives_the_status_that_blocks(tmp_path):
    need("sh")
    folder = write(tmp_path / "it's $HOME `x`", {"pensieve": '#!/bin/sh\necho "$@"\nexit 2\n'})
    (folder / "pensieve").chmod(0o700)
    entry = HOOK_FILES["codex"].entries([str(folder / "pensieve")], "linux")[-1]
    done = subprocess.run(["sh", "-c", command_of(entry)], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "hook end --agent codex\n")


def test_powershell_is_told_to_call_a_quoted_program():
    entry = HOOK_FILES["gemini"].entries(["C:\\A B\\pensieve.exe"], "win32")[0]
    assert command_of(entry) == "& 'C:\\A B\\pensieve.exe' hook start --agent gemini"
