"""Installing collectors, and what their records then say of the install. Roots are scratch."""

import json
import os
import shlex
import stat
import subprocess
import tomllib

import pytest

from pensieve.core.errors import InvalidRequestError, SettingsError
from pensieve.core.paths import DataFolder
from pensieve.evidence.harness import scopes
from pensieve.evidence.harness.harnesses import HARNESSES
from pensieve.evidence.harness.scopes import Installs
from pensieve.integrate.evidence.installer import Choices, change

from rig import programs
from support import need, write

CLAUDE, CODEX = (scopes.MANAGED_FILES[name][1:] for name in ("claude-code", "codex"))
THEIRS = """{
  // mine
  "hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "greet"}]}]},
  "env": {"KEY": "hunter2hunter2"}
}
"""
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root's files are managed")


@pytest.fixture
def root(tmp_path):
    (folder := tmp_path.resolve() / "root").mkdir()
    return folder


def _change(home, *names, remove=False, dry_run=False, **choices):
    choices = Choices(**{k: str(v) if k in ("root", "profile") else v for k, v in choices.items()})
    data = DataFolder(home / ".pensieve")
    return change(data, names or list(HARNESSES), choices, remove=remove, dry_run=dry_run).results


def _actions(results):
    return [each.action for each in results]


def _files(folder):
    found = (each for each in folder.rglob("*") if ".pensieve" not in each.parts)
    return {str(each.relative_to(folder)): each.read_bytes() for each in found if each.is_file()}


@pytest.mark.parametrize("scope", scopes.SCOPES)
def test_an_install_is_idempotent_and_comes_out_whole(home, root, scope):
    place = home if scope == "user" else root
    theirs = {".claude/settings.json": THEIRS, CODEX: '# Ours\r\ntoken = "hunter2hunter2"\r\n'}
    before = _files(write(place, theirs))
    choices = {"scope": scope} | ({} if scope == "user" else {"root": root})
    profile = write(home.parent, {"p.toml": 'required = ["model-exchange"]\n'}) / "p.toml"

    shown = "".join(each.diff for each in _change(home, dry_run=True, **choices))
    assert "evidence hook --agent codex" in shown
    assert "hunter2" not in shown
    assert _files(place) == before
    assert _actions(_change(home, **choices)) == ["added"] * 3
    assert _actions(_change(home, **choices)) == ["unchanged"] * 3
    results = _change(home, profile=profile, **choices)
    assert results[0].action == "updated"
    assert ["cannot give" in "".join(each.notes) for each in results] == [True, True, False]
    assert b'"greet"' in _files(place)[".claude/settings.json"]
    assert _actions(_change(home, remove=True, **choices)) == ["removed"] * 3
    assert _files(place) == before


def test_managed_files_can_be_read_by_all_whatever_the_umask(home, root):
    usual = os.umask(0o077)
    try:
        _change(home, scope="managed", root=root)
    finally:
        os.umask(usual)
    for each in root.rglob("*"):
        is_entered = each.is_dir() or each.name == "pi"
        assert stat.S_IMODE(each.stat().st_mode) == (0o755 if is_entered else 0o644)
    assert not (home / ".pensieve").exists()


@pytest.mark.parametrize(
    "theirs",
    [
        "",
        "[features]\nplugins = false\n\n[rules]\nx = 1\n",
        "features.plugins = false\n",
        "[features]\nhooks = true\n[hooks]\nmanaged_dir = '/x'\n[[hooks.Stop]]\nmatcher = 'y'\n",
    ],
)
def test_codexs_requirements_keep_what_they_had(home, root, theirs):
    file = write(root, {CODEX: theirs}) / CODEX
    _change(home, "codex", scope="managed", root=root, managed_only=True)
    values = tomllib.loads(file.read_text())
    assert values["allow_managed_hooks_only"] is values["features"]["hooks"] is True
    assert values["hooks"].keys() >= HARNESSES["codex"].events.keys()
    _change(home, "codex", scope="managed", root=root, remove=True)
    assert _files(root) == ({CODEX: theirs.encode()} if theirs else {})


def test_a_feature_that_was_added_under_our_header_stays(home, root):
    _change(home, "codex", scope="managed", root=root)
    file = root / CODEX
    file.write_text(
        file.read_text().replace("[[hooks.SessionStart]]", "x = 1\n[[hooks.SessionStart]]")
    )
    _change(home, "codex", scope="managed", root=root, remove=True)
    assert tomllib.loads(file.read_text()) == {"features": {"x": 1}}


@pytest.mark.parametrize(
    ("name", "file", "content", "reason"),
    [
        ("codex", CODEX, "= 1", "line 1"),
        ("codex", CODEX, "[features]\nhooks = false\n", "switches hooks off"),
        ("codex", CODEX, "hooks = { Stop = [] }\n", "inline"),
        ("claude", CLAUDE, "{}", "not Pensieve's"),
        ("pi", "usr/local/bin/pi", "#!/usr/bin/env node\n", "another program's"),
        ("claude", ".claude/settings.json", '{"hooks": ', "left as it is"),
        ("codex", ".codex/hooks.json", '{"hooks": {"Stop": 1}}', "not a list"),
    ],
)
def test_a_file_that_will_not_do_is_left_and_nothing_is_written(
    home, root, name, file, content, reason
):
    scope = "project" if file[0] == "." else "managed"
    (result,) = _change(home, name, scope=scope, root=write(root, {file: content}))
    assert result.action == "failed"
    assert reason in result.problems[0]
    assert _files(root) == {file: content.encode()}


def test_bad_choices_are_refused(home, root):
    profiles = write(home, {"bad": "required = 1", "near": "[primary]\ntoken_file = 't'"})
    for error, choices in (
        (SettingsError, {"profile": profiles / "bad"}),
        (InvalidRequestError, {"profile": profiles / "near", "scope": "managed", "root": root}),
        (InvalidRequestError, {"root": root}),
        (InvalidRequestError, {"managed_only": True}),
    ):
        with pytest.raises(error):
            _change(home, **choices)
    with pytest.raises(InvalidRequestError, match="pensieve wrap"):
        _change(home, "claude", "gemini")
    assert not (home / ".claude").exists()


@pytest.mark.slow
def test_the_command_shares_a_file_with_the_other_hooks(cli):
    file = write(cli.home, {".claude/settings.json": "{}\n"}) / ".claude/settings.json"
    cli.json("integrate", "claude-hooks")
    assert cli.json("evidence", "install", "claude")["results"][0]["action"] == "added"
    cli.json("integrate", "claude-hooks", "--remove")
    hooks = json.loads(file.read_text())["hooks"]
    assert {event: len(each) for event, each in hooks.items()} == dict.fromkeys(
        HARNESSES["claude-code"].events, 1
    )
    cli.json("evidence", "uninstall", "claude")
    assert file.read_text() == "{}\n"


def _scope(name, claim, root, cwd, arguments=(scopes.PI_EXTENSION,), profile=scopes.PROFILE):
    harness = HARNESSES[name]
    installs = Installs(harness, os.environ, str(cwd), arguments, str(root))
    scope = installs.true_scope(claim, [*scopes.hook_words(harness, claim), "--profile", profile])
    return scope, installs.is_managed_only(claim, scope), installs.is_outranked(claim)


@as_root
@pytest.mark.parametrize("name", HARNESSES)
def test_the_scope_is_what_the_files_show(home, root, name):
    no, yes = (None, None) if name == "pi" else (False, True)
    top = "launcher" if name == "pi" else "managed"
    for claim in scopes.SCOPES:
        assert _scope(name, claim, root, root) == ("session", None, False)
    _change(home, name, scope="project", root=root)
    assert _scope(name, "project", root, root / "src") == ("project", no, False)
    _change(home, name)
    assert _scope(name, "user", root, root) == ("user", no, False)
    assert _scope(name, "project", root, root)[2]
    _change(home, name, scope="managed", root=root)
    assert _scope(name, "managed", root, root) == (top, no, False)
    assert _scope(name, "user", root, root)[2]
    _change(home, name, scope="managed", root=root, managed_only=True)
    assert _scope(name, "managed", root, root) == (top, yes, False)

    assert _scope(name, "managed", root, root, arguments=None)[0] == "session"
    assert _scope(name, "managed", root, root, profile="/tmp/mine.toml")[0] == "session"
    (root / "etc").chmod(0o777)
    assert _scope(name, "managed", root, root)[0] == "user"
    (root / "etc").chmod(0o755)
    os.chown(root / scopes.MANAGED_FILES[name][1:], 1000, 1000)
    assert _scope(name, "managed", root, root)[0] == "user"


@as_root
def test_hooks_that_a_session_can_switch_off_or_that_miss_events_are_not_managed(home, root):
    _change(home, scope="managed", root=root)
    for file, old, new in ((CODEX, "hooks = true", ""), (CLAUDE, "PreToolUse", "Other")):
        (root / file).write_text((root / file).read_text().replace(old, new))
    assert _scope("codex", "managed", root, root)[0] == "user"
    assert _scope("claude-code", "managed", root, root)[0] == "session"
    assert _scope("pi", "managed", root, root, arguments=[])[0] == "session"


def test_pis_launcher_starts_the_next_pi_on_path(home, root):
    _change(home, "pi", scope="managed", root=root)
    real = write(home, {"a b/pi": '#!/bin/sh\nprintf "%s|" "$@"\n'}) / "a b/pi"
    real.chmod(0o755)

    def run(path, *words):
        line = f"PATH={shlex.quote(path)} pi {shlex.join(words)}"
        return subprocess.run(line, shell=True, capture_output=True, text=True)

    ours = f"{root}/usr/local/bin"
    path = f"{ours}:{ours}/:{real.parent}"
    assert run(path, "-p", "a *").stdout == f"--extension|{scopes.PI_EXTENSION}|-p|a *|"
    assert run(path, "install", "x").stdout == "install|x|"
    assert run(ours).returncode == 127


@pytest.mark.slow
def test_pis_extension_agrees_with_its_types(home):
    need(str(programs.TSC))
    _change(home, "pi")
    folder = home / ".pi/agent/extensions/pensieve-evidence"
    (folder / "node_modules").symlink_to(programs.NPM / "node_modules")
    options = dict.fromkeys(("strict", "noEmit", "skipLibCheck"), True)
    options |= {"target": "esnext", "module": "nodenext", "types": ["node"]}
    config = json.dumps({"compilerOptions": options, "include": ["*.ts"]})
    write(folder, {"tsconfig.json": config, "package.json": '{"type": "module"}'})
    environment = os.environ | {"PATH": programs.search_path()}
    done = subprocess.run([programs.TSC], cwd=folder, env=environment, capture_output=True)
    assert done.returncode == 0, done.stdout.decode()
