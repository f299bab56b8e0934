"""What the shell reader says that a command wrote, against what bash makes of the same command."""

import random
import shlex
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pensieve.threads.edits import UNKNOWN
from pensieve.threads.replay import substitution
from pensieve.threads.shell.writes import edits_by

from support import need

PIECES = [
    *"total = price(1) $HOME ${x} `id` $(id) \\ \\n %s %d ' \" ; && | > < # * é 語 EOF -n".split(),
    *("  ", "\t", "{", "}", "!"),
]
START = "alpha = one(1)\nbeta.value = [2]\ngamma = a+b * (c|d)\n"


def edits(command, status=0, output=""):
    return list(edits_by(command, "/repo", status, output, {}))


def after(found, files):
    """Make the edits, as far as they say what they do."""
    for edit in found:
        text = files.get(edit.path, "")
        if edit.kind == "substitute":
            text = "".join(f"{substitution(edit)(line)}\n" for line in text.splitlines())
        elif edit.kind == "replace":
            text = text.replace(edit.old, edit.new, -1 if edit.is_everywhere else 1)
        else:
            text = text * (edit.kind == "append") + edit.new
        files[edit.path] = text
    return files


def escaped(text, special):
    return "".join(f"\\{each}" if each in special else each for each in text)


def random_command(chance, file):
    lines = [f"x{''.join(chance.choices(PIECES, k=4))}" for _ in range(chance.randint(1, 3))]
    text, to = "\n".join(lines), f"{chance.choice(['>', '>>'])} {file}"
    quoted = chance.choice([shlex.quote(text), '"' + escaped(text, '\\$`"') + '"'])
    old = chance.choice(["one(1)", "a.v", "[2]", "a+b * (c|d)", "a"])
    script = (
        f"s/{escaped(old, '.*[]')}/{escaped(lines[0], chr(92) + '&')}/{chance.choice(['', 'g'])}"
    )
    python = chance.choice(
        [
            f"open({file!r}, {chance.choice('wa')!r}).write({text!r})",
            f"from pathlib import Path\np = Path({file!r})\n"
            f"p.write_text(p.read_text().replace({old!r}, {text!r}))",
        ]
    )
    return chance.choice(
        [
            f"cat {to} <<'END'\n{text}\nEND",
            f"cat <<END {to}\n" + escaped(text, "\\$`") + "\nEND",
            f"cat <<-'END' | tee -a {file} >/dev/null\n\t{text}\n\tEND",
            f"echo {quoted} {to}",
            f"cd . && printf '%s\\n' {shlex.join(lines)} {to}",
            f"{{ echo {quoted}; echo last; }} {to}",
            f'text={quoted}; echo "$text" {to} 2>&1',
            f"bash -c {shlex.quote(f'echo {quoted} {to}')}",
            f"sed -i.old {shlex.quote(script)} {file}",
            f"{sys.executable} -S -c {shlex.quote(python)}",
        ]
    )


@pytest.mark.slow
def test_random_commands_write_what_bash_writes(tmp_path):
    need("bash")
    chance = random.Random(1)
    commands = {f"f{n}.txt": random_command(chance, f"f{n}.txt") for n in range(200)}
    for name in commands:
        (tmp_path / name).write_text(START)
    subprocess.run(
        ["bash", "-e"], input="\n".join(commands.values()).encode(), cwd=tmp_path, check=True
    )
    for name, command in commands.items():
        read = after(edits(command), {f"/repo/{name}": START})
        assert read == {f"/repo/{name}": (tmp_path / name).read_text()}, command


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("cd src && echo a > b.py", [("/repo/src/b.py", "write", "a\n")]),
        ("(cd src && ls) && echo a > b.py", [("/repo/b.py", "write", "a\n")]),
        ("{ (echo a; echo b); echo c | cat; } > b.py", [("/repo/b.py", "write", "a\nb\nc\n")]),
        ("python -c \"open('b.py', 'w').write('\\ud83d')\"", [("/repo/b.py", "write", "?")]),
        ('echo "v = $(date)" >> b.py', [("/repo/b.py", "append", f"v = {UNKNOWN}\n")]),
        ("perl -pi -e 's/(a+)b/$1c/g' b.py", [("/repo/b.py", "substitute", r"\g<1>c")]),
        ("sed -i '' '3a\\\nnew line' b.py", [("/repo/b.py", "patch", "new line\n")]),
        ("git ls-files | xargs sed -i s/a/b/", [("/repo/*", "substitute", "b")]),
        ("node -e \"fs.writeFileSync('b.js', 'a\\n')\"", [("/repo/b.js", "write", "a\n")]),
        (
            "git apply <<'E'\n--- a/b\n+++ b/b\n@@ -1 +1 @@\n-x\n+y\nE",
            [("/repo/b", "patch", "y\n")],
        ),
        ("git apply --check <<'E'\n--- a/b\n+++ b/b\n@@ -1 +1 @@\n-x\n+y\nE", []),
        ("sed 's/a/b/' b.py", []),
        ("echo 'cat > b.py'", []),
        ("echo a > /dev/null 2> b.log", []),
        ("echo a > $somewhere", []),
        ("test -f b.py || echo a > b.py", []),
        ("git commit -m \"$(cat <<'E'\necho a > b.py\nE\n)\"", []),
        ("# echo a > b.py", []),
    ],
)
def test_commands(command, expected):
    assert [(each.path, each.kind, each.new) for each in edits(command)] == expected


@pytest.mark.parametrize(
    ("command", "output", "paths"),
    [
        ("echo a > b.py && pytest", "1 failed", ["/repo/b.py"]),
        ("pytest && echo a > b.py", "1 failed", []),
        ("echo a > no/b.py; false", "bash: no/b.py: No such file or directory", []),
        ("cd no && echo a > b.py && ls", "bash: cd: no: No such file or directory", []),
        ("sed -i 's/a/b/' b.py; false", "sed: can't read b.py", []),
    ],
)
def test_a_command_that_failed_counts_as_far_as_it_got(command, output, paths):
    assert [each.path for each in edits(command, 1, output)] == paths


WORDS = """echo printf cat tee sed perl python3 node bash -c -e -i -E s/a/b/ s/(/\\9/
    > >> << <<- <<< | && || ; ( ) { } ' " \\ $ $( $' `
    EOF a.py cd patch apply_patch xargs \\x \\777 %s x=""".split()


@given(
    st.lists(st.sampled_from([*WORDS, "\n", "\0", "\ud800"]), max_size=25),
    st.sampled_from([" ", ""]),
)
def test_any_text_is_read_without_an_error(words, glue):
    for edit in edits(f"echo a > b.py\n{glue.join(words)}"):
        assert edit.path.startswith("/")
        assert edit.path.isprintable()
